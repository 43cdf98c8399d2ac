#include "jobs/downloads.hpp"

#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "jobs/options.hpp"
#include "recipe/placeholders.hpp"
#include "source/fetch.hpp"
#include "store/blobs.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {
namespace {

struct Download {
  Strings urls;
  tools::Checksum checksum;
  std::string to;
  bool unpacks = false;
};

std::string without_query(const std::string& url) {
  return url.substr(0, url.find_first_of("?#"));
}

// "HOST/PATH", which is how a mirror in a folder names the file.
std::string path_of(const std::string& url) {
  const std::string rest = without_query(url).substr(url.find("://") + 3);
  const std::size_t login_end = rest.substr(0, rest.find('/')).rfind('@');
  return rest.substr(login_end == std::string::npos ? rest.find_first_not_of('/') : login_end + 1);
}

void fetch(const Download& download, const DownloadPlaces& places, bool offline) {
  const std::string digest = tools::download_to_store(download.urls, download.checksum, offline);
  const fs::path name = fs::path(without_query(download.urls[0])).filename();
  const std::string& to = download.to;
  const bool names_folder = to.empty() || to.ends_with('/');
  const fs::path destination =
      fs::weakly_canonical(places.project / to / (!download.unpacks && names_folder ? name : "."));
  if (!is_inside(destination, places.top)) fail("source.downloads: {} is outside the source", to);
  fs::path file = destination.has_filename() ? destination : destination.parent_path();
  if (download.unpacks) file = places.top.parent_path() / "archive" / name;
  write_file(file, store::open_blob(digest).view().text());
  if (!download.unpacks) return;

  const TempDir unpacked(places.top.parent_path());
  source::unpack_sdist(file, unpacked.path());
  // Where the recipe names the destination, the archive's single top folder is left out.
  const std::vector<fs::path> tops{fs::directory_iterator(unpacked.path()),
                                   fs::directory_iterator()};
  const bool wrapped =
      !to.empty() && tops.size() == 1 && fs::is_directory(fs::symlink_status(tops[0]));
  store::Tree content;
  store::add_to_tree(content, wrapped ? tops[0] : unpacked.path(), "");
  store::check_out(content, destination);
}

void fetch_list(const recipe::Options& table, const DownloadPlaces& places, bool offline) {
  const std::string list = field_of(table, "list");
  const fs::path file = fs::weakly_canonical(places.project / list);
  if (!is_inside(file, places.top) || !fs::is_regular_file(file))
    fail("source.downloads: the source has no file {}", list);
  const Strings names = values_of(table, "only");
  std::vector<ListedDownload> entries = within(list, [&] { return read_download_list(file); });
  std::erase_if(entries, [&](const ListedDownload& entry) {
    return !names.empty() && !glob_match_any(names, entry.name);
  });
  if (entries.empty()) fail("source.downloads: {} gives nothing to download", list);

  std::set<std::string> destinations;
  for (const ListedDownload& entry : entries) {
    const Download download{.urls = {entry.url},
                            .checksum = entry.checksum,
                            .to = recipe::fill(field_of(table, "to"),
                                               {{"name", entry.name}, {"url", path_of(entry.url)}},
                                               recipe::Syntax::plain),
                            .unpacks = field_of(table, "unpack") == "true"};
    const bool keeps_name = download.to.empty() || download.to.ends_with('/');
    const std::string name = fs::path(without_query(entry.url)).filename().string();
    const std::string destination = download.to + (keeps_name ? name : "");
    if (!destinations.insert(destination).second) {
      throw Error(
          fmt::format("source.downloads: two files of {} would go to {}", list, destination),
          "put {name} or {url} into `to`");
    }
    fetch(download, places, offline);
  }
}

}  // namespace

std::vector<ListedDownload> read_download_list(const fs::path& file) {
  std::vector<ListedDownload> entries;
  std::size_t number = 0;
  for (std::string& line : split_lines(read_file(file))) {
    ++number;
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);  // Windows editors start a file so
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    ListedDownload& entry = entries.emplace_back();
    for (const std::string& field : split_lists({line}, ";,")) {
      if (contains(field, "://")) {
        entry.url = field;
      } else if (const auto checksum = tools::Checksum::from_hex(field)) {
        entry.checksum = *checksum;
      } else if (entry.name.empty()) {
        entry.name = field;
      }
    }
    if (entry.url.empty() || entry.checksum.hex.empty())
      fail("line {} needs a URL, and a SHA-1, SHA-256 or SHA-512 in hex", number);
  }
  return entries;
}

void add_download(const recipe::Options& table, const DownloadPlaces& places, bool offline) {
  if (table.contains("list")) {
    fetch_list(table, places, offline);
    return;
  }
  Download download{.urls = table.at("url"),
                    .to = field_of(table, "to"),
                    .unpacks = field_of(table, "unpack") == "true"};
  extend(download.urls, values_of(table, "mirrors"));
  for (std::string& url : download.urls) url = recipe::fill_outside(url, places.recipe_folder);
  // The resolver has seen to it that there is exactly one.
  for (const std::string& algorithm : all_names<tools::HashAlgorithm>()) {
    if (table.contains(algorithm))
      download.checksum = tools::Checksum::from_hex(field_of(table, algorithm)).value();
  }
  fetch(download, places, offline);
}

}  // namespace felloe::jobs

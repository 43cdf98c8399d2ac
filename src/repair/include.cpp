#include "repair/include.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "linkage/paths.hpp"

namespace felloe::repair {
namespace {

using linkage::Format;
using linkage::IncludedFile;
using linkage::Inclusion;

struct Request {
  std::string source;
  std::string target;  // a folder if it ends in a slash
};

Request parse_request(const std::string& text, const Inclusion& inclusion) {
  const std::size_t equals = fs::exists(text) ? text.npos : text.rfind('=');
  std::string source = text.substr(0, equals);
  while (source.size() > 1 && source.ends_with('/')) source.pop_back();
  return {source, equals == text.npos ? inclusion.default_folder() : text.substr(equals + 1)};
}

// Adds the file, or each file under the folder.
void add_tree(std::vector<IncludedFile>& files, const fs::path& path, const std::string& member,
              unsigned depth) {
  if (depth > 32) fail("cannot include {}: its links lead in a circle", path);
  if (!fs::is_directory(path)) {
    files.push_back({path, member, depth == 0});
    return;
  }
  for (const fs::path& child : linkage::children_of(path)) {
    add_tree(files, child, member + "/" + child.filename().string(), depth + 1);
  }
}

void find_files(const Format& format, Inclusion& inclusion, const Request& request,
                std::vector<IncludedFile>& files) {
  std::vector<fs::path> paths = inclusion.locate(request.source);
  if (paths.empty()) paths = linkage::matching_paths(fs::absolute(request.source));
  const auto is_meant = [&](const IncludedFile& earlier) {
    return format.name_matches({request.source}, linkage::base_name(earlier.member));
  };
  if (paths.empty() && !inclusion.wheel_has_library(request.source) &&
      std::ranges::none_of(files, is_meant)) {
    throw Error(fmt::format("cannot find {}, which is to be included", request.source),
                std::string(format.conventions().search_hint));
  }
  for (const fs::path& path : paths) {
    fs::path member = request.target;
    if (request.target.ends_with('/') || linkage::is_glob(request.source) ||
        inclusion.is_folder(request.target, path)) {
      member /= path.filename();
    }
    add_tree(files, path, member.lexically_normal().generic_string(), 0);
  }
}

void add_data_file(wheel::Wheel& wheel, const IncludedFile& file, const linkage::DataFile& data,
                   linkage::Report& report) {
  if (wheel.find(file.member)) {
    // An earlier repair may have put it there.
    if (wheel.digest(file.member) == sha256_of_file(data.path)) return;
    fail("cannot include {} as {}, which is another file already", file.path, file.member);
  }
  wheel.add_file(file.member, data.path, {}, data.mode);
  report.supplied.push_back({linkage::Supplied::Way::included, file.path.filename().string(),
                             data.path.string(), file.member, fs::file_size(data.path)});
}

}  // namespace

void include_files(wheel::Wheel& wheel, const Format& format, Inclusion& inclusion,
                   const Strings& requests, linkage::Report& report) {
  std::vector<IncludedFile> files;
  for (const std::string& list : requests) {
    for (const std::string& text : inclusion.split_request(list)) {
      find_files(format, inclusion, parse_request(text, inclusion), files);
    }
  }
  // Of several names for one library, the first that is added gets the content.
  std::stable_partition(files.begin(), files.end(),
                        [&](const IncludedFile& file) { return inclusion.is_own_name(file.path); });
  std::set<std::pair<fs::path, std::string>> done;
  for (const IncludedFile& file : files) {
    if (!done.emplace(file.path, file.member).second) continue;
    const std::string name = file.path.filename().string();
    if (format.trait(name, linkage::Trait::driver)) {
      fail("cannot include {}: it belongs to the driver of the machine that runs the wheel", name);
    }
    if (const auto data = inclusion.add(file, report)) add_data_file(wheel, file, *data, report);
  }
}

}  // namespace felloe::repair

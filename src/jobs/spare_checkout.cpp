#include "jobs/spare_checkout.hpp"

#include <thread>

#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/open_folder.hpp"
#include "source/snapshot.hpp"
#include "store/leases.hpp"
#include "store/sharing.hpp"

namespace felloe::jobs {
namespace {

using Kind = store::TreeEntry::Kind;

// As many as the jobs of one project that are likely to run at once.
constexpr unsigned most_copies = 4;
constexpr std::string_view nul("\0", 1);
// To make its index anew, git reads every file. So it is kept, as if it were its list of entries.
constexpr const char* git_index = ".git/index";

std::string git_index_list() {
  return fmt::format(".git/{}", source::index_list);
}

// git compares times in whole seconds, and could overlook a file that is written again so soon.
bool is_too_new(const fs::path& index) {
  return file_status(index).value_or(FileStatus{}).modified > time_now() - one_second;
}

std::string signature_of(const std::optional<FileStatus>& status) {
  return status.value_or(FileStatus{}).signature();
}

std::string status_of(const fs::path& file) {
  return signature_of(file_status(file));
}

// A rename succeeds for one process alone, so the copies need no lock. It fails between file
// systems, as with a scratch folder or a container, and the job then writes all of its files.
bool try_rename(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  return !error;
}

}  // namespace

SpareCheckout::SpareCheckout(const std::string& project, fs::path work, fs::path folder)
    : name_("source-" + store::short_key(project)),
      work_(std::move(work)),
      folder_(std::move(folder)),
      time_(time_now()) {}

fs::path SpareCheckout::entry(unsigned number) const {
  return store::personal_entry("kept", fmt::format("{}-{}", name_, number));
}

// The list has NUL-separated fields: a hash of the rest, the time, and four for each file.
void SpareCheckout::take() {
  const fs::path taken = work_ / "spare";
  for (unsigned number = 0; number < most_copies && !fs::exists(taken); ++number)
    try_rename(entry(number), taken);
  const std::string list = fs::exists(taken / "list") ? read_file(taken / "list") : "";
  const auto sealed = split_once(list, nul);
  if (sealed && sealed->first == sha256(sealed->second).hex() &&
      try_rename(taken / "files", folder_)) {
    Strings fields = split(sealed->second, nul);
    files_.reserve(fields.size() / 4);
    time_ = std::stoll(fields[0]);
    for (std::size_t i = 1; i + 3 < fields.size(); i += 4) {
      store::TreeEntry entry{static_cast<Kind>(fields[i + 1][0]), std::move(fields[i + 2])};
      files_[std::move(fields[i])] = {std::move(entry), std::move(fields[i + 3])};
    }
  }
  remove_tree(taken);
}

void SpareCheckout::forget_the_others() {
  std::erase_if(files_, [](const auto& item) { return !item.second.stays; });
  for (auto& [name, file] : files_) file.stays = false;
}

bool SpareCheckout::remove_changed(const std::string& folder) {
  bool is_used = false;
  const OpenFolder open_folder(folder_ / folder);
  std::vector<fs::path> changed;
  for (const fs::directory_entry& child : fs::directory_iterator(open_folder.path())) {
    const std::string own_name = child.path().filename().string();
    const std::string name = folder + own_name;
    bool stays = false;
    if (!child.is_symlink() && child.is_directory()) {
      const bool is_as_made =
          fs::status(child.path()).permissions() == fs::status(folder_).permissions();
      stays = is_as_made && remove_changed(name + "/");
    } else if (const auto known = files_.find(name); known != files_.end()) {
      File& file = known->second;
      stays = child.is_symlink()
                  ? file.entry.kind == Kind::link && fs::read_symlink(child) == file.entry.content
                  : signature_of(open_folder.status_of(own_name.c_str())) == file.status;
      file.stays = stays;
    }
    if (!stays) changed.push_back(child.path());
    is_used = is_used || stays;
  }
  for (const fs::path& path : changed) remove_tree(path);
  return is_used;
}

void SpareCheckout::keep_only_unchanged() {
  // A new folder shows the permissions that all of them must have.
  const fs::path sample = work_ / "spare";
  fs::create_directory(sample);
  const fs::file_status as_made = fs::status(sample);
  fs::remove(sample);
  const fs::file_status now = fs::symlink_status(folder_);
  if (fs::is_directory(now) && now.permissions() == as_made.permissions()) {
    remove_changed("");
  } else {
    remove_tree(folder_);
  }
  forget_the_others();
}

void SpareCheckout::keep_only_wanted(const store::Tree& tree) {
  const std::string index_list = git_index_list();
  const auto mark = [&](const std::string& name, const store::TreeEntry& wanted) {
    const auto known = files_.find(name);
    if (known != files_.end()) known->second.stays = known->second.entry == wanted;
  };
  for (const auto& [name, entry] : tree) mark(name, entry);
  if (tree.contains(index_list)) mark(git_index, tree.at(index_list));
  forget_the_others();
}

void SpareCheckout::check_out(const store::Tree& tree) {
  remove_tree(folder_);
  take();
  keep_only_wanted(tree);
  if (is_too_new(folder_ / git_index)) files_.erase(git_index);
  keep_only_unchanged();
  store::Tree lacking;
  for (const auto& item : tree) {
    if (!files_.contains(item.first)) lacking.insert(lacking.end(), item);
  }
  store::check_out(lacking, folder_);
  for (const auto& [name, entry] : lacking) {
    if (entry.is_blob()) set_modified(folder_ / name, time_);
    if (entry.kind != Kind::folder)
      files_[name] = {entry, entry.is_blob() ? status_of(folder_ / name) : ""};
  }
  source::revive_repositories(tree, folder_);
  files_.erase(git_index);
  if (tree.contains(git_index_list()) && source::has_plain_index(folder_))
    files_[git_index] = {tree.at(git_index_list()), status_of(folder_ / git_index)};
  // A file system's clock moves in ticks, and a change must fall into a later one to be seen.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

void SpareCheckout::hand_on() {
  // What the job wrote may hold a secret, so it does not wait in the cache.
  keep_only_unchanged();
  Strings fields{std::to_string(time_)};
  for (const auto& [name, file] : files_) {
    extend(fields, {name, std::string(1, static_cast<char>(file.entry.kind)), file.entry.content,
                    file.status});
  }
  const std::string list = join(fields, nul);
  const fs::path given = work_ / "spare";
  write_file(given / "list", sha256(list).hex() + '\0' + list);
  if (!try_rename(folder_, given / "files")) return;
  for (unsigned number = 0; number < most_copies && fs::exists(given); ++number) {
    store::make_shared_folder(entry(number).parent_path());
    try_rename(given, entry(number));
  }
}

}  // namespace felloe::jobs

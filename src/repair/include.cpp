#include "repair/include.hpp"

#include <algorithm>

#include "audit/libraries.hpp"
#include "base/error.hpp"
#include "binary/elf/editor.hpp"

namespace felloe::repair {
namespace {

using Item = IncludedItem;

std::vector<fs::path> children(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder, absent)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

bool is_glob(const std::string& text) {
  return text.find_first_of("*?[") != std::string::npos;
}

}  // namespace

std::vector<fs::path> matching_paths(const fs::path& pattern) {
  std::error_code absent;
  if (fs::exists(pattern, absent)) return {pattern};
  if (!is_glob(pattern)) return {};
  std::vector<fs::path> matches;
  for (const fs::path& folder : matching_paths(pattern.parent_path())) {
    for (const fs::path& child : children(folder)) {
      if (glob_match(pattern.filename().string(), child.filename().string())) {
        matches.push_back(child);
      }
    }
  }
  return matches;
}

void add_tree(std::vector<Item>& items, const fs::path& path, const std::string& member,
              unsigned depth) {
  if (depth > 32) fail("cannot include {}: its links lead in a circle", path);
  if (fs::is_directory(path)) {
    for (const fs::path& child : children(path)) {
      add_tree(items, child, member + "/" + child.filename().string(), depth + 1);
    }
  } else {
    items.push_back({path, member, depth == 0});
  }
}

namespace {

class Includer {
 public:
  Includer(wheel::Wheel& wheel, audit::Contents& contents, audit::Loader& loader)
      : wheel_(wheel), contents_(contents), loader_(loader) {}

  void request(const std::string& text, const std::string& folder) {
    const std::size_t equals = fs::exists(text) ? text.npos : text.rfind('=');
    std::string source = text.substr(0, equals);
    while (source.size() > 1 && source.ends_with('/')) source.pop_back();
    const std::string target = equals == text.npos ? folder + "/" : text.substr(equals + 1);
    const std::vector<fs::path> paths = sources(source);
    if (paths.empty() && contents_.installation.own_named(source).empty()) {
      throw Error(fmt::format("cannot find {}, which is to be included", source),
                  "give its path, or add its folder to LD_LIBRARY_PATH");
    }
    for (const fs::path& path : paths) {
      // A target that ends in a slash is a folder; so is one that cannot be the library's name.
      const bool into = target.ends_with('/') || is_glob(source) ||
                        (audit::is_library_name(path.string()) && !contains(target, ".so"));
      const fs::path member = into ? fs::path(target) / path.filename() : fs::path(target);
      add_tree(items_, path, member.lexically_normal().generic_string());
    }
  }

  Included finish() {
    // Of several names for one library, its soname gets the content.
    std::stable_partition(items_.begin(), items_.end(), [&](const Item& item) {
      const audit::Binary* binary = loader_.machine().library_at(item.path);
      return binary != nullptr && binary->linking().soname == item.path.filename();
    });
    std::set<std::pair<fs::path, std::string>> done;
    for (const Item& item : items_) {
      if (done.emplace(item.path, item.member).second) add(item);
    }
    return std::move(result_);
  }

 private:
  std::vector<fs::path> sources(const std::string& source) {
    if (!contains(source, "/")) {
      std::vector<const audit::Binary*> callers;
      for (const auto& binary : contents_.binaries) callers.push_back(binary.get());
      std::vector<fs::path> found = loader_.locate(source, callers);
      if (!found.empty()) return found;
    }
    const std::vector<fs::path> rooted = matching_paths(loader_.machine().rooted(source));
    return rooted.empty() ? matching_paths(fs::absolute(source)) : rooted;
  }

  // Whether an earlier repair put the file there.
  bool already_there(const Item& item, const fs::path& real, const audit::Binary* binary) const {
    if (!wheel_.find(item.member)) return false;
    const auto there = std::ranges::find(contents_.binaries, item.member,
                                         [](const auto& other) { return other->member; });
    if (binary != nullptr && there != contents_.binaries.end()) {
      if (elf::is_alias_library((*there)->elf) || same_code(**there, *binary)) return true;
    }
    if (wheel_.digest(item.member) == sha256_of_file(real)) return true;
    fail("cannot include {} as {}, which is another file already", item.path, item.member);
  }

  // A program is no library to the loader, but it needs libraries all the same.
  audit::Binary* binary_at(const fs::path& path, const fs::path& real) {
    if (audit::Binary* library = loader_.machine().library_at(path)) return library;
    const auto identity = elf::identify(MappedFile(real).view());
    if (!identity || identity->header.type != elf::et::exec) return nullptr;
    auto program = audit::Binary::open(real);
    if (!program->elf.loadable() || !program->fits(contents_.target)) return nullptr;
    return result_.programs.emplace_back(std::move(program)).get();
  }

  void add(const Item& item) {
    const std::string name = item.path.filename();
    if (audit::is_driver_library(name)) {
      fail("cannot include {}: it belongs to the driver of the machine that runs the wheel", name);
    }
    if (audit::library_trait(name, audit::Trait::glibc)) {
      fail("cannot include {}: it is part of the C library", name);
    }
    const auto real = loader_.machine().real_path(item.path);
    if (!real || !fs::is_regular_file(*real)) fail("cannot include {}: it is no file", item.path);
    audit::Binary* binary = binary_at(item.path, *real);
    audit::Installation& installation = contents_.installation;
    const fs::path installed = installation.path_of(wheel_.location(item.member));
    installation.add_folders_of(installed);
    if (binary != nullptr && item.named) result_.folders.push_back(installed.parent_path());
    if (already_there(item, *real, binary)) return;

    Supplied supplied{Supplied::Way::included, name, *real, item.member, fs::file_size(*real)};
    if (binary == nullptr) {
      const bool runs =
          (fs::status(*real).permissions() & fs::perms::owner_exec) != fs::perms::none;
      wheel_.add_file(item.member, *real, {}, runs ? 0755 : 0644);
    } else if (binary->member.empty()) {
      binary->member = item.member;
      binary->installed = installed;
      binary->origin = item.path.parent_path();
      installation.add(*binary);
      result_.binaries.push_back(binary);
    } else if (binary->installed.parent_path() == installed.parent_path()) {
      wheel_.add(item.member, elf::alias_library(binary->elf.identity(), binary->file_name()),
                 0755);
      installation.add_alias(installed.filename(), *binary);
      return;
    } else {
      fail("cannot include {} both as {} and as {}", *real, binary->member, item.member);
    }
    result_.supplied.push_back(std::move(supplied));
  }

  wheel::Wheel& wheel_;
  audit::Contents& contents_;
  audit::Loader& loader_;
  std::vector<Item> items_;
  Included result_;
};

}  // namespace

Included include_files(wheel::Wheel& wheel, const Strings& requests, const std::string& folder,
                       audit::Contents& contents, audit::Loader& loader) {
  Includer includer(wheel, contents, loader);
  for (const std::string& request : requests) includer.request(request, folder);
  return includer.finish();
}

}  // namespace felloe::repair

#include "linkage/elf/inclusion.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/elf/editor.hpp"
#include "linkage/elf/names.hpp"
#include "linkage/paths.hpp"

namespace felloe::linkage {
namespace {

class ElfInclusion : public Inclusion {
 public:
  ElfInclusion(wheel::Wheel& wheel, std::string folder, Contents& contents, Loader& loader,
               IncludedElf& included)
      : wheel_(wheel),
        folder_(std::move(folder)),
        contents_(contents),
        loader_(loader),
        included_(included) {}

  Strings split_request(const std::string& request) const override { return {request}; }
  std::string default_folder() const override { return folder_ + "/"; }

  bool is_folder(const std::string& target, const fs::path& file) const override {
    return is_so_name(file.string()) && !contains(target, ".so");
  }

  std::vector<fs::path> locate(const std::string& source) override {
    if (!contains(source, "/")) {
      std::vector<fs::path> found = loader_.locate(source, contents_.list());
      if (!found.empty()) return found;
    }
    return matching_paths(loader_.machine().rooted(source));
  }

  bool wheel_has_library(const std::string& name) const override {
    return !contents_.installation.own_named(name).empty();
  }

  bool is_own_name(const fs::path& path) override {
    const ElfBinary* binary = loader_.machine().library_at(path);
    return binary != nullptr && binary->linking().soname == path.filename().string();
  }

  std::optional<DataFile> add(const IncludedFile& item, Report& report) override {
    const std::string name = item.path.filename();
    if (so_trait(name, Trait::glibc)) fail("cannot include {}: it is part of the C library", name);
    const auto real = loader_.machine().real_path(item.path);
    if (!real || !fs::is_regular_file(*real)) fail("cannot include {}: it is no file", item.path);

    ElfBinary* binary = binary_at(item.path, *real);
    const fs::path installed = contents_.installation.path_of(wheel_.location(item.member));
    contents_.installation.add_folders_of(installed);
    if (binary == nullptr) return data_file(*real);
    if (item.named) included_.folders.push_back(installed.parent_path());
    if (wheel_.find(item.member)) {
      if (is_edited_copy(item.member, *binary)) return std::nullopt;
      return data_file(*real);  // the caller compares the bytes
    }
    if (!binary->member.empty()) {
      add_second_name(item.member, installed, *binary);
      return std::nullopt;
    }
    binary->member = item.member;
    binary->installed = installed;
    binary->origin = item.path.parent_path();
    contents_.installation.add(*binary);
    included_.binaries.push_back(binary);
    report.supplied.push_back(
        {Supplied::Way::included, name, *real, item.member, fs::file_size(*real)});
    return std::nullopt;
  }

 private:
  static DataFile data_file(const fs::path& file) {
    const bool runs = (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
    return {file, runs ? 0755U : 0644U};
  }

  // A program is no library to the loader, but it needs libraries all the same.
  ElfBinary* binary_at(const fs::path& path, const fs::path& real) {
    if (ElfBinary* library = loader_.machine().library_at(path)) return library;
    const auto identity = elf::identify(MappedFile(real).view());
    if (!identity || identity->header.type != elf::et::exec) return nullptr;
    auto program = ElfBinary::open(real);
    if (!program->elf.loadable() || !program->fits(contents_.target)) return nullptr;
    return included_.programs.emplace_back(std::move(program)).get();
  }

  // Whether an earlier repair made the member from `binary`.
  bool is_edited_copy(const std::string& member, const ElfBinary& binary) const {
    return std::ranges::any_of(contents_.binaries, [&](const auto& there) {
      return there->member == member &&
             (elf::is_alias_library(there->elf) || same_code(*there, binary));
    });
  }

  // An archive holds no symbolic links, so a tiny library that needs the real one stands for one.
  void add_second_name(const std::string& member, const fs::path& installed,
                       const ElfBinary& binary) {
    if (binary.installed.parent_path() != installed.parent_path()) {
      fail("cannot include {} both as {} and as {}", binary.file, binary.member, member);
    }
    wheel_.add(member, elf::alias_library(binary.elf.identity(), binary.file_name()), 0755);
    contents_.installation.add_alias(installed.filename(), binary);
  }

  wheel::Wheel& wheel_;
  std::string folder_;
  Contents& contents_;
  Loader& loader_;
  IncludedElf& included_;
};

}  // namespace

std::unique_ptr<Inclusion> elf_inclusion(wheel::Wheel& wheel, const std::string& folder,
                                         Contents& contents, Loader& loader,
                                         IncludedElf& included) {
  return std::make_unique<ElfInclusion>(wheel, folder, contents, loader, included);
}

}  // namespace felloe::linkage

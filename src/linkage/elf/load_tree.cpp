#include "linkage/elf/load_tree.hpp"

#include "base/error.hpp"
#include "linkage/elf/loader.hpp"

namespace felloe::linkage {
namespace {

std::string_view via_name(Via via) {
  constexpr std::array names{"not found",       "already loaded",  "by path", "own search path",
                             "inherited RPATH", "LD_LIBRARY_PATH", "system",  "by name"};
  return names.at(static_cast<std::size_t>(via));
}

std::string path_of(const Object& object) {
  return object.found_at.lexically_normal();
}

// A library's own needs stand under the file that loads it first.
std::string tree(const Load& load, std::size_t index, const std::string& indent) {
  std::string text;
  for (const Link& link : load.objects[index].links) {
    text += indent + link.name + " => ";
    const Object* library = load.target(link);
    if (library == nullptr) {
      text += link.remark.empty() ? "not found\n" : "not found: " + link.remark + "\n";
      continue;
    }
    text += fmt::format("{} ({})\n", path_of(*library), via_name(link.via));
    if (library->parent == index && link.via != Via::loaded) {
      text += tree(load, link.object, indent + "    ");
    }
  }
  return text;
}

Json libraries_json(const Load& load) {
  Json libraries = Json::object();
  for (const Object& object : load.objects) {
    for (const Link& link : object.links) {
      if (libraries.contains(link.name)) continue;
      Json& entry = libraries[link.name] = {
          {"soname", link.name}, {"path", nullptr}, {"realpath", nullptr}, {"needed", Strings()}};
      const Object* library = load.target(link);
      if (library == nullptr) continue;
      entry["path"] = path_of(*library);
      entry["realpath"] = library->binary->file.string();
      entry["needed"] = library->binary->needed();
      entry["found_by"] = via_name(link.via);
    }
  }
  return libraries;
}

Json load_json(const Load& load, const std::string& path, const Target& target) {
  const ElfBinary& root = elf_of(load.objects[0]);
  const elf::Linking& linking = root.linking();
  return {{"version", 1},
          {"interpreter", linking.interpreter},
          {"libc", target.libc},
          {"architecture", target.arch},
          {"path", path},
          {"realpath", root.file.string()},
          {"needed", linking.needed},
          {"rpath", split(linking.rpath.value_or(""), ":")},
          {"runpath", split(linking.runpath.value_or(""), ":")},
          {"libraries", libraries_json(load)}};
}

}  // namespace

LoadTree describe_load(const std::string& path, const SearchOptions& search) {
  // Following symbolic links does not depend on the architecture.
  const auto real = Machine(search.sysroot, linux_target(Arch::x86_64)).real_path(path);
  const auto binary = ElfBinary::open(real.value_or(path));
  const auto arch = binary->arch();
  const Libc libc = binary->libc().value_or(Libc::glibc);
  if (!binary->elf.loadable() || !arch || policies_for(linux_target(*arch, libc)).empty()) {
    fail("{} is no library or program for an architecture that wheels are made for", path);
  }
  const Target target = linux_target(*arch, libc);
  const Installation nothing({});
  Loader loader(nothing, policies_for(target).back(), search, SystemLibraries::load);
  // A program's $ORIGIN comes from the kernel, which has followed the symbolic links.
  const Load load =
      loader.load(*binary, binary->elf.is_program() ? binary->file : fs::absolute(path));
  const auto& interpreter = binary->linking().interpreter;
  const std::string heading = interpreter ? path + " (interpreter " + *interpreter + ")" : path;
  return {heading + "\n" + tree(load, 0, "    "), load_json(load, path, target)};
}

}  // namespace felloe::linkage

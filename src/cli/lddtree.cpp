#include "audit/loader.hpp"
#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/library_search.hpp"

namespace felloe::cli {
namespace {

using audit::Load;

std::string path_of(const Load& load, const audit::Link& link) {
  return load.objects[link.object].found_at.lexically_normal();
}

// A library's own needs stand under the file that loads it first.
std::string tree(const Load& load, std::size_t index, const std::string& indent) {
  std::string text;
  for (const audit::Link& link : load.objects[index].links) {
    text += indent + link.name + " => ";
    if (link.object == audit::no_object) {
      text += link.remark.empty() ? "not found\n" : "not found: " + link.remark + "\n";
      continue;
    }
    text += fmt::format("{} ({})\n", path_of(load, link), audit::via_name(link.via));
    if (load.objects[link.object].parent == index && link.via != audit::Via::loaded) {
      text += tree(load, link.object, indent + "    ");
    }
  }
  return text;
}

Json to_json(const Load& load, const std::string& path, const audit::Target& target) {
  const audit::Binary& root = *load.objects[0].binary;
  const elf::Linking& linking = root.linking();
  Json libraries = Json::object();
  for (const audit::Object& object : load.objects) {
    for (const audit::Link& link : object.links) {
      if (libraries.contains(link.name)) continue;
      Json& entry = libraries[link.name] = {
          {"soname", link.name}, {"path", nullptr}, {"realpath", nullptr}, {"needed", Strings()}};
      if (link.object == audit::no_object) continue;
      const audit::Binary& library = *load.objects[link.object].binary;
      entry["path"] = path_of(load, link);
      entry["realpath"] = library.file.string();
      entry["needed"] = library.linking().needed;
      entry["found_by"] = audit::via_name(link.via);
    }
  }
  return {{"version", 1},
          {"interpreter", linking.interpreter ? Json(*linking.interpreter) : Json()},
          {"libc", target.libc == audit::Libc::musl ? "musl" : "glibc"},
          {"architecture", target.architecture},
          {"path", path},
          {"realpath", root.file.string()},
          {"needed", linking.needed},
          {"rpath", split(linking.rpath.value_or(""), ":")},
          {"runpath", split(linking.runpath.value_or(""), ":")},
          {"libraries", libraries}};
}

class Lddtree : public Subcommand {
 public:
  About about() const override {
    return {"lddtree", "Show the libraries that an ELF file would load, without running it"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all{{"FILE", &path_, "", "A library or program", true},
                            {"--json", &json_, "", "Print JSON"}};
    search_.add_options(all, false);
    return all;
  }

  ExitCode run() override {
    const auto real = audit::Machine(search_.sysroot, {}).real_path(path_);
    const auto binary = audit::Binary::open(real.value_or(path_));
    const audit::Target target{std::string(binary->elf.identity().architecture()),
                               binary->libc().value_or(audit::Libc::glibc)};
    if (!binary->elf.loadable() || audit::policies_for(target).empty()) {
      fail("{} is no library or program for an architecture that wheels are made for", path_);
    }
    const audit::Installation nothing({});
    audit::Loader loader(nothing, audit::policies_for(target).back(),
                         {.library_path = search_.library_path(),
                          .system_path = search_.system_path(),
                          .sysroot = search_.sysroot,
                          .find_system_libraries = true});
    // A program's $ORIGIN comes from the kernel, which has followed the links.
    const Load load =
        loader.load(*binary, binary->elf.is_program() ? binary->file : fs::absolute(path_));
    const auto& interpreter = binary->linking().interpreter;
    print(json_ ? pretty_json(to_json(load, path_, target))
                : path_ + (interpreter ? " (interpreter " + *interpreter + ")\n" : "\n") +
                      tree(load, 0, "    "));
    return ExitCode::success;
  }

 private:
  LibrarySearch search_;
  std::string path_;
  bool json_ = false;
};

const Registered<Lddtree> registered;

}  // namespace
}  // namespace felloe::cli

#include "linkage/pe/checks.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "linkage/pe/names.hpp"
#include "linkage/stable_abi.hpp"

namespace felloe::linkage {
namespace {

// An object's links start with its imports, in the same order.
std::vector<std::string_view> imported_names(const Object& object, const Link& link) {
  if (link.kind == LinkKind::forwarded) return {};
  const PeBinary& binary = pe_of(object);
  const pe::Import& import = binary.pe.imports().at(&link - object.links.data());
  return within(binary.name(), [&] { return pe::imported_names(binary.pe, import); });
}

class Checker {
 public:
  Checker(const Load& load, const wheel::WheelName& name, const Target& target)
      : load_(load), name_(name), platform_(target.tag()) {}

  Findings run() {
    std::set<std::string> openmp;
    for (const Object& object : load_.objects) {
      const std::string file = object.binary->file_name();
      if (dll_trait(file, Trait::openmp)) openmp.insert(file);
      if (!object.shipped()) continue;
      if (object.source == Source::wheel) check_own_name(pe_of(object));
      for (const Link& link : object.links) check_link(object, link);
    }
    append(findings_, check_openmp_runtimes({openmp.begin(), openmp.end()}));
    return std::move(findings_);
  }

 private:
  void add(std::string id, Level level, std::string file, std::string message, Strings names = {}) {
    findings_.push_back(
        {std::move(id), level, std::move(file), std::move(message), std::move(names)});
  }

  void check_own_name(const PeBinary& binary) {
    const std::string file = binary.file_name();
    if (dll_trait(file, Trait::driver)) {
      add("driver", Level::warning, binary.member, "hides the driver's own DLL");
    }
    if (dll_trait(file, Trait::runtime) && without_dll_hash(file) == file) {
      add("shared-runtime", Level::warning, binary.member,
          "has its plain name, so a process uses whichever copy it loads first");
    }
    const Strings parts = split(file, ".");
    if (!binary.is_module() || parts.size() != 3 || !glob_match("cp3*-*", parts[1])) return;
    const auto fits = [&](const std::string& tag) { return parts[1] == tag + "-" + platform_; };
    if (std::ranges::none_of(exact_pythons(), fits) && !has_other_build(binary, parts[0])) {
      add("module-suffix", Level::error, binary.member,
          fmt::format("has a suffix that not every Python of the tag {} imports", tags()));
    }
  }

  // A wheel may hold one module several times, each for another Python.
  bool has_other_build(const PeBinary& binary, const std::string& stem) const {
    return std::ranges::any_of(load_.objects, [&](const Object& object) {
      const PeBinary& other = pe_of(object);
      return &other != &binary && other.is_module() && other.file_name().starts_with(stem + ".") &&
             folder_of(other.member) == folder_of(binary.member);
    });
  }

  std::string tags() const {
    return join(name_.python_tags, ".") + "-" + join(name_.abi_tags, ".");
  }
  bool stable() const { return has(name_.abi_tags, "abi3") || has(name_.abi_tags, "abi3t"); }

  // As "cp312" and "cp313t".
  Strings exact_pythons() const {
    Strings tags = has(name_.abi_tags, "none") ? name_.python_tags : name_.abi_tags;
    for (std::string& tag : tags) std::erase_if(tag, [](char c) { return c == 'm' || c == 'd'; });
    return tags;
  }

  void check_python(const Object& object, const Link& link) {
    const PeBinary& binary = pe_of(object);
    const std::string key = dll_key(link.name);
    if (glob_match("python3[0-9]*", key)) {
      const std::string tag = "cp" + key.substr(6, key.find_first_of("._") - 6);
      const std::string file = binary.file_name();
      if (has(exact_pythons(), tag) || has_other_build(binary, file.substr(0, file.find('.'))))
        return;
      const bool certain = binary.is_module() && link.kind == LinkKind::at_load;
      add(stable() ? "stable-abi" : "libpython", certain ? Level::error : Level::warning,
          binary.name(),
          fmt::format("links to {}, which not every Python of the tag {} has", link.name, tags()));
    } else if (stable()) {
      const unsigned oldest = oldest_python(name_).value_or(2);
      Strings newer;
      for (const std::string_view symbol : imported_names(object, link)) {
        if (stable_abi_since(symbol) > oldest) newer.emplace_back(symbol);
      }
      if (newer.empty()) return;
      add("stable-abi", Level::warning, binary.name(),
          fmt::format("uses {}, which the stable ABI of 3.{} lacks", some_of(newer), oldest),
          newer);
    }
  }

  // Visual C++ 14.40 made the constructor of std::mutex constexpr, and an older _Mtx_lock crashes
  // on what it makes.
  void check_runtime(const Object& object, const Link& link) {
    const PeBinary& binary = pe_of(object);
    const PeBinary& library = pe_of(load_.objects[link.object]);
    constexpr pe::Version new_mutex{14, 40};
    const pe::Version linker = binary.pe.header().linker;
    const pe::Version runtime = runtime_version(library.pe);
    if (linker.major != 14 || runtime >= linker || dll_trait(binary.file_name(), Trait::runtime))
      return;
    const auto names = imported_names(object, link);
    const bool crashes = linker >= new_mutex && runtime < new_mutex &&
                         std::ranges::find(names, "_Mtx_lock") != names.end();
    if (!crashes && !old_runtimes_.insert(&library).second) return;
    add("old-runtime", crashes ? Level::error : Level::warning, binary.name(),
        fmt::format("was linked by Visual C++ {}, but its runtime {} is the older {}{}",
                    linker.text(), library.name(), runtime.text(),
                    crashes ? ", with which std::mutex crashes" : ""));
  }

  void check_symbols(const Object& object, const Link& link) {
    const PeBinary& binary = pe_of(object);
    const PeBinary& library = pe_of(load_.objects[link.object]);
    const auto [entry, first] = exported_.try_emplace(&library);
    const auto& names = library.exports.names;
    if (first) entry->second.insert(names.begin(), names.end());
    Strings lacking;
    for (const std::string_view name : imported_names(object, link)) {
      if (!entry->second.contains(name)) lacking.emplace_back(name);
    }
    if (lacking.empty()) return;
    add("undefined-symbol", link.kind == LinkKind::at_load ? Level::error : Level::warning,
        binary.name(),
        fmt::format("needs {}, which {} does not export", some_of(lacking), library.name()),
        lacking);
  }

  void check_link(const Object& object, const Link& link) {
    const PeBinary& binary = pe_of(object);
    if (is_python_dll(link.name)) check_python(object, link);
    if (dll_trait(link.name, Trait::debug_runtime)) {
      add("debug-runtime", Level::warning, binary.name(),
          fmt::format("needs {}, a debug runtime that may not be passed on", link.name));
    }
    if (link.source == Source::missing) {
      const char* how = link.kind == LinkKind::on_first_use ? ", loaded on first use," : "";
      add("missing-library", Level::error, "",
          fmt::format("{} → {}{} is not found{}", load_.describe(object), link.name, how,
                      link.remark.empty() ? "" : "; " + link.remark));
    }
    if (link.object == no_object) return;
    check_symbols(object, link);
    if (dll_trait(link.name, Trait::runtime)) check_runtime(object, link);
  }

  const Load& load_;
  const wheel::WheelName& name_;
  std::string platform_;
  Findings findings_;
  std::map<const PeBinary*, std::set<std::string_view>> exported_;
  std::set<const PeBinary*> old_runtimes_;
};

void find_outside_libraries(const Load& load, Findings& findings) {
  std::set<std::size_t> reported;
  for (const Object& object : load.objects) {
    for (const Link& link : object.links) {
      if (link.source != Source::outside || !reported.insert(link.object).second) continue;
      findings.push_back(
          {"outside-library", Level::error, object.binary->name(),
           fmt::format("needs {}, which `felloe repair` would bundle from {}", link.name,
                       load.objects[link.object].found_at.parent_path())});
    }
  }
}

// Code anywhere in the package may add a folder, so these are only warnings.
void find_unreachable_libraries(const Load& load, const Packages& packages, Findings& findings) {
  for (const Object* root : roots_of(load)) {
    const PeBinary& binary = pe_of(*root);
    if (!binary.is_module() && binary.pe.is_library()) continue;
    const auto init = binary.is_module() ? packages.hook_of(binary) : std::nullopt;
    for (const Object* needed : closure(load, *root)) {
      if (needed->source == Source::outside || pe_of(*needed).folder() == binary.folder() ||
          (init && packages.reaches(*init, *needed, load))) {
        continue;
      }
      findings.push_back({"unreachable-library", Level::warning, binary.member,
                          fmt::format("needs {}, but nothing is seen to make Windows look there",
                                      needed->binary->member)});
      break;
    }
  }
}

}  // namespace

Findings check_imports(const Load& load, const wheel::WheelName& name, const Target& target) {
  return Checker(load, name, target).run();
}

Findings check_layout(const Load& load, const Packages& packages) {
  Findings findings;
  find_outside_libraries(load, findings);
  find_unreachable_libraries(load, packages, findings);
  return findings;
}

}  // namespace felloe::linkage

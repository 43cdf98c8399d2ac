#include "linkage/elf/assess.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/elf/notes.hpp"
#include "linkage/cpu_level.hpp"
#include "linkage/elf/binding.hpp"
#include "linkage/elf/demands.hpp"
#include "linkage/elf/names.hpp"

namespace felloe::linkage {
namespace {

// A path that the compiler recorded, in a folder where builds usually run.
std::optional<std::string_view> recorded_build_path(const elf::File& file) {
  static const Strings folders{"/home/",   "/tmp/", "/root/", "/Users/",   "/build",
                               "/project", "/work", "/io/",   "/scratch/", "/__w/"};
  static const Strings sources{"*.c", "*.cc", "*.cpp", "*.cxx", "*.h", "*.hpp", "*.cu", "*.rs"};
  for (const std::string_view section : {".debug_line_str", ".debug_str", ".rodata"}) {
    const std::string_view text = file.section_bytes(section).value_or(ByteView()).text();
    for (std::size_t at = text.find('/'); at != text.npos; at = text.find('/', at + 1)) {
      if (at != 0 && text[at - 1] != '\0') continue;
      const std::string_view rest = text.substr(at, 1024);
      const std::string_view path = rest.substr(0, rest.find('\0'));
      const auto starts = [&](const std::string& folder) { return path.starts_with(folder); };
      if (std::ranges::any_of(folders, starts) &&
          (section != ".rodata" || glob_match_any(sources, path))) {
        return path;
      }
    }
  }
  return std::nullopt;
}

class Assessor {
 public:
  Assessor(const wheel::WheelName& name, const Contents& contents, const Graph& graph,
           unsigned cpu_level)
      : name_(name), contents_(contents), graph_(graph), cpu_level_(cpu_level) {}

  Assessment run(Loader& loader) {
    result_.libc = contents_.target.libc;
    if (contents_.target.arch == Arch::x86_64) result_.cpu_level = highest_cpu_level();
    for (const auto& binary : contents_.binaries) examine_binary(*binary);
    graph_.for_each_shipped(
        [&](const Load& load, const Object& object) { examine_links(load, object); });
    for (const std::string& text : load_failures(graph_)) {
      add("missing-library", Level::error, "", text);
      loads_as_is_ = repairable_ = false;
    }
    for (const std::string& pattern : loader.unused_excludes()) {
      add("unused-exclude", Level::warning, "", pattern + " matches no library that is needed");
    }
    choose_tags();
    check_claimed_tags();
    append(result_.findings, check_bindings(graph_, loader.machine(), oldest_claimed()));
    append(result_.findings, contents_.check_python_abi(name_));
    check_string_abis();
    result_.openmp_runtimes = openmp_runtimes();
    append(result_.findings, check_openmp_runtimes(result_.openmp_runtimes));
    return std::move(result_);
  }

 private:
  void add(std::string id, Level level, std::string file, std::string message) {
    result_.findings.push_back({std::move(id), level, std::move(file), std::move(message)});
  }

  unsigned highest_cpu_level() const {
    unsigned level = 1;
    for (const auto& binary : contents_.binaries) {
      level = std::max(level, elf::x86_level(binary->elf));
    }
    return level;
  }

  void examine_binary(const ElfBinary& binary) {
    const elf::Linking& linking = binary.linking();
    const std::string& name = binary.member;
    if (binary.wants_executable_stack() && binary.elf.is_program()) {
      add("executable-stack", Level::warning, name, "asks for an executable stack");
    } else if (binary.wants_executable_stack()) {
      add("executable-stack", Level::error, name,
          "asks for an executable stack, so glibc 2.41 and later do not load it");
    }
    for (const std::string& entry : binary.search_path()) {
      if (below_origin(entry)) continue;
      add("build-path", Level::warning, name,
          fmt::format("has '{}' in its {}", entry, linking.runpath ? "RUNPATH" : "RPATH"));
    }
    const std::string loader = loader_path(contents_.target);
    if (binary.elf.is_program() && linking.interpreter.value_or(loader) != loader) {
      add("build-path", Level::error, name,
          fmt::format("is started by {}, not by {}", linking.interpreter.value_or(""), loader));
      loads_as_is_ = false;
    }
    if (const auto path = recorded_build_path(binary.elf)) {
      add("build-path", Level::note, name, fmt::format("records paths such as {}", *path));
    }
  }

  void examine_links(const Load& load, const Object& object) {
    const std::string file = elf_of(object).name();
    if (const unsigned level = elf::x86_level(elf_of(object).elf); level > 1) {
      const bool costs = level > cpu_level_;
      add("cpu-level", costs ? Level::error : Level::note, file,
          "is built for " + cpu_level_name(level) + ", which no platform tag promises");
      repairable_ &= !costs;
    }
    for (const Link& link : object.links) {
      const Object* found = load.target(link);
      if (contains(link.name, "/") && !below_origin(link.name)) {
        add("build-path", Level::error, file, "needs a library by the path " + link.name);
        loads_as_is_ = false;
      } else if (found != nullptr && link.via == Via::name && object.source == Source::wheel) {
        const bool own = link.source == Source::wheel;
        add("unreachable-library", own ? Level::error : Level::warning, file,
            fmt::format("needs {}, but has no search path that leads to {}", link.name,
                        found->binary->name()));
        loads_as_is_ &= !own;
      } else if (link.source == Source::python) {
        add("libpython", Level::error, file, "links to " + link.name + ", which many Pythons lack");
      }
      if (link.source == Source::outside || link.source == Source::python) loads_as_is_ = false;
      if (link.source != Source::wheel) note_versions(elf_of(object), link.name);
    }
  }

  void note_versions(const ElfBinary& binary, const std::string& library) {
    for (const elf::VersionNeed& need : binary.linking().version_needs) {
      if (need.file != library) continue;
      for (const auto& version : need.versions) result_.versions[library].insert(version.name);
    }
  }

  std::optional<Policy> oldest_claimed() const {
    for (const Policy& policy : policies_for(contents_.target)) {
      for (const std::string& tag : policy.tags()) {
        if (has(name_.platform_tags, tag)) return policy;
      }
    }
    return std::nullopt;
  }

  void choose_tags() {
    const Target& target = contents_.target;
    const auto tag_for = [&](const std::vector<Demand>& demands) {
      const auto policy = oldest_policy(demands, target, name_.platform_tags);
      return policy ? policy->tag() : target.tag();
    };
    result_.demands = find_demands(graph_, target, Chains::named);
    std::vector<Demand> versions = result_.demands;
    std::erase_if(versions, [](const Demand& demand) { return demand.version.empty(); });
    result_.symbols_tag = tag_for(versions);
    result_.repaired_tag = repairable_ ? tag_for(left_after_repair(result_.demands)) : target.tag();
    result_.tag = loads_as_is_ && repairable_ ? tag_for(result_.demands) : target.tag();
    for (const Policy& policy : policies_for(target)) result_.policy_tags.push_back(policy.tag());
  }

  void check_claimed_tags() {
    const Target& target = contents_.target;
    const auto best = find_policy(result_.tag);
    Strings false_tags;
    for (const std::string& tag : name_.platform_tags) {
      if (tag.starts_with("linux_") && linux_target_of_tag(tag) == linux_target(target.arch))
        continue;
      if (!best || linux_target_of_tag(tag) != target || !promises(tag, *best))
        false_tags.push_back(tag);
    }
    if (!false_tags.empty()) {
      add("wrong-tag", Level::error, "",
          fmt::format("it is tagged {}, but fits only {}", join(false_tags, ", "), result_.tag));
    }
  }

  // A tag with no policy, such as manylinux_2_30, promises what the policies before it do.
  static bool promises(const std::string& tag, const Policy& needed) {
    if (const auto policy = find_policy(tag)) return policy->rank() >= needed.rank();
    const Strings parts = split(tag, "_");
    return parts.size() > 3 && parse_number(parts[2]) >= needed.libc_version().minor;
  }

  const ElfBinary* first_with(StringAbi abi) const {
    for (const auto& binary : contents_.binaries) {
      if (binary->string_abi() == abi) return binary.get();
    }
    return nullptr;
  }

  // Calls `visit` once for each file of the graph that is not the system's.
  void for_each_file(const std::function<void(const Load&, const Object&)>& visit) const {
    std::set<const Binary*> seen;
    for (const Load& load : graph_.loads) {
      for (const Object& object : load.objects) {
        if (object.source != Source::system && seen.insert(object.binary).second) {
          visit(load, object);
        }
      }
    }
  }

  void check_string_abis() {
    const ElfBinary* old = first_with(StringAbi::old);
    const ElfBinary* cxx11 = first_with(StringAbi::cxx11);
    if (old != nullptr && cxx11 != nullptr) {
      result_.findings.push_back(mixed_string_abis(old->member, StringAbi::old, cxx11->member));
    }
    for_each_file([&](const Load& load, const Object& library) {
      if (library.source == Source::wheel || !load.objects[library.parent].shipped()) return;
      const StringAbi other = opposite(library.binary->string_abi());
      const Binary& asker = *load.objects[library.parent].binary;
      if (other != StringAbi::none && asker.string_abi() == other) {
        result_.findings.push_back(
            mixed_string_abis(asker.name(), other, load.chain(library).back()));
      }
    });
  }

  Strings openmp_runtimes() const {
    std::set<std::string> runtimes;
    for_each_file([&](const Load& load, const Object& object) {
      if (so_trait(object.binary->file_name(), Trait::openmp)) {
        runtimes.insert(load.chain(object).back());
      }
      for (const Link& link : object.links) {
        if (link.object == no_object && so_trait(link.name, Trait::openmp)) {
          runtimes.insert(link.name);
        }
      }
    });
    return {runtimes.begin(), runtimes.end()};
  }

  const wheel::WheelName& name_;
  const Contents& contents_;
  const Graph& graph_;
  unsigned cpu_level_;
  Assessment result_;
  bool loads_as_is_ = true;
  bool repairable_ = true;
};

}  // namespace

Assessment assess_elf(const wheel::WheelName& name, const Contents& contents, Loader& loader,
                      const Graph& graph, unsigned cpu_level) {
  return Assessor(name, contents, graph, cpu_level).run(loader);
}

}  // namespace felloe::linkage

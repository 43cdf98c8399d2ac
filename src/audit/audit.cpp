#include "audit/audit.hpp"

#include <algorithm>

#include "audit/distribution.hpp"
#include "audit/libraries.hpp"
#include "audit/python_abi.hpp"
#include "audit/windows/audit.hpp"
#include "audit/windows/names.hpp"
#include "base/error.hpp"
#include "binary/elf/notes.hpp"

namespace felloe::audit {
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

const BinaryFacts* first_with(const Audit& audit, StringAbi abi) {
  const auto found = std::ranges::find(audit.binaries, abi, &BinaryFacts::string_abi);
  return found == audit.binaries.end() ? nullptr : &*found;
}

Finding mixed_strings(const std::string& file, StringAbi abi, const std::string& other) {
  return {"string-abi", Level::warning, file,
          fmt::format("is built with _GLIBCXX_USE_CXX11_ABI={:d} and {} with {:d}, so no "
                      "std::string can pass between them",
                      abi == StringAbi::cxx11, other, abi != StringAbi::cxx11)};
}

StringAbi opposite(StringAbi abi) {
  if (abi == StringAbi::old) return StringAbi::cxx11;
  return abi == StringAbi::cxx11 ? StringAbi::old : StringAbi::none;
}

void sort_findings(Findings& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::level);
}

class Auditor {
 public:
  Auditor(const wheel::Wheel& wheel, const AuditOptions& options)
      : options_(options), contents_(wheel, std::nullopt, options.ignore) {
    audit_.name = wheel.name();
    audit_.file_name = wheel.path().filename();
    audit_.target = contents_.target;
    audit_.space = measure_space(wheel, contents_);
  }

  Audit run() {
    for (const std::string& text : contents_.warnings) add("not-audited", Level::warning, "", text);
    if (!contents_.binaries.empty()) examine();
    for (const std::string& text : missing_gpu_targets(audit_.gpu, options_.gpu_targets)) {
      add("gpu-target", Level::error, "", text);
    }
    sort_findings(audit_.findings);
    return std::move(audit_);
  }

 private:
  void add(std::string id, Level level, std::string file, std::string message) {
    audit_.findings.push_back({std::move(id), level, std::move(file), std::move(message)});
  }

  void add(const Findings& findings) {
    audit_.findings.insert(audit_.findings.end(), findings.begin(), findings.end());
  }

  void examine() {
    std::list<Distribution> others;
    for (const std::string& source : options_.from_wheels) {
      others.emplace_back(source, options_.site_packages, contents_.target, contents_.installation);
    }
    SearchOptions search = options_.search;
    search.find_system_libraries = true;
    Loader loader(contents_.installation, policies_for(contents_.target).back(), search);
    std::vector<const Binary*> binaries;
    for (const auto& binary : contents_.binaries) binaries.push_back(binary.get());
    const std::vector<Load> loads = loader.load_all(binaries);

    for (const Binary* binary : binaries) examine_binary(*binary);
    for_each_shipped(loads, [&](const Load& load, std::size_t i) { examine_links(load, i); });
    for (const std::string& text : load_failures(loads)) {
      add("missing-library", Level::error, "", text);
      loads_as_is_ = repairable_ = false;
    }
    for (const std::string& pattern : loader.unused_excludes()) {
      add("unused-exclude", Level::warning, "", pattern + " matches no library that is needed");
    }
    choose_tags(loads);
    add(check_bindings(loads, loader.machine(), oldest_claimed()));
    add(check_stable_abi(audit_.name, contents_));
    add(check_module_suffixes(audit_.name, contents_));
    check_mixtures(loads);
  }

  void examine_binary(const Binary& binary) {
    const elf::Linking& linking = binary.linking();
    const std::string& name = binary.member;
    const BinaryFacts& facts = audit_.binaries.emplace_back(
        BinaryFacts{name, binary.bytes.size(), elf::x86_level(binary.elf), string_abi_of(binary),
                    binary.elf.wants_executable_stack(), linking.needed, search_path_of(linking)});
    if (facts.executable_stack) {
      const bool program = binary.elf.is_program();
      add("executable-stack", program ? Level::warning : Level::error, name,
          program ? "asks for an executable stack"
                  : "asks for an executable stack, so glibc 2.41 and later do not load it");
    }
    for (const std::string& entry : facts.search_path) {
      if (below_origin(entry)) continue;
      add("build-path", Level::warning, name,
          fmt::format("has '{}' in its {}", entry, linking.runpath ? "RUNPATH" : "RPATH"));
    }
    const std::string loader = contents_.target.loader();
    if (binary.elf.is_program() && linking.interpreter.value_or(loader) != loader) {
      add("build-path", Level::error, name,
          fmt::format("is started by {}, not by {}", linking.interpreter.value_or(""), loader));
      loads_as_is_ = false;
    }
    if (const auto path = recorded_build_path(binary.elf)) {
      add("build-path", Level::note, name, fmt::format("records paths such as {}", *path));
    }
    try {
      gpu::Code code = gpu_code_of(binary);
      if (!code.empty()) audit_.gpu.push_back({name, std::move(code), !is_bundled_name(name)});
    } catch (const Error& error) {
      if (!options_.gpu_targets.empty()) throw;
      add("not-audited", Level::warning, "", fmt::format("the GPU code of {}", error.what()));
    }
  }

  void examine_links(const Load& load, std::size_t index) {
    const Object& object = load.objects[index];
    const std::string file = object.binary->name();
    if (const unsigned level = elf::x86_level(object.binary->elf); level > 1) {
      const bool costs = level > options_.cpu_level;
      add("cpu-level", costs ? Level::error : Level::note, file,
          "is built for " + cpu_level_name(level) + ", which no platform tag promises");
      repairable_ &= !costs;
    }
    for (const Link& link : object.links) {
      const Binary* found = link.object == no_object ? nullptr : load.objects[link.object].binary;
      if (contains(link.name, "/") && !below_origin(link.name)) {
        add("build-path", Level::error, file, "needs a library by the path " + link.name);
        loads_as_is_ = false;
      } else if (found != nullptr && link.via == Via::name && object.source == Source::wheel) {
        const bool own = link.source == Source::wheel;
        add("unreachable-library", own ? Level::error : Level::warning, file,
            fmt::format("needs {}, but has no search path that leads to {}", link.name,
                        found->name()));
        loads_as_is_ &= !own;
      } else if (link.source == Source::python) {
        add("libpython", Level::error, file, "links to " + link.name + ", which many Pythons lack");
      }
      if (link.source == Source::outside || link.source == Source::python) loads_as_is_ = false;
      if (link.source != Source::wheel) note_need(load, index, link, found);
    }
  }

  void note_need(const Load& load, std::size_t index, const Link& link, const Binary* found) {
    for (const elf::VersionNeed& need : load.objects[index].binary->linking().version_needs) {
      if (need.file != link.name) continue;
      for (const auto& version : need.versions) audit_.versions[need.file].insert(version.name);
    }
    std::string place;
    if (found != nullptr && link.source == Source::outside) place = found->file;
    if (found != nullptr && link.source == Source::distribution) place = found->distribution;
    if (noted_.emplace(link.name, place).second) {
      audit_.needs.push_back({link.name, link.source, place, load.chain(index)});
    }
  }

  std::optional<Policy> oldest_claimed() const {
    for (const Policy& policy : policies_for(contents_.target)) {
      for (const std::string& tag : policy.tags()) {
        if (has(audit_.name.platform_tags, tag)) return policy;
      }
    }
    return std::nullopt;
  }

  void choose_tags(const std::vector<Load>& loads) {
    const Target& target = contents_.target;
    const auto tag_for = [&](const std::vector<Demand>& demands) {
      const auto policy = oldest_policy(demands, target, audit_.name.platform_tags);
      return policy ? policy->tag() : target.linux_tag();
    };
    audit_.demands = find_demands(loads, target);
    std::vector<Demand> versions = audit_.demands;
    std::erase_if(versions, [](const Demand& demand) { return demand.version.empty(); });
    audit_.symbols_tag = tag_for(versions);
    audit_.repaired_tag = repairable_ ? tag_for(lasting(audit_.demands)) : target.linux_tag();
    audit_.tag = loads_as_is_ && repairable_ ? tag_for(audit_.demands) : target.linux_tag();

    const auto best = find_policy(audit_.tag);
    Strings false_tags;
    for (const std::string& tag : audit_.name.platform_tags) {
      if (tag.starts_with("linux_") && target_of_tag(tag) == Target{target.architecture}) continue;
      if (!best || target_of_tag(tag) != target || !promises(tag, *best)) false_tags.push_back(tag);
    }
    if (!false_tags.empty()) {
      add("wrong-tag", Level::error, "",
          fmt::format("it is tagged {}, but fits only {}", join(false_tags, ", "), audit_.tag));
    }
  }

  // A tag with no policy, such as manylinux_2_30, promises what the policies before it do.
  static bool promises(const std::string& tag, const Policy& needed) {
    if (const auto policy = find_policy(tag)) return policy->rank() >= needed.rank();
    const Strings parts = split(tag, "_");
    return parts.size() > 3 &&
           parse_number(parts[2]) >= parse_number(split(needed.libc_version(), ".").back());
  }

  void check_mixtures(const std::vector<Load>& loads) {
    const BinaryFacts* old = first_with(audit_, StringAbi::old);
    const BinaryFacts* cxx11 = first_with(audit_, StringAbi::cxx11);
    if (old != nullptr && cxx11 != nullptr) {
      add({mixed_strings(old->name, StringAbi::old, cxx11->name)});
    }
    std::set<const Binary*> seen;
    std::set<std::string> runtimes;
    for (const Load& load : loads) {
      for (std::size_t i = 0; i < load.objects.size(); ++i) {
        const Object& object = load.objects[i];
        if (object.source == Source::system || !seen.insert(object.binary).second) continue;
        if (library_trait(object.binary->file_name(), Trait::openmp)) {
          runtimes.insert(load.chain(i).back());
        }
        for (const Link& link : object.links) {
          if (link.object == no_object && library_trait(link.name, Trait::openmp)) {
            runtimes.insert(link.name);
          }
        }
        if (object.source == Source::wheel || !load.objects[object.parent].shipped()) continue;
        const StringAbi other = opposite(string_abi_of(*object.binary));
        const Binary& asker = *load.objects[object.parent].binary;
        if (other != StringAbi::none && string_abi_of(asker) == other) {
          add({mixed_strings(asker.name(), other, load.chain(i).back())});
        }
      }
    }
    audit_.openmp_runtimes.assign(runtimes.begin(), runtimes.end());
    if (runtimes.size() > 1) {
      add("openmp", Level::warning, "",
          fmt::format("it has {} OpenMP runtimes, which compete for the cores and can crash: {}",
                      runtimes.size(), join(audit_.openmp_runtimes, ", ")));
    }
  }

  const AuditOptions& options_;
  Contents contents_;
  Audit audit_;
  std::set<std::pair<std::string, std::string>> noted_;
  bool loads_as_is_ = true;
  bool repairable_ = true;
};

void compare(Audit& audit, const Audit& other) {
  for (const StringAbi abi : {StringAbi::old, StringAbi::cxx11}) {
    const BinaryFacts* ours = first_with(audit, abi);
    const BinaryFacts* theirs = first_with(other, opposite(abi));
    if (ours == nullptr || theirs == nullptr) continue;
    audit.findings.push_back(
        mixed_strings(ours->name, abi, fmt::format("{} ({})", theirs->name, other.file_name)));
  }
  if (audit.openmp_runtimes.empty() || other.openmp_runtimes.empty()) return;
  // A process loads a soname once.
  if (base_name(audit.openmp_runtimes[0]) == base_name(other.openmp_runtimes[0])) return;
  audit.findings.push_back(
      {"openmp", Level::warning, "",
       fmt::format("its OpenMP runtime is {}, and that of {} is {}", audit.openmp_runtimes[0],
                   other.file_name, other.openmp_runtimes[0])});
}

}  // namespace

unsigned Audit::cpu_level() const {
  unsigned level = 1;
  for (const BinaryFacts& binary : binaries) level = std::max(level, binary.cpu_level);
  return level;
}

Audit audit_wheel(const wheel::Wheel& wheel, const AuditOptions& options) {
  return within(wheel.path().filename().string(), [&] {
    if (windows::is_windows_wheel(wheel.name())) return windows::audit_wheel(wheel, options);
    return Auditor(wheel, options).run();
  });
}

void compare_audits(std::vector<Audit>& audits) {
  for (Audit& audit : audits) {
    std::set<std::string> compared{wheel::normalize_name(audit.name.distribution)};
    for (const Audit& other : audits) {
      if (other.target == audit.target &&
          compared.insert(wheel::normalize_name(other.name.distribution)).second) {
        compare(audit, other);
      }
    }
    sort_findings(audit.findings);
  }
}

}  // namespace felloe::audit

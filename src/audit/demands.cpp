#include "audit/demands.hpp"

#include <algorithm>

#include "audit/libraries.hpp"
#include "base/error.hpp"
#include "binary/elf/symbols.hpp"

namespace felloe::audit {
namespace {

class DemandFinder {
 public:
  explicit DemandFinder(const Target& target)
      : target_(target),
        policies_(policies_for(target)),
        forbidden_(policies_.front().forbidden_symbols()) {}

  void examine(const Load& load, std::size_t index) {
    const Object& object = load.objects[index];
    chain_ = load.chain(index);
    imports_ = symbols_of(*object.binary);
    std::erase_if(imports_, [](const elf::Symbol& symbol) {
      // A program's own copy of a library's variable is defined, and still needs its version.
      return symbol.defined && symbol.version_file.empty();
    });
    for (const Link& link : object.links) {
      const std::string name(base_name(link.name));
      // The system's copy of a library may be loaded first, even where the wheel has its own.
      const bool shadowed = link.source == Source::wheel && policies_.back().allows_library(name);
      if (link.source != Source::system && !shadowed) continue;
      if (!shadowed) {
        add(rank([&](const Policy& policy) { return policy.allows_library(name); }),
            {.library = name, .reason = "needs " + name});
      }
      examine_versions(*object.binary, link.name);
      examine_symbols(name);
    }
    examine_features(*object.binary);
  }

  std::vector<Demand> finish() {
    std::ranges::stable_sort(demands_, std::greater(), &Demand::rank);
    return std::move(demands_);
  }

 private:
  std::size_t rank(const std::function<bool(const Policy&)>& allows) const {
    const auto first = std::ranges::find_if(policies_, allows);
    return first == policies_.end() ? no_policy : first->rank();
  }

  void add(std::size_t oldest, Demand demand) {
    if (oldest == 0) return;
    demand.rank = oldest;
    demand.chain = chain_;
    demands_.push_back(std::move(demand));
  }

  void examine_versions(const Binary& binary, const std::string& library) {
    for (const elf::VersionNeed& need : binary.linking().version_needs) {
      if (need.file != library) continue;
      for (const elf::NeededVersion& version : need.versions) {
        const std::size_t oldest =
            rank([&](const Policy& policy) { return policy.allows_version(version.name); });
        if (oldest == 0 || version.weak) continue;
        Demand demand{.library = library, .version = version.name};
        for (const elf::Symbol& symbol : imports_) {
          if (symbol.version == version.name && symbol.version_file == library) {
            demand.symbols.emplace_back(symbol.name);
          }
        }
        std::ranges::sort(demand.symbols);
        demand.reason = demand.symbols.empty()
                            ? fmt::format("needs {} of {}", version.name, library)
                            : fmt::format("uses {}@{}", demand.symbols[0], version.name);
        if (demand.symbols.size() > 1) {
          demand.reason += fmt::format(" and {} more", demand.symbols.size() - 1);
        }
        add(oldest, std::move(demand));
      }
    }
  }

  void examine_symbols(const std::string& library) {
    const auto doubtful = forbidden_.find(library);
    if (doubtful == forbidden_.end()) return;
    for (const elf::Symbol& symbol : imports_) {
      if (symbol.binding == elf::Binding::weak || !has(doubtful->second, symbol.name)) continue;
      if (!symbol.version_file.empty() && symbol.version_file != library) continue;
      add(rank([&](const Policy& policy) { return policy.allows_symbol(library, symbol.name); }),
          {.library = library,
           .symbols = {std::string(symbol.name)},
           .reason = fmt::format("uses {}, which not every {} has", symbol.name, library)});
    }
  }

  void examine_features(const Binary& binary) {
    const bool musl = target_.libc == Libc::musl;
    if (!musl && binary.elf.has_read_only_dynamic()) {
      add(rank([](const Policy& policy) {
            return parse_number(policy.libc_version().substr(2)) >= 35U;
          }),
          {.reason = "has a read-only dynamic section, which crashes glibc before 2.35",
           .repairable = true});
    }
    if (binary.elf.dynamic_value(elf::dt::relr) &&
        (!binary.elf.is_program() || binary.linking().interpreter)) {
      add(rank([&](const Policy& policy) {
            return musl ? policy.libc_version() != "1.1"
                        : policy.allows_version("GLIBC_ABI_DT_RELR");
          }),
          {.version = musl ? "" : "GLIBC_ABI_DT_RELR",
           .reason = fmt::format("has packed relocations (DT_RELR), which need {}",
                                 musl ? "musl 1.2.4" : "GLIBC_2.36")});
    }
    for (const elf::Symbol& symbol : imports_) {
      if (symbol.binding == elf::Binding::weak) continue;
      const std::string name(symbol.name);
      if (name.starts_with("PyFPE_") || name.starts_with("PyUnicodeUCS2_")) {
        add(no_policy, {.symbols = {name},
                        .reason = "uses " + name + ", which only some builds of Python have"});
      } else if (musl && name.starts_with("__") && name.ends_with("time64")) {
        add(rank([](const Policy& policy) { return policy.libc_version() != "1.1"; }),
            {.symbols = {name}, .reason = "uses " + name + ", which came with musl 1.2"});
      }
    }
  }

  const Target& target_;
  const std::vector<Policy>& policies_;
  std::map<std::string, Strings> forbidden_;
  Strings chain_;
  std::vector<elf::Symbol> imports_;
  std::vector<Demand> demands_;
};

// The first version that `asker` needs of `name` and that `library` lacks.
std::optional<std::string> lacking_version(const Binary& asker, const std::string& name,
                                           const Binary& library) {
  for (const elf::VersionNeed& need : asker.linking().version_needs) {
    if (need.file != name) continue;
    const auto defined = within(library.name(), [&] { return library.elf.defined_versions(); });
    if (defined.empty()) continue;  // the loader only warns
    for (const elf::NeededVersion& version : need.versions) {
      if (!version.weak &&
          std::ranges::count(defined, version.name, &elf::DefinedVersion::name) == 0) {
        return version.name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void for_each_shipped(const std::vector<Load>& loads,
                      const std::function<void(const Load&, std::size_t)>& visit) {
  std::set<const Binary*> seen;
  for (const Load& load : loads) {
    for (std::size_t i = 0; i < load.objects.size(); ++i) {
      if (load.objects[i].shipped() && seen.insert(load.objects[i].binary).second) visit(load, i);
    }
  }
}

std::vector<Demand> find_demands(const std::vector<Load>& loads, const Target& target) {
  DemandFinder finder(target);
  for_each_shipped(loads, [&](const Load& load, std::size_t i) { finder.examine(load, i); });
  return finder.finish();
}

std::vector<Demand> lasting(std::vector<Demand> demands) {
  std::erase_if(demands, [](const Demand& demand) { return demand.repairable; });
  return demands;
}

std::optional<Policy> oldest_policy(const std::vector<Demand>& demands, const Target& target,
                                    const Strings& claimed) {
  const std::vector<Policy>& policies = policies_for(target);
  std::size_t rank = 0;
  for (const Demand& demand : demands) rank = std::max(rank, demand.rank);
  if (rank >= policies.size()) return std::nullopt;
  if (target.libc == Libc::musl && !has(claimed, policies[rank].tag())) return policies.back();
  return policies[rank];
}

Strings load_failures(const std::vector<Load>& loads) {
  Strings failures;
  std::set<std::pair<const Binary*, std::string>> told;
  for (const Load& load : loads) {
    for (std::size_t i = 0; i < load.objects.size(); ++i) {
      const Object& object = load.objects[i];
      if (!object.shipped() && object.source != Source::site) continue;
      for (const Link& link : object.links) {
        std::string failure;
        if (link.source == Source::missing) {
          failure = fmt::format("needs {}, which cannot be found{}{}", link.name,
                                link.remark.empty() ? "" : ": ", link.remark);
        } else if (link.object != no_object && link.source != Source::system &&
                   link.source != Source::driver) {
          const Binary& library = *load.objects[link.object].binary;
          if (const auto version = lacking_version(*object.binary, link.name, library)) {
            failure = fmt::format("needs version {} of {}, which {} lacks", *version, link.name,
                                  library.name());
          }
        }
        if (!failure.empty() && told.emplace(object.binary, link.name).second) {
          failures.push_back(load.describe(i) + " " + failure);
        }
      }
    }
  }
  return failures;
}

unsigned parse_cpu_level(std::string_view name) {
  const std::string plain = replace_all(to_lower(name), "_", "-");
  if (plain.empty() || plain == "baseline") return 1;
  for (unsigned level = 1; level <= 4; ++level) {
    if (plain == cpu_level_name(level) || plain == fmt::format("v{}", level)) return level;
  }
  throw Error(fmt::format("there is no CPU level {}", name),
              "choose from x86-64, x86-64-v2, x86-64-v3, x86-64-v4", ExitCode::usage);
}

std::string cpu_level_name(unsigned level) {
  return level <= 1 ? "x86-64" : fmt::format("x86-64-v{}", level);
}

}  // namespace felloe::audit

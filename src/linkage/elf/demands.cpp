#include "linkage/elf/demands.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/elf/binary.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

class DemandFinder {
 public:
  DemandFinder(const Target& target, Chains chains)
      : chains_(chains),
        target_(target),
        policies_(policies_for(target)),
        forbidden_(policies_.front().forbidden_symbols()) {}

  void examine(const Load& load, const Object& object) {
    if (chains_ == Chains::named) chain_ = load.chain(object);
    imports_ = symbols_of(elf_of(object));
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
      examine_versions(object, link.name);
      examine_symbols(name);
    }
    examine_features(elf_of(object));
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

  void examine_versions(const Object& object, const std::string& library) {
    for (const elf::VersionNeed& need : elf_of(object).linking().version_needs) {
      if (need.file != library) continue;
      for (const elf::NeededVersion& version : need.versions) {
        const std::size_t oldest =
            rank([&](const Policy& policy) { return policy.allows_version(version.name); });
        if (oldest == 0 || version.weak || object.has_replacement_for(version.name)) continue;
        Demand demand{.library = library, .version = version.name};
        for (const elf::Symbol& symbol : imports_) {
          if (symbol.version == version.name && symbol.version_file == library) {
            demand.symbols.emplace_back(symbol.name);
          }
        }
        std::ranges::sort(demand.symbols);
        demand.reason = demand.symbols.empty()
                            ? fmt::format("needs {} of {}", version.name, library)
                            : fmt::format("uses {}@{}", demangle(demand.symbols[0]), version.name);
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

  void examine_features(const ElfBinary& binary) {
    const bool musl = target_.libc == Libc::musl;
    if (!musl && binary.elf.has_read_only_dynamic()) {
      add(rank([](const Policy& policy) {
            return policy.libc_version() >= Series{2, 35};
          }),
          {.reason = "has a read-only dynamic section, which crashes glibc before 2.35",
           .repairable = true});
    }
    if (binary.elf.dynamic_value(elf::dt::relr) &&
        (!binary.elf.is_program() || binary.linking().interpreter)) {
      add(rank([&](const Policy& policy) {
            return musl ? policy.libc_version() >= Series{1, 2}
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
        add(rank([](const Policy& policy) {
              return policy.libc_version() >= Series{1, 2};
            }),
            {.symbols = {name}, .reason = "uses " + name + ", which came with musl 1.2"});
      }
    }
  }

  Chains chains_;
  const Target& target_;
  const std::vector<Policy>& policies_;
  std::map<std::string, Strings> forbidden_;
  Strings chain_;
  std::vector<elf::Symbol> imports_;
  std::vector<Demand> demands_;
};

// The first version that `asker` needs of `name` and that `library` lacks.
std::optional<std::string> lacking_version(const ElfBinary& asker, const std::string& name,
                                           const ElfBinary& library) {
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

std::vector<Demand> find_demands(const Graph& graph, const Target& target, Chains chains) {
  DemandFinder finder(target, chains);
  graph.for_each_shipped(
      [&](const Load& load, const Object& object) { finder.examine(load, object); });
  return finder.finish();
}

std::vector<Demand> left_after_repair(std::vector<Demand> demands) {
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

Strings load_failures(const Graph& graph) {
  Strings failures;
  std::set<std::pair<const ElfBinary*, std::string>> reported;
  for (const Load& load : graph.loads) {
    for (const Object& object : load.objects) {
      if (!object.shipped() && object.source != Source::site) continue;
      for (const Link& link : object.links) {
        std::string failure;
        if (link.source == Source::missing) {
          failure = fmt::format("needs {}, which cannot be found{}{}", link.name,
                                link.remark.empty() ? "" : ": ", link.remark);
        } else if (link.object != no_object && link.source != Source::system &&
                   link.source != Source::driver) {
          const ElfBinary& library = elf_of(load.objects[link.object]);
          if (const auto version = lacking_version(elf_of(object), link.name, library)) {
            failure = fmt::format("needs version {} of {}, which {} lacks", *version, link.name,
                                  library.name());
          }
        }
        if (!failure.empty() && reported.emplace(&elf_of(object), link.name).second) {
          failures.push_back(load.describe(object) + " " + failure);
        }
      }
    }
  }
  return failures;
}

}  // namespace felloe::linkage

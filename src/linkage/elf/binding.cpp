#include "linkage/elf/binding.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "linkage/python_abi.hpp"

namespace felloe::linkage {
namespace {

// The same text for a C++ name under either ABI.
std::string without_string_abi(std::string_view symbol) {
  std::string text = replace_all(demangle(std::string(symbol)), "[abi:cxx11]", "");
  text = replace_all(replace_all(text, "__cxx11::", ""), " ", "");
  return replace_all(text, "std::basic_string<char,std::char_traits<char>,std::allocator<char>>",
                     "std::string");
}

// The length-prefixed identifier that a mangled name begins with, to narrow a search.
std::string_view first_identifier(std::string_view symbol) {
  const std::size_t start = std::min(symbol.find_first_of("123456789"), symbol.size());
  const std::size_t end = std::min(symbol.find_first_not_of("0123456789", start), symbol.size());
  return symbol.substr(start,
                       end - start + parse_number(symbol.substr(start, end - start)).value_or(0));
}

class Binder {
 public:
  Binder(const Graph& graph, Machine& machine, const std::optional<Policy>& claimed)
      : machine_(machine), claimed_(claimed) {
    graph.for_each_shipped(
        [&](const Load&, const Object& object) { shipped_.push_back(&elf_of(object)); });
  }

  void examine(const Load& load, const Object& object) {
    if (known_.load != &load) start_load(load);
    // By the finding's id and the file that it speaks of.
    std::map<std::pair<std::string, std::string>, Strings> faults;
    for (const elf::Symbol& symbol : symbols_of(elf_of(object))) {
      if (symbol.defined || symbol.binding == elf::Binding::weak || symbol.name.empty()) continue;
      if (!symbol.version_file.empty() && !at_hand(object, symbol.version_file)) continue;
      if (is_python_symbol(symbol.name) || is_linked_directly(load, object, symbol.name)) continue;
      const auto [is_own, provider] = look_up(symbol.name);
      if (is_own) continue;
      const Scope& scope = known_.scope.value();
      const bool cxx = symbol.name.starts_with("_Z");
      if (provider != nullptr) {
        // A library that is built for an old system, as torch's are, exports the newer parts of
        // libstdc++ that it was linked with, and those who link to it use its copies.
        if (cxx && scope.lacks_distribution) continue;
        if (const auto version = too_new(*provider, symbol); !version.empty()) {
          faults[{"unversioned-symbol", version}].emplace_back(symbol.name);
        }
        continue;
      }
      if (!(cxx ? scope.all_cxx : scope.all)) continue;
      if (const ElfBinary* other_abi = other_abi_in(scope.binaries, symbol.name)) {
        faults[{"string-abi", other_abi->name()}].emplace_back(symbol.name);
      } else {
        const ElfBinary* other = first_with(shipped_, symbol.name);
        faults[{"undefined-symbol", other == nullptr ? "" : other->name()}].emplace_back(
            symbol.name);
      }
    }
    for (auto& [key, symbols] : faults) {
      std::ranges::sort(symbols);
      report(elf_of(object), key.first, key.second, symbols);
    }
  }

  Findings findings;

 private:
  struct Scope {
    std::vector<const ElfBinary*> binaries;
    bool all = true;                  // every library is at hand
    bool all_cxx = true;              // every one that may have C++ symbols is
    bool lacks_distribution = false;  // a library of a requirement is not at hand
  };

  struct Provider {
    bool is_own = false;                // a file that is not the system's has the symbol
    const ElfBinary* binary = nullptr;  // otherwise, the system's library that has it
  };

  // What is the same for all files of a load.
  struct LoadFacts {
    const Load* load = nullptr;
    std::vector<const ElfBinary*> own;
    std::optional<Scope> scope;
    std::unordered_map<std::string_view, Provider> providers;
  };

  void start_load(const Load& load) {
    known_ = {&load};
    for (const Object& object : load.objects) {
      if (object.source != Source::system) known_.own.push_back(&elf_of(object));
    }
  }

  // This settles most symbols without a search through the whole load.
  bool is_linked_directly(const Load& load, const Object& object, std::string_view symbol) {
    return std::ranges::any_of(object.links, [&](const Link& link) {
      const Object* library = load.target(link);
      return library != nullptr && library->source != Source::system &&
             exports(&elf_of(*library)).contains(symbol);
    });
  }

  Provider look_up(std::string_view symbol) {
    const auto [entry, first] = known_.providers.try_emplace(symbol);
    Provider& provider = entry->second;
    if (!first) return provider;
    provider.is_own = first_with(known_.own, symbol) != nullptr;
    if (provider.is_own) return provider;
    if (!known_.scope) known_.scope = scope_of(*known_.load);
    provider.binary = first_with(known_.scope->binaries, symbol);
    return provider;
  }

  // Where the sysroot lacks a library for the target, this machine's own copy shows its symbols.
  const ElfBinary* system_library(const std::string& name) {
    if (const ElfBinary* library = machine_.system_library(name)) return library;
    if (machine_.target().libc != Libc::glibc) return nullptr;
    if (!host_) host_.emplace("/", linux_target(host_arch()));
    return host_->system_library(is_loader(machine_.target(), name) ? loader_name(host_->target())
                                                                    : name);
  }

  Scope scope_of(const Load& load) {
    Scope scope;
    Strings system;
    for (const Object& object : load.objects) {
      if (object.source == Source::system) continue;
      scope.binaries.push_back(&elf_of(object));
      for (const Link& link : object.links) {
        if (link.source == Source::system) {
          system.push_back(link.name);
        } else if (link.object == no_object && link.source != Source::python) {
          scope.all = scope.all_cxx = false;
          scope.lacks_distribution |= link.source == Source::distribution;
        }
      }
    }
    const Target& target = machine_.target();
    system.push_back(libc_soname(target));
    if (target.libc == Libc::glibc && !elf_of(load.objects[0]).elf.is_program()) {
      // Python has loaded these before it imports a module.
      extend(system, {"libm.so.6", "libdl.so.2", "libpthread.so.0", "libutil.so.1"});
    }
    std::set<std::string> seen;
    for (std::size_t i = 0; i < system.size(); ++i) {
      if (!seen.insert(system[i]).second) continue;
      if (const ElfBinary* library = system_library(system[i])) {
        scope.binaries.push_back(library);
        extend(system, library->linking().needed);
      } else {
        scope.all = false;
        scope.all_cxx &= !system[i].starts_with("libstdc++");
      }
    }
    return scope;
  }

  // The policy answers for the versions of the system's libraries, and not this machine's copies.
  static bool at_hand(const Object& object, std::string_view library) {
    const auto link = std::ranges::find(object.links, library, &Link::name);
    return link != object.links.end() && link->object != no_object &&
           link->source != Source::system && link->source != Source::driver;
  }

  const std::unordered_set<std::string_view>& exports(const ElfBinary* binary) {
    const auto [entry, first] = exports_.try_emplace(binary);
    if (first) {
      for (const elf::Symbol& symbol : symbols_of(*binary)) {
        if (symbol.defined && symbol.binding != elf::Binding::local)
          entry->second.insert(symbol.name);
      }
    }
    return entry->second;
  }

  const ElfBinary* first_with(const std::vector<const ElfBinary*>& binaries,
                              std::string_view symbol) {
    const auto found = std::ranges::find_if(
        binaries, [&](const ElfBinary* binary) { return exports(binary).contains(symbol); });
    return found == binaries.end() ? nullptr : *found;
  }

  // A function that the build's C library lacked is linked with no version, so that no version
  // tells of it. Gives the version under which this machine has it, if the tag lacks that.
  std::string too_new(const ElfBinary& provider, const elf::Symbol& symbol) const {
    if (!claimed_ || !symbol.version.empty() || !provider.fits(claimed_->target()) ||
        !provider.member.empty() ||
        !claimed_->allows_library(provider.linking().soname.value_or(""))) {
      return {};
    }
    std::string version;
    for (const elf::Symbol& defined : symbols_of(provider)) {
      if (!defined.defined || defined.name != symbol.name) continue;
      if (claimed_->allows_version(defined.version)) return {};
      version = defined.version;
    }
    return version;
  }

  const ElfBinary* other_abi_in(const std::vector<const ElfBinary*>& binaries,
                                std::string_view symbol) {
    // A function that only returns a string has no mark of it under the old ABI.
    if (!symbol.starts_with("_Z") || searches_left_ == 0) return nullptr;
    --searches_left_;
    const bool is_new = names_new_string(symbol);
    const std::string plain = without_string_abi(symbol);
    const std::string_view identifier = first_identifier(symbol);
    for (const ElfBinary* binary : binaries) {
      for (const std::string_view name : exports(binary)) {
        if (names_new_string(name) != is_new && contains(name, identifier) &&
            without_string_abi(name) == plain) {
          return binary;
        }
      }
    }
    return nullptr;
  }

  void report(const ElfBinary& binary, const std::string& id, const std::string& other,
              const Strings& symbols) {
    Finding finding{id, Level::error, binary.name(), "uses " + some_of(symbols), symbols};
    if (id == "string-abi") {
      finding.message += fmt::format(
          ", which {} has only for the other C++11 string ABI; build both with the same "
          "_GLIBCXX_USE_CXX11_ABI",
          other);
    } else if (id == "unversioned-symbol") {
      finding.message += fmt::format(", which came with {}, after what the tag promises", other);
    } else if (other.empty()) {
      finding.message += ", which nothing provides";
    } else {
      finding.level = Level::warning;
      finding.message += fmt::format(" of {}, but does not link to that", other);
    }
    findings.push_back(std::move(finding));
  }

  Machine& machine_;
  std::optional<Machine> host_;
  std::optional<Policy> claimed_;
  LoadFacts known_;
  std::vector<const ElfBinary*> shipped_;
  std::map<const ElfBinary*, std::unordered_set<std::string_view>> exports_;
  unsigned searches_left_ = 200;  // each search reads every exported name
};

}  // namespace

Findings check_bindings(const Graph& graph, Machine& machine,
                        const std::optional<Policy>& claimed) {
  Binder binder(graph, machine, claimed);
  graph.for_each_shipped(
      [&](const Load& load, const Object& object) { binder.examine(load, object); });
  return std::move(binder.findings);
}

}  // namespace felloe::linkage

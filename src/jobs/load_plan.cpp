#include "jobs/load_plan.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "jobs/installed_wheel.hpp"
#include "linkage/elf/policy.hpp"
#include "linkage/format.hpp"
#include "linkage/python_modules.hpp"
#include "linkage/wheel_linkage.hpp"
#include "scan/rules.hpp"
#include "wheel/entry_points.hpp"

namespace felloe::jobs {
namespace {

using linkage::Binary;

// Many projects install these by mistake, and nobody imports them.
const Strings not_packages{"test",     "tests",      "doc",   "docs",     "example",
                           "examples", "benchmarks", "setup", "conftest", "__main__"};

bool is_sample(const std::string& member) {
  return glob_match_any({"*/test/*", "*/tests/*", "*/testdata/*", "*/fixtures/*"}, "/" + member);
}

bool is_within(const std::string& name, const std::string& package) {
  return name.starts_with(package + ".");
}

// A program has its own copy of each variable that it takes from the C and C++ runtimes.
bool is_copied_from_runtime(std::string_view symbol) {
  static const Strings names =
      split_words("std??? stdin environ opt??? program_invocation_* _[!Z]* _ZSt* _ZNS* _ZT*");
  return glob_match_any(names, symbol);
}

class Planner {
 public:
  Planner(const wheel::Wheel& wheel, const LoadSettings& settings)
      : wheel_(wheel),
        settings_(settings),
        format_(linkage::format_for(settings.target.os)),
        linkage_(format_.open(wheel, {.ignore = settings.ignore})),
        binaries_(linkage_->binaries()) {
    for (const Binary* binary : binaries_) {
      by_name_.emplace(format_.library_key(binary->file_name()), binary);
      for (const std::string& name : binary->needed()) needed_.insert(format_.library_key(name));
      if (!is_program(*binary)) continue;
      for (const std::string_view symbol : binary->symbol_names().exports) {
        if (!is_copied_from_runtime(symbol)) program_exports_.insert(symbol);
      }
    }
  }

  LoadPlan plan() {
    add_packages();
    for (const Binary* binary : binaries_) add_binary(*binary);
    add_entry_points();
    return std::move(plan_);
  }

 private:
  bool is_program(const Binary& binary) const {
    return format_.read_link_info(binary.bytes).is_program;
  }

  fs::path path_of(const std::string& member) const {
    return installed_path(wheel_.location(member), settings_.venv, settings_.site_packages);
  }

  void add_step(LoadKind kind, const std::string& name, const std::string& member,
                bool is_secondary) {
    plan_.steps.push_back({kind, name, member, path_of(member).string(), "", is_secondary});
  }

  // The outermost packages and Python modules. Under a namespace package they lie below the top.
  std::map<std::string, std::string> outermost_packages() const {
    std::map<std::string, std::string> members;
    for (const wheel::Member& member : wheel_.members()) {
      const std::string name = linkage::import_name(wheel_, member.name);
      const bool is_package = linkage::base_name(member.name).starts_with("__init__.");
      const bool is_top_module = member.name.ends_with(".py") && !contains(name, ".");
      if (name.empty() || (!is_package && !is_top_module)) continue;
      if (!has(not_packages, name.substr(0, name.find('.')))) members.emplace(name, member.name);
    }
    std::map<std::string, std::string> outermost;
    for (const auto& [name, member] : members) {
      // In this order, a package comes right before all that is within it.
      if (outermost.empty() || !is_within(name, outermost.rbegin()->first))
        outermost.emplace(name, member);
    }
    return outermost;
  }

  bool holds_binary(const std::string& package) const {
    const std::string folder = replace_all(package, ".", "/") + "/";
    return std::ranges::any_of(binaries_, [&](const Binary* binary) {
      return wheel_.location(binary->member).path.starts_with(folder);
    });
  }

  void add_packages() {
    const auto packages = outermost_packages();
    const std::string project = wheel::normalize_name(wheel_.name().distribution);
    for (const auto& [name, member] : packages) {
      const bool is_main =
          packages.size() == 1 || wheel::normalize_name(name) == project || holds_binary(name);
      add_step(LoadKind::package, name, member, !is_main);
    }
  }

  bool is_left_out(const std::string& library) const {
    using linkage::Trait;
    const auto policy = linkage::find_policy(settings_.target.tag());
    return format_.name_matches(settings_.left_out, library) ||
           (policy && policy->allows_library(library)) ||
           std::ranges::any_of(
               std::array{Trait::system, Trait::driver, Trait::python},
               [&](Trait trait) { return format_.trait(library, trait).has_value(); });
  }

  Strings left_out_by(const Binary& start) const {
    std::set<std::string> seen;
    std::vector<const Binary*> due{&start};
    Strings names;
    while (!due.empty()) {
      const Strings needed = due.back()->needed();
      due.pop_back();
      for (const std::string& name : needed) {
        const std::string key = format_.library_key(name);
        if (!seen.insert(key).second) continue;
        if (by_name_.contains(key)) {
          due.push_back(by_name_.at(key));
        } else if (is_left_out(name)) {
          names.push_back(name);
        }
      }
    }
    return names;
  }

  // A file that is named as a module may as well be a library, unless it has a module's code.
  void check_entry(const Binary& binary, const linkage::SymbolNames& symbols,
                   const std::string& name) {
    const std::string file = binary.file_name();
    if (file.starts_with("lib") && std::ranges::count(file, '.') == 1) return;
    const std::string wanted = "PyInit_" + name.substr(name.rfind('.') + 1);
    const Strings entries = linkage::module_entries(symbols);
    const bool makes_module = std::ranges::any_of(symbols.imports, [](std::string_view symbol) {
      return symbol == "PyModule_Create2" || symbol == "PyModuleDef_Init";
    });
    scan::FindingCollector findings(plan_.findings, binary.member);
    if (!entries.empty()) {
      findings.add("FE6004", fmt::format("{} cannot be imported: it exports PyInit_{}, and not {}",
                                         name, entries.front(), wanted));
    } else if (makes_module) {
      findings.add(
          "FE6004",
          fmt::format("{} cannot be imported: it makes a module, but exports no {}", name, wanted));
    }
  }

  void add_binary(const Binary& binary) {
    const std::string& member = binary.member;
    // Headers go elsewhere, and a runner may leave out what its system has no place for.
    if (wheel_.location(member).scheme == wheel::Scheme::headers) return;
    if (settings_.is_installed && !fs::exists(path_of(member))) return;
    plan_.left_out[path_of(member).string()] = left_out_by(binary);
    if (is_program(binary)) {
      if (!binary.needed().empty()) add_step(LoadKind::program, member, member, is_sample(member));
      return;
    }
    const linkage::SymbolNames symbols = binary.symbol_names();
    const std::string name = linkage::import_name(wheel_, member);
    if (!name.empty() && linkage::defines_module(symbols, name)) {
      add_step(LoadKind::module, name, member, false);
      return;
    }
    if (needed_.contains(format_.library_key(binary.file_name()))) return;
    if (!name.empty()) check_entry(binary, symbols, name);
    // A plug-in of one of the wheel's programs can only be loaded by that program.
    const bool needs_program = std::ranges::any_of(symbols.imports, [&](std::string_view symbol) {
      return program_exports_.contains(symbol);
    });
    if (!needs_program) add_step(LoadKind::library, member, member, is_sample(member));
  }

  void add_entry_points() {
    // Few projects mark the scripts that need an extra, so any of their scripts may.
    const bool has_extras = wheel_.metadata().get("Provides-Extra").has_value();
    for (const wheel::EntryPoint& entry : wheel::entry_points(wheel_)) {
      const bool is_script = entry.is_script();
      plan_.steps.push_back({.kind = is_script ? LoadKind::script : LoadKind::plug_in,
                             .name = is_script ? entry.name : entry.group + " " + entry.name,
                             .member = wheel::entry_points_member(wheel_),
                             .target = entry.target,
                             .is_secondary = has_extras || !is_script});
    }
  }

  const wheel::Wheel& wheel_;
  const LoadSettings& settings_;
  const linkage::Format& format_;
  std::unique_ptr<linkage::WheelLinkage> linkage_;
  std::vector<const Binary*> binaries_;
  std::map<std::string, const Binary*> by_name_;
  std::set<std::string> needed_;
  std::set<std::string_view> program_exports_;
  LoadPlan plan_;
};

}  // namespace

LoadPlan plan_loading(const wheel::Wheel& wheel, const LoadSettings& settings) {
  return Planner(wheel, settings).plan();
}

}  // namespace felloe::jobs

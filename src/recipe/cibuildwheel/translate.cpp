#include "recipe/cibuildwheel/translate.hpp"

#include <algorithm>

#include "recipe/choose.hpp"
#include "recipe/cibuildwheel/build_translation.hpp"
#include "recipe/shared_settings.hpp"
#include "recipe/toolchain_table.hpp"
#include "recipe/values.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

struct Wanted {
  Identifier identifier;
  std::string platform;  // where the command line names it
};

const System& selected_system(const Options& options) {
  const std::string name = options.variable("PLATFORM");
  if (name.empty() || name == "auto") return system_of(rules_of_this_host().os);
  Strings names;
  for (const Os os : all_values<Os>()) {
    if (system_of(os).name == name) return system_of(os);
    names.push_back(system_of(os).name);
  }
  Node{.origin = "CIBW_PLATFORM"}.refuse(fmt::format("felloe does not build for {}", name),
                                         "the choices are " + join(names, ", "));
}

template <typename Value>
std::vector<Value> parsed_values(const Strings& texts, const char* flag,
                                 Value (*parse)(std::string_view)) {
  std::vector<Value> values;
  for (const std::string& text : split_lists(texts)) {
    try {
      const Value value = parse(text);
      if (std::ranges::count(values, value) == 0) values.push_back(value);
    } catch (const Error& error) {
      Node{.origin = flag}.refuse(error.what(), error.hint());
    }
  }
  return values;
}

class Translator {
 public:
  explicit Translator(const Request& request)
      : request_(request),
        kind_(request.kind ? rules_of_kind(*request.kind) : KindRules{.installs_tools = true}),
        options_(request.table, request.variables) {
    const System& system = selected_system(options_);
    for (const Identifier& identifier : offered(system, selected_architectures(options_, system))) {
      if (!is_selected(options_, identifier)) continue;
      result_.identifiers.push_back(identifier.text());
      wanted_.push_back({identifier});
    }
    replace_platforms();
    replace_pythons();
  }

  Translation translation() && {
    for (const Wanted& wanted : wanted_) add(wanted);
    for (const auto& [reason, names] : left_out_) {
      const bool few = names.size() <= 3;
      result_.notes.push_back(
          {fmt::format("left out: {}{}",
                       join({names.begin(), few ? names.end() : names.begin() + 2}, ", "),
                       few ? "" : fmt::format(" and {} more", names.size() - 2)),
           reason});
    }
    if (cells_.empty()) {
      throw Error(wanted_.empty()
                      ? "cibuildwheel's settings select no build"
                      : "felloe can make none of the builds that cibuildwheel's settings select",
                  wanted_.empty() ? "look at build, skip, archs and requires-python"
                                  : left_out_.begin()->first,
                  ExitCode::usage);
    }
    extend(ignored_options_, options_.unread_variables());
    if (!ignored_options_.empty())
      result_.notes.push_back({"of no effect in felloe: " + join(ignored_options_, ", ")});
    result_.recipe = recipe_from_cells(cells_, "cibuildwheel's settings");
    return std::move(result_);
  }

 private:
  std::vector<Identifier> offered(const System& system,
                                  const std::vector<Architecture>& architectures) const {
    const std::string required = options_.variable("PROJECT_REQUIRES_PYTHON");
    return offered_identifiers(options_, system, architectures,
                               required.empty() ? request_.requires_python : required);
  }

  // Applies --platform. Where `build` and `skip` select nothing on a platform, it gets every
  // Python.
  void replace_platforms() {
    if (request_.platforms.empty()) return;
    wanted_.clear();
    for (const Platform& platform :
         parsed_values(request_.platforms, "--platform", parse_platform)) {
      const Family family = family_of(platform.target);
      auto all = offered(system_of(family), {{platform.target.arch, platform.target.is_universal}});
      std::erase_if(all, [&](const Identifier& each) { return each.family != family; });
      auto selected = all;
      std::erase_if(selected, [&](const Identifier& each) { return !is_selected(options_, each); });
      if (selected.empty()) selected = all;
      for (const Identifier& identifier : selected) wanted_.push_back({identifier, platform.label});
    }
  }

  // Applies --python. A Python that `build` and `skip` do not select gets every platform.
  void replace_pythons() {
    if (request_.pythons.empty()) return;
    const std::vector<Wanted> all = std::exchange(wanted_, {});
    for (const Interpreter& python : parsed_values(request_.pythons, "--python", parse_python)) {
      const bool selected = std::ranges::any_of(
          all, [&](const Wanted& each) { return each.identifier.python == python.label(); });
      for (Wanted each : all) {
        if (selected && each.identifier.python != python.label()) continue;
        each.identifier.python = python.label();
        if (std::ranges::none_of(wanted_, [&](const Wanted& known) {
              return known.identifier == each.identifier && known.platform == each.platform;
            }))
          wanted_.push_back(each);
      }
    }
  }

  // Why felloe cannot make the build; empty where it can.
  std::string obstacle(const BuildTranslation& build, const Interpreter& python) const {
    switch (build.identifier.family) {
      case Family::manylinux:
      case Family::musllinux:
        return linux_obstacle(build);
      case Family::win:
        return windows_obstacle(build.identifier, python);
      case Family::macosx:
        return language_obstacle(build);
    }
    return "";
  }

  std::string linux_obstacle(const BuildTranslation& build) const {
    const Target target = parse_platform(build.platform).target;
    // cibuildwheel makes musllinux wheels unasked; felloe starts no container for them unasked.
    if (build.in_container && target.libc == Libc::musl && !asks_for_musl())
      return "this image for musl needs a container: give --platform, or --set "
             "environment.kind=container";
    if (build.in_container || !kind_.installs_tools) {
      if (target.arch == host_arch() && (build.in_container || target.libc != Libc::musl))
        return "";
      return "only the conda environment cross-compiles: build these on a machine of their "
             "architecture";
    }
    if (find_zig_target(target) != nullptr) return language_obstacle(build);
    const auto glibc = target.oldest_glibc();
    if (glibc && !conda_gcc_versions(target.arch, *glibc).empty()) return "";
    return "the conda environment has no toolchain for these: give --set "
           "environment.kind=container, on a machine of their architecture";
  }

  bool asks_for_musl() const {
    return kind_.runs_in_container ||
           contains(options_.get("build", "linux").joined(" "), "musl") ||
           std::ranges::all_of(wanted_, [](const Wanted& each) {
             return each.identifier.family == Family::musllinux;
           });
  }

  std::string language_obstacle(const BuildTranslation& build) const {
    const TargetRules& rules = rules_of_target(parse_platform(build.platform).target);
    const char* lacking = request_.uses_rust && !rules.conda_has_rust ? "Rust" : "";
    if (request_.enables_fortran && !rules.conda_has_fortran) lacking = "Fortran";
    if (*lacking == '\0') return "";
    return fmt::format(
        "the conda environment has no {} for these: give --platform to try them without", lacking);
  }

  static std::string windows_obstacle(const Identifier& identifier, const Interpreter& python) {
    const bool is_native = identifier.system().os == rules_of_this_host().os;
    if (python.is_pypy() && !is_native) return "build PyPy's wheels for Windows on Windows";
    if (identifier.architecture.arch == (is_native ? host_arch() : Arch::x86_64)) return "";
    return "build these on Windows, with --platform and that architecture's compiler in "
           "environment.setup";
  }

  void add(const Wanted& wanted) {
    BuildTranslation build{options_, request_, wanted.identifier, wanted.platform,
                           kind_.runs_in_container};
    const std::optional<Interpreter> python = find_python(build.identifier.python);
    std::string reason = "felloe builds for CPython and PyPy alone";
    if (python) {
      translate_build(build);
      reason = wanted.platform.empty() ? obstacle(build, *python) : "";
    }
    if (!reason.empty()) {
      result_.left_out[build.identifier.text()] = reason;
      left_out_[reason].push_back(build.identifier.text());
      return;
    }
    cells_.push_back({python->name(), build.platform, build.keys});
    for (const std::string& name : build.ignored_options) {
      if (!has(ignored_options_, name)) ignored_options_.push_back(name);
    }
    for (const Note& note : build.notes) {
      auto known = std::ranges::find(result_.notes, note.message, &Note::message);
      if (known == result_.notes.end()) known = result_.notes.insert(known, note);
      known->builds.push_back(build.identifier.python + "-" + build.platform);
    }
  }

  const Request& request_;
  KindRules kind_;
  Options options_;
  std::vector<Wanted> wanted_;
  std::vector<CellSettings> cells_;
  std::map<std::string, Strings> left_out_;  // by reason
  Strings ignored_options_;
  Translation result_;
};

}  // namespace

Translation translate(const Request& request) {
  return Translator(request).translation();
}

}  // namespace felloe::recipe::cibuildwheel

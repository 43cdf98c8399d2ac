#include "recipe/cibuildwheel/translate.hpp"

#include <algorithm>

#include "base/os.hpp"
#include "recipe/cibuildwheel/draft.hpp"
#include "recipe/feasible.hpp"
#include "recipe/fold.hpp"
#include "recipe/values.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

struct Wanted {
  Identifier identifier;
  std::string platform;  // where the command line names it
};

std::string own_system(const Options& options) {
  const std::string name = options.variable("PLATFORM");
  if (name.empty() || name == "auto") return on_windows ? "windows" : "linux";
  if (!has({"linux", "windows"}, name))
    Node{.origin = "CIBW_PLATFORM"}.refuse(fmt::format("felloe does not build for {}", name),
                                           "it builds for linux and windows");
  return name;
}

std::string python_of(const Identifier& identifier) {
  for (const std::string& python : supported_pythons()) {
    if (python_tag(python) == identifier.python) return python;
  }
  return "";
}

Strings parsed_values(const Strings& texts, const char* flag,
                      std::string (*parse)(std::string_view)) {
  Strings values;
  for (const std::string& text : split_lists(texts)) {
    try {
      if (!has(values, parse(text))) values.push_back(parse(text));
    } catch (const Error& error) {
      Node{.origin = flag}.refuse(error.what(), error.hint());
    }
  }
  return values;
}

class Translator {
 public:
  explicit Translator(const Request& request)
      : request_(request), options_(request.table, request.variables) {
    const std::string system = own_system(options_);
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
    extend(idle_, options_.unread_variables());
    if (!idle_.empty()) result_.notes.push_back({"of no effect in felloe: " + join(idle_, ", ")});
    result_.recipe = fold(cells_, "cibuildwheel's settings");
    return std::move(result_);
  }

 private:
  std::vector<Identifier> offered(const std::string& system, const Strings& architectures) const {
    const std::string required = options_.variable("PROJECT_REQUIRES_PYTHON");
    return offered_identifiers(options_, system, architectures,
                               required.empty() ? request_.requires_python : required);
  }

  // A platform that `build` and `skip` leave nothing of is built for every Python.
  void replace_platforms() {
    if (request_.platforms.empty()) return;
    wanted_.clear();
    for (const std::string& name :
         parsed_values(request_.platforms, "--platform",
                       [](std::string_view text) { return parse_platform(text).spelled; })) {
      const std::string family = name.starts_with("win")    ? "win"
                                 : name.starts_with("musl") ? "musllinux"
                                                            : "manylinux";
      auto all =
          offered(Identifier{.family = family}.system(), {parse_platform(name).architecture});
      std::erase_if(all, [&](const Identifier& each) { return each.family != family; });
      auto selected = all;
      std::erase_if(selected, [&](const Identifier& each) { return !is_selected(options_, each); });
      for (const Identifier& identifier : selected.empty() ? all : selected)
        wanted_.push_back({identifier, name});
    }
  }

  // A Python that they leave nothing of is built for every platform.
  void replace_pythons() {
    if (request_.pythons.empty()) return;
    const std::vector<Wanted> all = std::exchange(wanted_, {});
    for (const std::string& python : parsed_values(request_.pythons, "--python", parse_python)) {
      const bool selected = std::ranges::any_of(
          all, [&](const Wanted& each) { return each.identifier.python == python_tag(python); });
      for (Wanted each : all) {
        if (selected && each.identifier.python != python_tag(python)) continue;
        each.identifier.python = python_tag(python);
        if (std::ranges::none_of(wanted_, [&](const Wanted& known) {
              return known.identifier == each.identifier && known.platform == each.platform;
            }))
          wanted_.push_back(each);
      }
    }
  }

  // cibuildwheel makes musllinux wheels unasked; felloe starts no container unasked.
  bool asks_for_musl() const {
    return request_.kind == "container" || !request_.platforms.empty() ||
           contains(options_.get("build", "linux").joined(" "), "musl") ||
           std::ranges::all_of(
               wanted_, [](const Wanted& each) { return each.identifier.family == "musllinux"; });
  }

  // Why felloe cannot make it; empty where it can.
  std::string obstacle(const Draft& draft) const {
    const std::string& architecture = draft.identifier.architecture;
    if (draft.identifier.family == "win" && !on_windows && request_.fortran)
      return "Fortran is not cross-compiled: build these on Windows";
    if (draft.identifier.family == "win")
      return architecture == (on_windows ? host_architecture() : "x86_64")
                 ? ""
                 : "build these on Windows, with --platform and that architecture's compiler in "
                   "environment.setup";
    if (draft.identifier.family == "musllinux" && !asks_for_musl())
      return "musllinux needs a container: give --platform musllinux_1_2, or --set "
             "environment.kind=container";
    if (draft.contained || request_.kind != "conda")
      return architecture == host_architecture() ? ""
                                                 : "only the conda environment cross-compiles: "
                                                   "build these on a machine of their architecture";
    return offered_compilers(architecture, parse_platform(draft.platform).glibc).empty()
               ? "the conda environment has no toolchain for these: give --set "
                 "environment.kind=container, on a machine of their architecture"
               : "";
  }

  void add(const Wanted& wanted) {
    Draft draft{options_, request_, wanted.identifier, wanted.platform,
                request_.kind == "container"};
    const std::string python = python_of(draft.identifier);
    std::string reason = "felloe builds for CPython " + join(supported_pythons(), ", ");
    if (!python.empty()) {
      translate_build(draft);
      reason = wanted.platform.empty() ? obstacle(draft) : "";
    }
    if (!reason.empty()) {
      result_.left_out[draft.identifier.text()] = reason;
      return left_out_[reason].push_back(draft.identifier.text());
    }
    cells_.push_back({python, draft.platform, draft.keys});
    for (const std::string& name : draft.idle) {
      if (!has(idle_, name)) idle_.push_back(name);
    }
    for (const Note& note : draft.notes) {
      auto known = std::ranges::find(result_.notes, note.message, &Note::message);
      if (known == result_.notes.end()) known = result_.notes.insert(known, note);
      known->builds.push_back(draft.identifier.python + "-" + draft.platform);
    }
  }

  const Request& request_;
  Options options_;
  std::vector<Wanted> wanted_;
  std::vector<CellSettings> cells_;
  std::map<std::string, Strings> left_out_;  // by reason
  Strings idle_;
  Translation result_;
};

}  // namespace

Translation translate(const Request& request) {
  return Translator(request).translation();
}

}  // namespace felloe::recipe::cibuildwheel

#include "jobs/requirements.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "base/error.hpp"
#include "base/log.hpp"
#include "jobs/options.hpp"
#include "recipe/project_facts.hpp"
#include "tools/network.hpp"
#include "wheel/requirement.hpp"

namespace felloe::jobs {

namespace {

using tools::CacheTrust;
using tools::RequirementLine;

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const char* digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

std::string name_of_pin(const std::string& pin) {
  return wheel::normalize_name(pin.substr(0, pin.find("==")));
}

// One for each installed package; nothing for a package from an index.
std::vector<std::optional<Origin>> installed_origins(const fs::path& site) {
  std::vector<std::optional<Origin>> origins;
  for (const fs::directory_entry& entry : fs::directory_iterator(site)) {
    if (entry.path().extension() != ".dist-info") continue;
    const fs::path file = entry.path() / "direct_url.json";
    if (!fs::exists(file)) {
      origins.emplace_back();
      continue;
    }
    const Json direct = read_json(file);
    Origin origin = Origin::of_url(direct.at("url").text());
    if (const Json* checkout = direct.find("vcs_info")) {
      const std::string commit = checkout->value("commit_id", "");
      const std::string asked = checkout->value("requested_revision", "");
      origin = {.url = origin.url, .is_fixed = asked.size() >= 7 && commit.starts_with(asked)};
    } else if (entry.path().filename().string().starts_with("pip-") && origin.path &&
               origin.path->extension() == ".whl") {
      continue;  // the interpreter's own pip
    }
    origins.emplace_back(origin);
  }
  return origins;
}

bool has_local_packages(const fs::path& site, const fs::path& stand_ins) {
  return std::ranges::any_of(installed_origins(site), [&](const std::optional<Origin>& origin) {
    return origin && origin->path && !fs::exists(stand_ins / origin->path->filename());
  });
}

bool asks_for_another_version(const std::vector<RequirementLine>& lines, const std::string& name,
                              const std::string& version) {
  return std::ranges::any_of(lines, [&](const RequirementLine& line) {
    // A path with no name in front of it is taken for a wheel's, whose file name has one.
    const std::string file = fs::path(line.location).filename().string();
    const std::string named = line.name.empty() ? file.substr(0, file.find('-')) : line.name;
    if (wheel::normalize_name(named) != name) return false;
    if (!line.location.empty()) return true;
    const auto requirement =
        wheel::Requirement::try_parse(line.text.substr(0, line.text.find(" --")));
    return requirement && !requirement->allows(version);
  });
}

bool has_requirements(const wheel::Wheel& wheel) {
  return wheel.metadata().get("Requires-Dist").has_value();
}

// A wheel with the metadata of `wheel` and none of its files, which costs nothing to install.
fs::path write_metadata_wheel(const wheel::Wheel& wheel, const fs::path& folder) {
  wheel::Wheel copy = wheel::Wheel::open_lazily(wheel.path());
  for (const wheel::Member& member : copy.members()) {
    if (!has({wheel.dist_info() + "/METADATA", wheel.dist_info() + "/WHEEL"}, member.name))
      copy.remove(member.name);
  }
  return copy.write(folder);
}

}  // namespace

bool names_only_a_package(const std::string& line) {
  const auto requirement = wheel::Requirement::try_parse(line);
  return requirement && requirement->url.empty() &&
         !glob_match_any({"*.whl", "*.zip", "*.tar", "*.tar.*", "*.tgz"}, requirement->name);
}

bool may_name_project_files(const std::string& entry) {
  const auto requirement = wheel::Requirement::try_parse(entry);
  if (requirement && !requirement->url.empty()) return !contains(requirement->url, "://");
  return requirements_file(entry) || !names_only_a_package(entry);
}

Origin Origin::of_url(const std::string& url) {
  Origin origin{.url = url};
  const std::size_t fragment = url.find('#');
  if (url.starts_with("file://")) {
    const std::string path = percent_decoded(url.substr(0, fragment).substr(url.find('/', 7)));
    const bool has_drive = path.size() > 2 && path[2] == ':';
    origin.path = fs::path(path.substr(has_drive ? 1 : 0));
  }
  origin.is_fixed = fragment != std::string::npos && contains(url.substr(fragment), "sha256=");
  return origin;
}

Strings requirement_lines(const Strings& entries, const environment::Environment& environment,
                          const Resources& resources) {
  const auto expand = [&](const std::string& text) { return environment.expand(text); };
  return requirement_lines(entries, expand, [&](const std::string& file) {
    return tools::file_argument(find_named_file(file, resources).string());
  });
}

Strings requirement_lines(const Strings& entries,
                          const std::function<std::string(const std::string&)>& expand,
                          const std::function<std::string(const std::string&)>& find_file) {
  const auto find = [&](std::string_view name) {
    const std::string file(trim(name));
    return contains(file, "://") ? file : find_file(file);
  };
  // As on a command line, an option's value may be the next entry.
  const Strings take_values = split_words(
      "-r --requirement -c --constraint -e --editable -i --index-url --extra-index-url -f "
      "--find-links --trusted-host --no-binary --only-binary");
  Strings lines;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    std::string text = expand(entries[index]);
    if (has(take_values, text) && index + 1 < entries.size())
      text += " " + expand(entries[++index]);

    // The files are named from the project, and not from the file that these lines go into.
    if (glob_match_any({"-c *", "--constraint[ =]*"}, text)) {
      lines.push_back("-c " + find(text.substr(text.find_first_of(" =") + 1)));
    } else if (const auto file = requirements_file(text)) {
      lines.push_back("-r " + find(*file));
    } else {
      lines.push_back(text);
    }
  }
  return lines;
}

Strings named_requirements(const std::vector<RequirementLine>& lines) {
  Strings named;
  for (const RequirementLine& line : lines) {
    const std::string text = mask_secrets(line.text);
    if (!line.is_constraint && line.location.empty() && !contains(text, "/") && !has(named, text))
      named.push_back(text);
  }
  return named;
}

void Requirements::read(const Strings& lines) {
  // pip takes a moment to read a file, and most builds only name a few packages.
  const bool all_plain = std::ranges::all_of(lines, names_only_a_package);
  const auto answer =
      venv_.consult_pip(all_plain ? Strings{} : lines, resources_.workspace.project());
  lines_ = venv_.pip_answer().lines;
  if (all_plain || !answer) {
    for (const std::string& line : lines) {
      const auto requirement = wheel::Requirement::try_parse(line).value_or(wheel::Requirement{});
      lines_.push_back({.text = line,
                        .name = requirement.name,
                        .extras = requirement.extras,
                        .marker = requirement.marker,
                        .location = requirement.url});
    }
  }
  if (!answer && (!all_plain || !venv_.pip_answer().settings.constraints.empty()))
    observer_.cannot_be_reused("there is no pip to say which files its requirements come from");

  for (const std::string& file : venv_.pip_answer().files) {
    if (contains(file, "://")) {
      observer_.cannot_be_reused("it reads requirements from a URL, where they may have changed");
    } else {
      observer_.watch(file);
    }
  }
  resources_.journal.observed.insert({engine::Observation::Kind::constraints, "PIP_CONSTRAINT"});
}

Strings Requirements::with_constraints(Strings lines) const {
  for (const std::string& file : venv_.pip_answer().settings.constraints)
    lines.push_back("-c " + tools::file_argument(file));
  return lines;
}

bool Requirements::has_direct_lines() const {
  return std::ranges::any_of(lines_, [](const RequirementLine& line) {
    return !line.location.empty() || (!line.is_option && line.name.empty());
  });
}

bool Requirements::reaches_local_files() const {
  return has_direct_lines() ||
         std::ranges::any_of(venv_.pip_answer().local_sources, [](const std::string& source) {
           std::error_code absent;
           return !fs::is_empty(source, absent) && !absent;
         });
}

CacheTrust Requirements::cache_trust(CacheTrust usual) const {
  // A job that only fetches is there to fill the cache.
  const bool starts_afresh = resources_.attempt.afresh || resources_.attempt.retry;
  return starts_afresh && !resources_.placement.only_fetch ? CacheTrust::none : usual;
}

// The indexes and constraints that the recipe and its files add to the user's. They are the same
// on every machine, so a lock file can tell two variants apart by them.
std::string Requirements::own_settings() const {
  Strings parts;
  for (const RequirementLine& line : lines_) {
    if (line.is_constraint || line.names_source) parts.push_back(line.text);
  }
  const Variables users = tools::installer_variables();
  for (const auto& [name, value] : venv_.variables()) {
    const bool chooses =
        glob_match_any({"PIP_*INDEX*", "UV_*INDEX", "UV_*INDEX_URL", "UV_INDEX_STRATEGY",
                        "PIP_FIND_LINKS", "UV_FIND_LINKS", "PIP_CONSTRAINT"},
                       name);
    if (chooses && (!users.contains(name) || users.at(name) != value)) {
      parts.push_back(name + "=" + value);
      if (name == "PIP_CONSTRAINT")
        parts.push_back(tools::describe_constraints(venv_.pip_answer().constraint_lines));
    }
  }
  std::string text = mask_secrets(join(parts, "\n"));
  text = replace_all(text, resources_.workspace.source().string(), "{source}");
  text = replace_all(text, resources_.workspace.folder().string(), "{work}");
  return replace_all(text, resources_.placement.recipe_folder.string(), "{recipe}");
}

// The files of local indexes and find-links folders that may hold the pinned packages.
std::vector<fs::path> Requirements::local_files_of(const Strings& pins) const {
  std::vector<fs::path> files;
  for (const std::string& source : venv_.pip_answer().local_sources) {
    if (fs::is_regular_file(source)) files.emplace_back(source);
    if (!fs::is_directory(source)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
      const std::string name = wheel::normalize_name(entry.path().filename().string());
      for (const std::string& pin : pins) {
        const std::string release = replace_all(split_words(pin).at(0), "==", "-");
        if (name == name_of_pin(pin) || name.starts_with(wheel::normalize_name(release) + "-"))
          files.push_back(entry.path());
      }
    }
  }
  return files;
}

void Requirements::install_pinned(const std::string& target, const Strings& lines) {
  read(lines);
  tools::Installation installation{
      .lines = with_constraints(lines),
      .trust = cache_trust(has_direct_lines() ? CacheTrust::revalidate : CacheTrust::first),
      .renews_all = !has_installed_ && reaches_local_files()};
  const Strings named = named_requirements(lines_);
  const tools::PythonRequest request{target, named, own_settings()};
  const auto solve = [&] { return venv_.solve(installation.lines); };
  const auto use_pins = [&](const Strings& pins) {
    installation.pins = pins;
    // A path or a URL takes the place of the index's package of that name.
    std::erase_if(installation.pins, [&](const std::string& pin) {
      return std::ranges::any_of(lines_, [&](const RequirementLine& line) {
        return !line.location.empty() && wheel::normalize_name(line.name) == name_of_pin(pin);
      });
    });
    installation.renewed.clear();
    for (const std::string& pin : installation.pins) {
      if (!has(installed_pins_, pin) && !local_files_of({pin}).empty())
        installation.renewed.push_back(name_of_pin(pin));
    }
  };
  tools::Pins& pins = resources_.provisioner.pins();
  if (!named.empty()) use_pins(pins.get_python(request, solve));

  std::string output;
  Exit exit = venv_.try_install(installation, output);
  // A local package may have changed under the remembered choice.
  const bool is_local = has_direct_lines() || !installation.renewed.empty();
  if (!exit.ok() && is_local && !named.empty() && !pins.is_locked(request)) {
    const Strings before = installation.pins;
    use_pins(pins.choose_again(request, solve));
    if (installation.pins != before) exit = venv_.try_install(installation, output);
  }
  if (!exit.ok() && pins.is_locked(request)) {
    log_line(trim(output));
    throw Error("cannot install the locked versions of " + join(named, ", "),
                resources_.provisioner.offline()
                    ? "build once without --offline"
                    : "if they no longer suit the index or the constraints, `felloe lock "
                      "--refresh` chooses again");
  }
  if (!exit.ok()) venv_.throw_failure("installing Python packages", exit, output);
  log_line(trim(output));

  has_installed_ = true;
  installed_pins_ = installation.pins;
  for (const fs::path& file : local_files_of(installation.pins)) observer_.watch(file);
  observe_installed(venv_.site_packages(), !has_direct_lines());
}

bool Requirements::is_own_project(const RequirementLine& line, const wheel::Wheel& wheel) const {
  if (wheel::normalize_name(line.name) == wheel::normalize_name(wheel.name().distribution))
    return true;
  if (line.location.empty()) return false;
  const Workspace& workspace = resources_.workspace;
  std::vector<fs::path> copies{workspace.project()};
  if (const auto& source = resources_.placement.source; source && !source->root.empty())
    copies.push_back(source->root / workspace.project().lexically_relative(workspace.source()));
  return std::ranges::any_of(copies, [&](const fs::path& copy) {
    std::error_code absent;
    return fs::equivalent(copy, fs::path(line.location), absent);
  });
}

void Requirements::install_for_test(const Strings& lines, const std::vector<wheel::Wheel>& wheels,
                                    const Strings& extras, const Variables& linked,
                                    const Strings& options,
                                    const std::function<tools::Venv()>& compiling) {
  read(lines);
  const wheel::Wheel& wheel = wheels.front();
  // Starting the installer for nothing would be a tenth of a small project's build.
  if (lines.empty() && lines_.empty() && std::ranges::none_of(wheels, has_requirements)) return;
  const fs::path stand_ins = resources_.workspace.folder() / "metadata";
  const fs::path stand_in = write_metadata_wheel(wheel, stand_ins);
  const auto own_line = [&](const Strings& wanted_extras, const std::string& marker) {
    return fmt::format("{}[{}] @ {}{}", wheel.name().distribution, join(wanted_extras, ","),
                       tools::file_url(stand_in), marker.empty() ? "" : " ; " + marker);
  };
  const auto is_own = [&](const RequirementLine& line) { return is_own_project(line, wheel); };

  tools::Installation installation{.lines = with_constraints(lines),
                                   .options = options,
                                   .trust = cache_trust(CacheTrust::revalidate)};
  // uv would build the project again, or fetch another version of it. So where the files name it,
  // uv gets the lines that pip found in them, with the wheel in its place.
  std::vector<RequirementLine> all = lines_;
  for (const RequirementLine& line : venv_.pip_answer().constraint_lines) all.push_back(line);
  for (const auto& [name, version] : linked) {
    if (!asks_for_another_version(all, name, version))
      installation.pins.push_back(fmt::format("{}=={}", name, version));
  }
  Strings others;
  Strings constraints;
  for (const RequirementLine& line : all) {
    if (line.is_constraint) {
      if (!is_own(line)) constraints.push_back(line.text);
    } else if (is_own(line)) {
      others.push_back(own_line(line.extras, line.marker));
    } else if (!line.names_source) {
      others.push_back(line.text);  // the indexes and find-links are in variables already
    }
  }
  const tools::RequirementFile constraint_file(venv_.folder(), constraints);
  if (std::ranges::any_of(all, is_own)) {
    installation.lines = others;
    installation.lines.push_back("-c " + tools::file_argument(constraint_file.path()));
    std::erase_if(lines_, is_own);
  }
  installation.lines.push_back(own_line(extras, ""));
  for (const wheel::Wheel& other : std::span(wheels).subspan(1))
    installation.lines.push_back(tools::file_url(write_metadata_wheel(other, stand_ins)));
  installation.renews_all = reaches_local_files();

  const auto install = [&] {
    // A release with a wheel for the runtime is better than a newer one that must be compiled.
    tools::Installation wheels_only = installation;
    extend(wheels_only.options, {"--only-binary", ":all:"});
    std::string output;
    if (venv_.try_install(wheels_only, output).ok()) {
      log_line(trim(output));
    } else {
      compiling().install(installation);
    }
  };
  install();
  // A package's own metadata may require a path, which shows only now.
  if (!installation.renews_all && has_local_packages(venv_.site_packages(), stand_ins)) {
    installation.renews_all = true;
    install();
  }
  observe_installed(venv_.site_packages(), false);
}

void Requirements::install_for_repair(const Strings& lines, const Variables& versions,
                                      const Strings& options, const fs::path& site) {
  read(lines);
  tools::Installation installation{.lines = with_constraints(lines),
                                   .options = options,
                                   .trust = cache_trust(CacheTrust::revalidate),
                                   .renews_all = reaches_local_files()};
  tools::Installation whole = installation;
  extend(whole.options, {"--only-binary", ":all:"});
  for (const auto& [name, version] : versions)
    whole.pins.push_back(fmt::format("{}=={}", name, version));
  std::string output;
  const bool is_whole = venv_.try_install(whole, output).ok();
  log_line(trim(output));
  if (!is_whole) {
    installation.options.emplace_back("--no-deps");
    venv_.install(installation);
    resources_.journal.warnings.push_back(
        fmt::format("what {} requires could not be installed as the build had it, so none of that "
                    "supplies a library; the log says why",
                    join(named_requirements(lines_), ", ")));
  }
  observe_installed(site, false);
}

void Requirements::observe_installed(const fs::path& site, bool is_pinned) {
  bool uses_indexes = false;
  for (const std::optional<Origin>& origin : installed_origins(site)) {
    if (origin) observe(*origin);
    // A folder or an sdist is built with whatever the indexes have.
    if (!origin || (origin->path && origin->path->extension() != ".whl")) uses_indexes = true;
  }
  if (is_pinned || !uses_indexes) return;
  resources_.journal.observed.insert({engine::Observation::Kind::indexes, "the package indexes"});
  for (const std::string& source : venv_.pip_answer().local_sources) observer_.watch(source);
}

void Requirements::observe(const Origin& origin) {
  if (!observed_urls_.insert(origin.url).second) return;
  if (!origin.path) {
    const bool has_hash = std::ranges::any_of(lines_, [&](const RequirementLine& line) {
      return line.location.starts_with(origin.url) &&
             (Origin::of_url(line.location).is_fixed || line.has_hashes);
    });
    if (!origin.is_fixed && !has_hash)
      observer_.cannot_be_reused(
          "it installs from a URL with no hash or commit, which may have changed");
    return;
  }
  // A watched path is written into the job's result.
  if (mask_secrets(origin.path->string()) != origin.path->string()) {
    observer_.cannot_be_reused("the path of one of its requirements holds a secret");
    return;
  }
  observer_.watch(*origin.path);

  // What a folder is built with is installed elsewhere, and leaves no trace here.
  if (!fs::is_directory(*origin.path)) return;
  for (const std::string& text : recipe::read_build_system(*origin.path).required) {
    const auto requirement = wheel::Requirement::try_parse(text);
    if (requirement && !requirement->url.empty()) observe(Origin::of_url(requirement->url));
  }
}

}  // namespace felloe::jobs

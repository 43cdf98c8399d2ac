#include "jobs/test_bundle.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/named_secrets.hpp"
#include "environment/environment.hpp"
#include "jobs/built_against.hpp"
#include "jobs/load_findings.hpp"
#include "jobs/requirements.hpp"
#include "jobs/resources.hpp"
#include "jobs/test_folder.hpp"
#include "jobs/wheel_test.hpp"
#include "recipe/placeholders.hpp"
#include "store/tree.hpp"
#include "zip/inflate.hpp"
#include "zip/writer.hpp"

namespace felloe::jobs {
namespace {

// Its paths start with {venv} or {site}, which the bundle's program fills in.
LoadPlan portable_load_plan(const wheel::Wheel& wheel, const TestJob::Spec& spec,
                            const FinishJob::Output& finished) {
  LoadSettings settings = load_settings(spec, finished, "{venv}", "{site}");
  settings.is_installed = false;
  LoadPlan plan = plan_loading(wheel, settings);
  plan.timeout = spec.loading.timeout;
  return plan;
}

// The folder holds links to the unpacked sources, so links are followed.
void collect_files(const fs::path& folder, std::set<fs::path>& files) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) collect_files(entry.path(), files);
    if (entry.is_regular_file()) files.insert(entry.path());
  }
}

void write_archive(const fs::path& folder, const fs::path& file) {
  constexpr zip::DosTime first_of_1980 = 0x00210000;
  std::set<fs::path> files;
  collect_files(folder, files);
  zip::Writer writer(file);
  for (const fs::path& path : files) {
    const MappedFile content(path);
    const ByteView bytes = content.view();
    const bool runs = store::file_kind(path) == store::TreeEntry::Kind::program;
    writer.begin({.name = path.lexically_relative(folder).generic_string(),
                  .time = first_of_1980,
                  .mode = runs ? 0755U : 0644U,
                  .crc = zip::update_crc(0, bytes),
                  .size = bytes.size(),
                  .compressed_size = bytes.size()});
    writer.append(bytes);
  }
  writer.commit();
}

// The workspace's folder is laid out as the bundle, and then packed.
class BundleWriter {
 public:
  BundleWriter(const TestJob::Spec& spec, const FinishJob::Output& finished,
               const Resources& resources)
      : spec_(spec),
        finished_(finished),
        resources_(resources),
        folder_(resources.workspace.folder()),
        wheels_(open_wheels(finished, resources.workspace)),
        versions_(version_placeholders(spec.test, finished.built_against)),
        folders_{
            {"project", resources.workspace.project().lexically_relative(folder_).generic_string()},
            {"source", "source"},
            {"recipe", "recipe"},
            {"scratch", "loading"},
            {"extras", "extras"},
            {"wheel", "wheel/" + finished.wheel.name}} {}

  fs::path write(const fs::path& destination) const {
    const Workspace& workspace = resources_.workspace;
    check_out_source(spec_.setup.source, resources_);
    remove_tree(workspace.source() / ".git");
    check_out_extras(finished_, workspace);
    workspace.check_out(resources_.placement.recipe_tree, "recipe");
    const auto expand_here = [&](const std::string& text) {
      return recipe::fill_outside(text, resources_.placement.recipe_folder);
    };
    fs::create_directories(folder_ / "test");
    fill_test_folder(folder_ / "test", spec_.test, wheels_.front(), expand_here, resources_);
    for (const std::string name : {"describe_runtime.py", "load_check.py", "load_steps.py"})
      write_file(folder_ / "scripts" / name, embedded_file("python/" + name));
    write_file(folder_ / "__main__.py", embedded_file("python/run_bundle.py"));
    const Json whole = plan();
    if (hide_secrets_in(whole) != whole) {
      throw Error("the test's settings hold a secret, which a bundle must not carry",
                  "write {env:NAME} in its place, and set that variable on the other machine");
    }
    write_file(folder_ / "bundle.json", pretty_json(whole));
    const std::string stage = spec_.stage.empty() ? "" : "." + spec_.stage;
    fs::path file = destination / (spec_.setup.settings.build_id + stage + ".pyz");
    write_archive(folder_, file);
    return file;
  }

 private:
  static std::string variable_for(const std::string& placeholder) {
    return "FELLOE_BUNDLE_" + to_upper(placeholder);
  }

  // The other machine has each of the job's folders in a variable.
  std::string with_variables(const std::string& text) const {
    Variables values = versions_;
    for (const auto& [name, path] : folders_) values[name] = "{env:" + variable_for(name) + "}";
    values["jobs"] = "{env:" + variable_for("jobs") + "}";
    return recipe::fill(text, values, recipe::Syntax::plain);
  }

  Json commands(const Strings& texts) const {
    Json all = Json::array();
    for (const std::string& text : texts) {
      const std::string general = with_variables(text);
      all.push_back({{"posix", recipe::fill_last(general, {}, {}, recipe::Syntax::posix)},
                     {"cmd", recipe::fill_last(general, {}, {}, recipe::Syntax::cmd)}});
    }
    return all;
  }

  // The name of each variable comes to stand between two NULs.
  std::string plain_text(const std::string& text) const {
    const std::string general = with_variables(text);
    Variables marks;
    for (const std::string& name : recipe::placeholders_in(general)) {
      if (name.starts_with("env:"))
        marks[variable_name(name.substr(4))] = '\0' + name.substr(4) + '\0';
    }
    return recipe::fill_last(general, {}, marks, recipe::Syntax::plain);
  }

  // How the bundle's project folder reaches a file that the recipe names.
  std::string from_project(const std::string& name) const {
    const fs::path project = resources_.workspace.project();
    const fs::path file = fs::exists(project / name) ? project / name : folder_ / "recipe" / name;
    return shell_quote(file.lexically_relative(project).generic_string());
  }

  std::string setup_script() const {
    const std::string& setup = spec_.setup.settings.environment.setup;
    const auto file = setup.empty() ? std::nullopt
                                    : environment::setup_file(setup, resources_.workspace.project(),
                                                              folder_ / "recipe");
    if (file)
      return ". ./" +
             shell_quote(file->lexically_relative(resources_.workspace.project()).generic_string());
    return recipe::fill_last(with_variables(setup), {}, {}, recipe::Syntax::posix);
  }

  Strings requirements() const {
    const auto expand = [&](const std::string& text) {
      return plain_text(recipe::fill(text, {{"project", "."}}, recipe::Syntax::plain));
    };
    Strings lines = requirement_lines(spec_.test.required, expand,
                                      [&](const std::string& name) { return from_project(name); });
    for (const auto& [name, version] : finished_.linked_versions)
      lines.push_back(name + "==" + version);
    return lines;
  }

  void add_wheels(Json& plan) const {
    plan["wheels"] = plan["loading"] = Json::array();
    plan["installed"] = Json::object();
    for (const wheel::Wheel& wheel : wheels_) {
      plan["wheels"].push_back("wheel/" + wheel.path().filename().string());
      if (spec_.stage.empty())
        plan["loading"].push_back(portable_load_plan(wheel, spec_, finished_));
      for (const wheel::Member& member : wheel.members()) {
        const wheel::Location place = wheel.location(member.name);
        if (place.in_site_packages() && !glob_match_any(spec_.test.may_change, place.path))
          plan["installed"].items().emplace_back(place.path, wheel.digest(member.name).hex());
      }
    }
  }

  Json plan() const {
    const environment::Settings& settings = spec_.setup.settings;
    Variables variables{
        {"FELLOE", "1"}, {"FELLOE_BUILD_ID", settings.build_id}, {"PYTHONNOUSERSITE", "1"}};
    for (const auto& [axis, value] : settings.axes)
      variables["FELLOE_" + to_upper(replace_all(axis, "-", "_"))] = value;
    Variables folders;
    for (const auto& [name, path] : folders_) folders[variable_for(name)] = path;
    Variables env;
    for (const auto& [name, text] : spec_.test.env) env[name] = plain_text(text);
    Json plan{{"subject", bundle_subject(spec_, finished_)},
              {"python", python_of(settings)},
              {"platform", settings.target},
              {"machines", settings.target.architectures()},
              {"libc", settings.target.libc},
              {"needs_gpu", spec_.test.needs_gpu()},
              {"variables", variables},
              {"folders", folders},
              {"setup", setup_script()},
              {"requires", requirements()},
              {"extras", spec_.test.extras},
              {"env", env},
              {"key", spec_.stage.empty() ? "test." : "test.stages." + spec_.stage + "."},
              {"before", commands(spec_.test.before)},
              {"command", commands(spec_.test.command)}};
    add_wheels(plan);
    return plan;
  }

  const TestJob::Spec& spec_;
  const FinishJob::Output& finished_;
  const Resources& resources_;
  fs::path folder_;
  std::vector<wheel::Wheel> wheels_;
  Variables versions_;
  Variables folders_;  // by placeholder, from the top of the bundle
};

}  // namespace

BundleResult read_bundle_result(const fs::path& file) {
  const Json json = read_json(file);
  auto result = within(file.string(), [&] { return json.get<BundleResult>(); });
  if (result.format > BundleResult::newest_format)
    throw Error(fmt::format("{} is from the bundle of a newer felloe", file), "upgrade felloe");
  const bool is_whole = json.contains("failure") && (result.runtime || !result.failure.empty());
  if (result.format == 0 || result.test.empty() || !is_whole)
    fail("{} is not the result of a test bundle", file);
  return result;
}

BundleSubject bundle_subject(const TestJob::Spec& spec, const FinishJob::Output& finished) {
  TestJob::Spec portable = spec;
  portable.machine = {};
  Sha256 hash;
  hash.field(compact_json(hide_secrets_in(portable))).field(finished.wheel.sha256);
  for (const FurtherFile& further : finished.further) hash.field(further.file.sha256);
  return {spec.setup.settings.build_id, spec.stage, finished.wheel.sha256, hash.finish().hex()};
}

StoredFile write_test_bundle(const TestJob::Spec& spec, const FinishJob::Output& finished,
                             const Resources& resources) {
  Workspace inner(
      {.parent = resources.workspace.folder(), .project = spec.setup.source.project, .keep = true});
  const Resources own{resources.placement, resources.attempt, inner, resources.provisioner,
                      resources.journal};
  return StoredFile::of(BundleWriter(spec, finished, own).write(resources.workspace.folder()));
}

scan::Findings findings_of(const BundleResult& result, const TestJob::Spec& spec,
                           const FinishJob::Output& finished, const Resources& resources) {
  scan::Findings findings;
  if (!spec.stage.empty()) return findings;
  const std::vector<wheel::Wheel> wheels = open_wheels(finished, resources.workspace);
  for (std::size_t index = 0; index < wheels.size(); ++index) {
    const LoadPlan plan = portable_load_plan(wheels[index], spec, finished);
    if (index >= result.loading.size() || result.loading[index].size() != plan.steps.size()) {
      if (!result.failure.empty()) break;  // it did not get so far
      fail("the result lacks a part of the load check");
    }
    std::vector<LoadOutcome> outcomes = result.loading[index];
    make_printable(outcomes, "{site}");
    for (const scan::Finding& finding : load_findings(plan, outcomes, !spec.test.command.empty()))
      findings.push_back(finding);
  }
  return findings;
}

}  // namespace felloe::jobs

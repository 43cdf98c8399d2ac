#include "recipe/project_facts.hpp"

#include "base/file.hpp"
#include "recipe/languages.hpp"
#include "source/git.hpp"
#include "source/trigger.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

std::string text_of(const fs::path& file) {
  return fs::is_regular_file(file) ? read_file(file) : "";
}

Node read_pyproject(const fs::path& project) {
  return parse_toml(text_of(project / "pyproject.toml"), project / "pyproject.toml");
}

// The literal values of `name = VALUE` in setup.cfg, or, with `quoted`, of `name="VALUE"` in code.
Strings assigned(std::string_view text, std::string_view name, bool quoted) {
  Strings values;
  for (std::size_t at = text.find(name); at != std::string_view::npos;
       at = text.find(name, at + 1)) {
    if (at > 0 && !contains(" \t\n(,", text.substr(at - 1, 1))) continue;
    std::string_view rest = text.substr(at + name.size());
    rest = trim(rest.substr(0, rest.find('\n')));
    if (rest.find_first_of("=:") != 0) continue;
    rest = trim(rest.substr(1));
    if (!quoted) {
      values.emplace_back(rest);
    } else if (rest.find_first_of("\"'") == 0) {
      values.emplace_back(rest.substr(1, rest.find(rest[0], 1) - 1));
    }
  }
  return values;
}

Strings strings_of(const Node& node) {
  if (node.kind != Node::Kind::list)
    node.refuse(fmt::format("build-system.{} must be a list", node.key));
  Strings list;
  for (const Node& item : node.items) list.push_back(item.text);
  return list;
}

std::string metadata_field(const fs::path& project, std::string_view name) {
  return wheel::Metadata::parse(text_of(project / "PKG-INFO")).get(name).value_or("");
}

std::string read_version(const fs::path& project, const Node& pyproject,
                         const std::optional<fs::path>& work_tree) {
  Strings versions{pyproject.text_at("project.version"), metadata_field(project, "Version")};
  extend(versions, assigned(text_of(project / "setup.cfg"), "version", false));
  extend(versions, assigned(text_of(project / "setup.py"), "version", true));
  extend(versions, assigned(text_of(project / "meson.build"), "version", true));
  for (const char* name : {"version.txt", "VERSION", "VERSION.txt", "VERSION_NUMBER"})
    versions.emplace_back(trim(text_of(project / name)));
  for (const std::string& version : versions) {
    if (wheel::Version::try_parse(version)) return version;
  }
  if (!work_tree) return "";
  const auto tag = source::ask_git(*work_tree, {"describe", "--tags", "--abbrev=0"});
  return tag && wheel::Version::try_parse(*tag) ? *tag : "";
}

bool enables_fortran(const fs::path& project) {
  return has(cmake_languages(text_of(project / "CMakeLists.txt")), "Fortran") ||
         has(meson_languages(text_of(project / "meson.build")), "fortran");
}

bool is_rust_tool(const std::string& requirement) {
  const std::string_view text = trim(requirement);
  const std::string name(text.substr(0, text.find_first_of(" <>=!~;[(@")));
  return has({"maturin", "setuptools-rust"}, wheel::normalize_name(name));
}

bool uses_rust(const fs::path& project, const Node& pyproject) {
  if (const Node* required = pyproject.find("build-system.requires")) {
    for (const Node& requirement : required->items) {
      if (is_rust_tool(requirement.text)) return true;
    }
  }
  return fs::is_regular_file(project / "Cargo.toml") ||
         has(meson_languages(text_of(project / "meson.build")), "rust");
}

}  // namespace

BuildSystem read_build_system(const fs::path& project) {
  const Node file = read_pyproject(project);
  BuildSystem system;
  if (const Node* required = file.find("build-system.requires"))
    system.required = strings_of(*required);
  if (const Node* path = file.find("build-system.backend-path"))
    system.backend_path = strings_of(*path);
  if (const Node* backend = file.find("build-system.build-backend")) system.backend = backend->text;
  system.stable_abi = file.text_at("tool.scikit-build.wheel.py-api");
  return system;
}

std::string read_requires_python(const fs::path& project, const Node& pyproject) {
  Strings specifiers{pyproject.text_at("project.requires-python"),
                     metadata_field(project, "Requires-Python")};
  extend(specifiers, assigned(text_of(project / "setup.cfg"), "python_requires", false));
  extend(specifiers, assigned(text_of(project / "setup.py"), "python_requires", true));
  for (const std::string& specifier : specifiers) {
    const bool is_template = specifier.find_first_of("{%") != std::string::npos;
    if (!specifier.empty() && !is_template) return specifier;
  }
  return "";
}

ProjectFacts read_project_facts(const fs::path& project) {
  const Node pyproject = read_pyproject(project);
  const std::optional<fs::path> work_tree = source::find_work_tree(project);
  return {.version = read_version(project, pyproject, work_tree),
          .requires_python = read_requires_python(project, pyproject),
          .branch = work_tree ? source::current_branch(*work_tree) : "",
          .enables_fortran = enables_fortran(project),
          .uses_rust = uses_rust(project, pyproject),
          .tags = work_tree ? source::tags_at_head(*work_tree) : Strings{},
          .is_scheduled = source::is_scheduled_run()};
}

}  // namespace felloe::recipe

#include "recipe/project_facts.hpp"

#include "base/file.hpp"
#include "recipe/node.hpp"
#include "source/git.hpp"
#include "wheel/metadata.hpp"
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

}  // namespace

BuildSystem read_build_system(const fs::path& project) {
  const Node file = read_pyproject(project);
  BuildSystem system;
  if (const Node* required = file.find("build-system.requires"))
    system.required = strings_of(*required);
  if (const Node* path = file.find("build-system.backend-path"))
    system.backend_path = strings_of(*path);
  if (const Node* backend = file.find("build-system.build-backend")) system.backend = backend->text;
  return system;
}

ProjectFacts read_project_facts(const fs::path& project) {
  const Node pyproject = read_pyproject(project);
  const auto metadata = wheel::Metadata::parse(text_of(project / "PKG-INFO"));
  const std::string config = text_of(project / "setup.cfg");
  const std::string script = text_of(project / "setup.py");
  const std::string meson = text_of(project / "meson.build");
  const auto top = source::find_work_tree(project);

  Strings versions{pyproject.text_at("project.version"), metadata.get("Version").value_or("")};
  extend(versions, assigned(config, "version", false));
  extend(versions, assigned(script, "version", true));
  extend(versions, assigned(meson, "version", true));
  for (const char* name : {"version.txt", "VERSION", "VERSION.txt", "VERSION_NUMBER"})
    versions.emplace_back(trim(text_of(project / name)));
  std::erase_if(versions, [](const std::string& text) { return !wheel::Version::try_parse(text); });
  if (versions.empty() && top) {
    const std::string tag =
        source::ask_git(*top, {"describe", "--tags", "--abbrev=0"}).value_or("");
    if (wheel::Version::try_parse(tag)) versions.push_back(tag);
  }

  Strings pythons{pyproject.text_at("project.requires-python"),
                  metadata.get("Requires-Python").value_or("")};
  extend(pythons, assigned(config, "python_requires", false));
  extend(pythons, assigned(script, "python_requires", true));
  std::erase_if(pythons, [](const std::string& text) {
    return text.empty() || text.find_first_of("{%") != std::string::npos;
  });

  const std::string all = to_lower(text_of(project / "pyproject.toml") +
                                   text_of(project / "felloe.toml") + config + script + meson);
  return {versions.empty() ? "" : versions[0], pythons.empty() ? "" : pythons[0],
          top ? source::current_branch(*top) : "",
          contains(all, "abi3") || contains(all, "py-api") || contains(all, "limited_api") ||
              contains(all, "limited-api"),
          contains(to_lower(meson), "'fortran'") ||
              contains(text_of(project / "CMakeLists.txt"), "Fortran")};
}

}  // namespace felloe::recipe

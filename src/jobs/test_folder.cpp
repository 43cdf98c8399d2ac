#include "jobs/test_folder.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/os.hpp"

namespace felloe::jobs {

namespace {

// A test runner may put a folder of the source on sys.path. Without these files Python passes over
// the source's packages there, and takes the wheel's.
void hide_source_packages(const wheel::Wheel& wheel, const std::vector<fs::path>& folders) {
  for (const wheel::Member& member : wheel.members()) {
    const Strings parts = split(wheel.location(member.name).path, "/");
    const bool starts_package = (parts.size() == 2 && parts[1] == "__init__.py") ||
                                (parts.size() == 1 && parts[0].ends_with(".py"));
    if (!starts_package || has({"test", "tests", "conftest.py"}, parts[0])) continue;
    for (const fs::path& folder : folders) {
      std::error_code absent;
      fs::remove(folder / join(parts, "/"), absent);
    }
  }
}

void copy_sources(const Strings& patterns, const fs::path& project, const fs::path& folder) {
  for (const std::string& pattern : patterns) {
    const Strings matches = find_matches(project, pattern);
    if (matches.empty()) fail("test.sources: {} matches no file", pattern);
    for (const std::string& match : matches) {
      if (!is_inside(folder / match, folder))
        fail("test.sources: {} is outside the project", match);
      fs::create_directories((folder / match).parent_path());
      fs::copy(project / match, folder / match,
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    }
  }
}

}  // namespace

DataFolder DataFolder::parse(const std::string& entry, const fs::path& start) {
  const auto parts = split_once(entry, "=");
  const bool is_named = parts && !contains(parts->first, "/");
  fs::path folder = (start / (is_named ? parts->second : entry)).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  return {is_named ? std::string(parts->first) : folder.filename().string(), folder};
}

void fill_test_folder(const fs::path& folder, const recipe::Test& test, const wheel::Wheel& wheel,
                      const std::function<std::string(const std::string&)>& expand,
                      const Resources& resources) {
  const fs::path project = resources.workspace.project();
  copy_sources(test.sources, project, folder);
  hide_source_packages(wheel, {folder, folder / "src", project, project / "src"});

  for (const std::string& entry : test.data) {
    const auto data = DataFolder::parse(expand(entry), resources.placement.recipe_folder);
    if (!fs::exists(data.path)) fail("test.data: there is no {} on this machine", data.path);
    fs::create_directories((folder / data.name).parent_path());
    if (!fs::exists(folder / data.name)) link_or_copy(data.path, folder / data.name);
    // It is watched even in a system folder, and a container has it at the same path.
    resources.journal.observed.insert({engine::Observation::Kind::path, data.path.string()});
  }
}

tools::CondaRequest test_tools(const recipe::Test& test) {
  return {.purpose = "test-tools", .specs = test.packages};
}

}  // namespace felloe::jobs

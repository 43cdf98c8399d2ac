#include "jobs/used_folder.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "jobs/freshness.hpp"
#include "jobs/prepared_source.hpp"
#include "store/signature.hpp"
#include "wrapper/records.hpp"

namespace felloe::jobs {

namespace {

// Removing CMake's whole cache would make it remove the objects too, so only the entries about
// Python are taken out.
void make_cmake_forget_python(const fs::path& build_folder) {
  const fs::path cache = build_folder / "CMakeCache.txt";
  if (!fs::exists(cache)) return;
  std::string kept;
  for (const std::string& line : split_lines(read_file(cache))) {
    const bool is_about_python = contains(to_lower(line), "python") && !line.starts_with("CMAKE_");
    if (!is_about_python && !line.starts_with("//")) kept += line + "\n";
  }
  write_file(cache, kept);
  // scikit-build-core would see the other Python in this file, and empty the folder.
  remove_tree(build_folder / ".skbuild-info.json");
}

// make cannot tell that an object is another Python's, and CMake does not look for Python again
// while its path is the same. A project's own command may build anywhere in the folder, so the
// wrappers' records say where.
void forget_python(const Workspace& workspace) {
  const fs::path top = fs::weakly_canonical(workspace.folder());
  std::set<fs::path> folders{top / "build"};
  for (const wrapper::MadeFile& made : wrapper::read_made_files(top)) {
    if (made.python.empty() || !is_inside(made.path, top)) continue;
    // Bazel makes its outputs read-only, and notices the other Python by itself.
    std::error_code read_only;
    fs::remove(made.path, read_only);
    for (fs::path above = made.path.parent_path(); above != top; above = above.parent_path())
      folders.insert(above);
  }
  for (const fs::path& folder : folders) make_cmake_forget_python(folder);
}

// Lists the outside paths that the last build used, with their signatures.
fs::path note_of(const Workspace& workspace) {
  return workspace.folder() / "last-build.json";
}

Strings source_names(const store::Tree& tree) {
  Strings names;
  for (const auto& [name, entry] : tree) {
    if (!is_in_repository_folder(name)) names.push_back(name);
  }
  return names;
}

}  // namespace

std::optional<std::string> find_new_header(const Strings& before, const Strings& now) {
  // A build system is told of a new file of these kinds, or has no use for it.
  static const Strings own_units =
      split_words(".c .cc .cpp .cxx .cu .hip .f .f90 .py .pyi .md .rst");
  const std::set<std::string> known(before.begin(), before.end());
  std::set<std::string> known_file_names;
  for (const std::string& name : before)
    known_file_names.insert(fs::path(name).filename().string());

  for (const std::string& name : now) {
    if (known.contains(name)) continue;
    const std::string extension = to_lower(fs::path(name).extension().string());
    // Even a source file may be included, so it counts where another has its name.
    const bool has_namesake =
        extension != ".py" && known_file_names.contains(fs::path(name).filename().string());
    if (has_namesake || !has(own_units, extension)) return name;
  }
  return std::nullopt;
}

LastingFolderGuard::LastingFolderGuard(const Resources& resources)
    : resources_(resources), began_(moment_before_now()) {
  const Workspace& workspace = resources.workspace;
  if (!workspace.is_lasting()) return;
  if (const auto reason = reason_to_empty()) {
    log_line("emptying the kept folder, since " + *reason);
    workspace.clear();
  }
  remove_tree(note_of(workspace));
}

LastingFolderGuard::~LastingFolderGuard() {
  if (!resources_.workspace.is_lasting() || interrupted()) return;
  try {
    write_note();
  } catch (const std::exception&) {
    // Without the note, the next build starts with an empty folder.
  }
}

std::optional<std::string> LastingFolderGuard::reason_to_empty() const {
  const Workspace& workspace = resources_.workspace;
  if (fs::is_empty(workspace.folder())) return std::nullopt;
  Variables signatures;
  try {
    signatures = read_json(note_of(workspace)).get<Variables>();
  } catch (const Error&) {
    return "its last build was cut short, or its inputs changed under it";
  }
  for (const auto& [path, signature] : signatures) {
    if (store::signature_of(path) != signature) return path + " changed";
  }

  const std::optional<store::Tree> before = source_in(workspace);
  if (!before) return std::nullopt;
  const store::Tree now = store::load_tree(resources_.placement.prepared_tree);
  if (const auto header = find_new_header(source_names(*before), source_names(now)))
    return *header + " is new, and may hide another file";
  return std::nullopt;
}

void LastingFolderGuard::write_note() const {
  Variables signatures;
  for (const engine::Observation& observation : resources_.journal.observed) {
    signatures[observation.subject] = store::signature_of(observation.subject);
    if (store::changed_since(observation.subject, began_)) return;
  }
  write_file(note_of(resources_.workspace), compact_json(signatures));
}

void remove_stale_outputs(const Workspace& workspace, const Interpreter& python) {
  // build/bdist.* shows that setuptools ran here, so build/lib is its output and can go.
  if (!find_matches(workspace.project(), "build/bdist.*").empty())
    remove_tree(workspace.project() / "build/lib");
  for (const char* pattern : {"build/lib.*", "build/bdist.*"}) {
    for (const std::string& match : find_matches(workspace.project(), pattern))
      remove_tree(workspace.project() / match);
  }

  const fs::path last_python = workspace.folder() / "python";
  if (!fs::exists(last_python) || read_file(last_python) != python.name()) forget_python(workspace);
  write_file(last_python, python.name());
}

}  // namespace felloe::jobs

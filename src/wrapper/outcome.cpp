#include "wrapper/outcome.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"

namespace felloe::wrapper {
namespace {

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

// The current folder has its links followed, so an absolute path must too, to be compared with it.
fs::path path_in(const fs::path& folder, const std::string& name) {
  const fs::path given = folder / name;
  std::error_code absent;
  const fs::path parent = fs::canonical(given.parent_path(), absent);
  return absent ? given.lexically_normal() : parent / given.filename();
}

std::vector<fs::path> paths_in(const fs::path& folder, const Strings& names) {
  std::vector<fs::path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(path_in(folder, name));
  return paths;
}

// Only the caller's own folders are searched, since only what the build made is of interest.
std::optional<fs::path> find_library(const std::string& name, const std::vector<UsedPath>& used) {
  const Strings file_names =
      name.starts_with(':')
          ? Strings{name.substr(1)}
          : Strings{"lib" + name + ".so", "lib" + name + ".dylib", "lib" + name + ".a"};
  for (const auto& [use, folder] : used) {
    if (use != Use::library_folder) continue;
    for (const std::string& file_name : file_names) {
      if (is_file(folder / file_name)) return folder / file_name;
    }
  }
  return std::nullopt;
}

std::vector<FileMark> linked_marks(const Call& call, const fs::path& folder) {
  std::vector<fs::path> files = paths_in(folder, call.linked_files);
  for (const std::string& name : call.libraries) {
    if (const auto file = find_library(name, call.used)) files.push_back(*file);
  }
  std::vector<FileMark> marks;
  for (const fs::path& file : files) {
    if (!is_file(file)) continue;
    const std::vector<FileMark> more = marks_of(file);
    marks.insert(marks.end(), more.begin(), more.end());
  }
  return marks;
}

// The source did not compile, so there is no object whose symbols could be read.
std::string module_in(const fs::path& source) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (!is_file(source)) return "";
  const MappedFile file(source);
  for (const char* start :
       {"PyInit_", "PyModExport_", "PYBIND11_MODULE(", "NB_MODULE(", "BOOST_PYTHON_MODULE("}) {
    const auto halves = split_once(file.view().text(), start);
    if (!halves) continue;
    const std::string_view rest = halves->second;
    const std::string_view name = rest.substr(0, rest.find_first_not_of(letters));
    // A macro may put the name together.
    return name.empty() ? source.stem().string() : std::string(name);
  }
  return "";
}

std::string python_of_headers(const Call& call, const fs::path& folder) {
  for (const std::string& name : call.header_folders) {
    const fs::path versions = folder / name / "patchlevel.h";
    if (!is_file(versions) || !is_file(folder / name / "Python.h")) continue;
    Strings numbers;
    for (const std::string& line : split_lines(read_file(versions))) {
      const Strings words = split_words(line);
      if (words.size() > 2 && has({"PY_MAJOR_VERSION", "PY_MINOR_VERSION"}, words[1]))
        numbers.push_back(words[2]);
    }
    return join(numbers, ".");
  }
  return "";
}

std::string source_digest(const fs::path& source) {
  return is_file(source) ? sha256_of_file(source).hex() : "";
}

// Whole lines are kept, so that a secret is not cut in two and then missed by the mask.
std::string shorten(std::string_view text) {
  constexpr std::size_t end_size = 16'000;
  if (text.size() <= 2 * end_size) return std::string(text);
  const std::size_t head_end = text.rfind('\n', end_size) + 1;
  const std::size_t tail_start = std::min(text.find('\n', text.size() - end_size), text.size());
  return fmt::format("{}...{}", text.substr(0, head_end), text.substr(tail_start));
}

}  // namespace

std::string flags_digest(const Call& call, const Settings& settings, const fs::path& work_folder) {
  Sha256 hash;
  hash.field(settings.compiler.string());
  for (const Strings* words : {&call.before, &call.arguments, &call.after}) {
    for (const std::string& word : *words) hash.field(replace_all(word, work_folder.string(), ""));
  }
  return hash.finish().hex();
}

std::vector<MadeFile> files_made_by(const Call& call, const Settings& settings,
                                    const Surroundings& surroundings, std::int64_t began) {
  const fs::path& folder = surroundings.current_folder;
  std::vector<MadeFile> made;
  if (call.product == Product::nothing || call.is_check) return made;
  const auto add = [&](const std::string& output, const Strings& sources) {
    const fs::path path = path_in(folder, output);
    if (!is_file(path)) return;
    made.push_back(
        {.path = path,
         .fingerprint = fingerprint_of(MappedFile(path).view()),
         .product = call.product,
         .compiler = settings.host_compiler.empty() ? settings.compiler : settings.host_compiler,
         .sources = paths_in(folder, sources),
         .code = call.code,
         .linked = linked_marks(call, folder),
         .ended = time_now(),
         .python = sources.empty() ? "" : python_of_headers(call, folder),
         .seconds = static_cast<double>(time_now() - began) / one_second,
         .source_digest = sources.empty() ? "" : source_digest(folder / sources[0]),
         .flags_digest = flags_digest(call, settings, surroundings.work_folder)});
  };
  if (!call.output.empty()) {
    add(call.output, call.sources);
  } else if (call.product != Product::object) {
    add("a.out", call.sources);
  } else {
    for (const std::string& source : call.sources)
      add(fs::path(source).stem().string() + ".o", {source});
  }
  return made;
}

FailedCall failure_of(const Call& call, const fs::path& folder, std::string_view diagnostics) {
  FailedCall failure{.product = call.product,
                     .sources = paths_in(folder, call.sources),
                     .output = call.output.empty() ? fs::path() : path_in(folder, call.output),
                     .is_check = call.is_check,
                     .diagnostics = shorten(diagnostics),
                     .ended = time_now()};
  for (const fs::path& source : failure.sources) {
    if (failure.module.empty()) failure.module = module_in(source);
  }
  return failure;
}

}  // namespace felloe::wrapper

#include <cstdlib>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "wrapper/ccache.hpp"
#include "wrapper/job_server.hpp"
#include "wrapper/outline.hpp"
#include "wrapper/preprocessor_cache.hpp"
#include "wrapper/watched_entry.hpp"

namespace felloe::wrapper {
namespace {

constexpr const char* prefix_variable = "CCACHE_PREFIX_CPP";
// With these the wrapper instructs the felloe that ccache starts.
constexpr const char* prefixes_variable = "FELLOE_PREFIXES";
constexpr const char* flag_variable = "FELLOE_PREPROCESSOR_FLAG";

// The places of an entry's results.
enum : std::uint8_t { api_result, outline_result, diagnostics_result };

// Whether the text may hold what __DATE__, __TIME__ or __TIMESTAMP__ gave. Each is a string.
bool may_depend_on_time(std::string_view text) {
  constexpr std::size_t longest = 25;
  static const Strings forms{"[0-9][0-9]:[0-9][0-9]:[0-9][0-9]*",
                             "[A-Z][a-z][a-z] [ 0-9][0-9] [0-9][0-9][0-9][0-9]*",
                             "??? ??? ?? [0-9][0-9]:[0-9][0-9]:*"};
  for (std::size_t at = text.find('"'); at != text.npos; at = text.find('"', at + 1)) {
    if (glob_match_any(forms, text.substr(at + 1, longest))) return true;
  }
  return false;
}

PythonApi api_of_header(const std::string& path) {
  // Python.h includes this header unless Py_LIMITED_API is defined.
  if (path.ends_with("/cpython/object.h") && fs::exists(path)) return PythonApi::full;
  return path.ends_with("/Python.h") && fs::exists(path) ? PythonApi::limited : PythonApi::none;
}

// One call of the preprocessor.
class Preprocessing {
 public:
  explicit Preprocessing(Strings command) : command_(std::move(command)), mask_(work_folder_) {
    Sha256 key;
    key.field("format 4").field(mask_.hide(fs::current_path().string()));
    for (const std::string& word : command_) key.field(mask_.hide(word));
    for (const auto& [name, value] : current_variables()) {
      if (!differs_between_jobs(name)) key.field(name).field(mask_.hide(value));
    }
    file_ = fs::path(variable(preprocessed_variable).value()) / ("cpp-" + key.finish().hex());
  }

  bool restore() const {
    const std::optional<WatchedEntry> entry = read_entry(file_);
    if (!entry || !still_hold(entry->states, work_folder_)) return false;
    note_python_api(static_cast<PythonApi>(parse_number(entry->results[api_result]).value()));
    print(mask_.fill(entry->results[outline_result]));
    say(mask_.fill(entry->results[diagnostics_result]));
    mark_as_used(file_);
    return true;
  }

  Exit run_and_keep() const {
    LookupRecorder recorder(work_folder_, variable(prefixes_variable).value());
    PythonApi api = PythonApi::none;
    const SeeLookup see = [&](const std::string& path, Lookup purpose) {
      if (recorder.see(path, purpose)) api = std::max(api, api_of_header(path));
    };
    const auto [ran, saw_all] = run_watching_lookups({command_}, see);
    const std::string outline = outline_of(ran.out, work_folder_.filename().string());
    print(outline);
    say(ran.err);
    note_python_api(api);
    // An entry could not write a file again, such as a list of dependencies. And a header that has
    // changed meanwhile may have been read in either state.
    const bool can_keep = ran.exit.ok() && saw_all && recorder.written().empty() &&
                          !may_depend_on_time(ran.out) && FolderMask::can_mask(outline) &&
                          FolderMask::can_mask(ran.err) &&
                          still_hold(recorder.states(), work_folder_);
    if (can_keep) {
      const Strings results{std::to_string(static_cast<int>(api)), mask_.hide(outline),
                            mask_.hide(ran.err)};
      write_entry(file_, {results, recorder.states()});
    }
    return ran.exit;
  }

 private:
  Strings command_;
  fs::path work_folder_ = variable("FELLOE_WORK").value();
  FolderMask mask_;
  fs::path file_;
};

// ccache splits its prefix at spaces, which felloe's real path may hold.
std::optional<std::string> own_path_without_spaces() {
  std::error_code error;
  const fs::path path = "/proc" / fs::read_symlink("/proc/self", error) / "exe";
  if (error || !fs::equivalent(path, own_executable(), error)) return std::nullopt;
  return path.string();
}

}  // namespace

void use_preprocessor_cache(const Settings& settings, bool is_gcc, Variables& variables) {
  if (!can_watch_compiler(settings)) return;
  const auto program = own_path_without_spaces();
  if (!program || !variable(preprocessed_variable) || variables.contains(prefix_variable)) return;
  variables[prefix_variable] = *program;
  variables[prefixes_variable] = (settings.cache / "prefixes").string();
  // GCC would ask about each part of each path that it tries, which is slow to watch.
  variables[flag_variable] = is_gcc ? "-fno-canonical-system-headers" : "";
}

bool is_in_front_of_preprocessor(const std::string& program_name) {
  return variable(prefix_variable) == program_name && variable(prefixes_variable);
}

void preprocess_through_cache(Strings command) {
  if (const auto flag = variable(flag_variable)) command.insert(command.begin() + 1, *flag);
  const Preprocessing preprocessing(command);
  if (may_read_caches() && preprocessing.restore()) std::_Exit(0);
  const Exit exit = preprocessing.run_and_keep();
  std::_Exit(exit.signal != 0 ? 128 + exit.signal : exit.code);
}

}  // namespace felloe::wrapper

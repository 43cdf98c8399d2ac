#include <algorithm>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "wrapper/ccache.hpp"
#include "wrapper/check_cache.hpp"
#include "wrapper/options.hpp"
#include "wrapper/preprocessor_cache.hpp"
#include "wrapper/watched_entry.hpp"

namespace felloe::wrapper {
namespace {

// The places of an entry's results.
enum : std::uint8_t { out_result, err_result, file_result };

// Puts the pattern of each random name of a check in the name's place.
class RandomNames {
 public:
  explicit RandomNames(const fs::path& output) {
    // CMake's folder and target, and Meson's folder.
    for (const char* pattern : {"TryCompile-??????", "cmTC_?????", "tmp????????"}) {
      for (const fs::path& part : output) {
        if (glob_match(pattern, part.stem().string())) name_of_[pattern] = part.stem().string();
      }
    }
  }

  std::string hide(std::string text) const {
    for (const auto& [pattern, name] : name_of_) text = replace_all(text, name, pattern);
    return text;
  }

  std::string fill(std::string text) const {
    for (const auto& [pattern, name] : name_of_) text = replace_all(text, pattern, name);
    return text;
  }

 private:
  Variables name_of_;
};

// Such an option could put a name in the code, where nothing can find it afterwards.
bool may_define_macro(Meaning meaning) {
  return meaning == Meaning::other || meaning == Meaning::preprocessor_list ||
         meaning == Meaning::preprocessor_word || meaning == Meaning::clang_word;
}

fs::path output_of(const Call& call, const fs::path& folder) {
  return (folder / (call.output.empty() ? "a.out" : call.output)).lexically_normal();
}

class Check {
 public:
  Check(const Settings& settings, const Call& call, const Surroundings& surroundings)
      : settings_(settings),
        call_(call),
        work_folder_(surroundings.work_folder),
        output_(output_of(call, surroundings.current_folder)),
        job_(work_folder_),
        names_(output_.lexically_relative(work_folder_)),
        file_(fs::path(variable(preprocessed_variable).value()) /
              ("check-" + key(surroundings.current_folder))) {}

  std::optional<CapturedOutput> restore() const {
    const std::optional<WatchedEntry> entry = read_entry(file_);
    if (!entry) return std::nullopt;
    PathStates states;
    for (const auto& [path, state] : entry->states) states[names_.fill(path)] = state;
    if (!still_hold(states, work_folder_)) return std::nullopt;
    const Strings& results = entry->results;
    write_file(output_, results[file_result], call_.product == Product::object ? 0644 : 0755);
    mark_as_used(file_);
    return CapturedOutput{.out = fill(results[out_result]), .err = fill(results[err_result])};
  }

  CapturedOutput run_and_keep() const {
    Command command{{settings_.compiler.string()}};
    for (const Strings* words : {&call_.before, &call_.arguments, &call_.after})
      extend(command.arguments, *words);
    LookupRecorder recorder(work_folder_, settings_.cache / "prefixes");
    const auto [ran, saw_all] = run_watching_lookups(
        command, [&](const std::string& path, Lookup purpose) { recorder.see(path, purpose); });
    if (!ran.exit.ok() || !saw_all || !can_keep(recorder, ran)) return ran;

    WatchedEntry entry{.results = {hide(ran.out), hide(ran.err), read_file(output_)}};
    for (const auto& [path, state] : recorder.states()) entry.states[names_.hide(path)] = state;
    write_entry(file_, entry);
    return ran;
  }

 private:
  std::string hide(const std::string& text) const { return names_.hide(job_.hide(text)); }
  std::string fill(const std::string& text) const { return job_.fill(names_.fill(text)); }

  std::string key(const fs::path& folder) const {
    Sha256 key;
    key.field("format 1").field(hide(folder.string())).field(settings_.compiler.string());
    for (const std::string& word : call_.before) key.field(hide(word));
    for (const Option& option : read_options(call_.arguments, Grammar::compiler)) {
      for (std::size_t i = 0; i < option.count; ++i) {
        const std::string& word = call_.arguments[option.first + i];
        key.field(may_define_macro(option.meaning) ? word : hide(word));
      }
    }
    for (const std::string& word : call_.after) key.field(hide(word));
    for (const auto& [name, value] : current_variables()) {
      // Nothing shows whether a check has used __DATE__.
      if (!differs_between_jobs(name) || name == "SOURCE_DATE_EPOCH")
        key.field(name).field(hide(value));
    }
    return key.finish().hex();
  }

  bool can_keep(const LookupRecorder& recorder, const CapturedOutput& ran) const {
    return wrote_only_its_output(recorder) && !depends_on_jobs_folder(recorder) &&
           FolderMask::can_mask(ran.out) && FolderMask::can_mask(ran.err) &&
           still_hold(recorder.states(), work_folder_);
  }

  bool wrote_only_its_output(const LookupRecorder& recorder) const {
    const fs::path temporary = variable("TMPDIR").value_or("/tmp");
    bool wrote_output = false;
    for (const std::string& name : recorder.written()) {
      const fs::path path = fs::path(name).lexically_normal();
      wrote_output = wrote_output || path == output_;
      if (path != output_ && (path.parent_path() != temporary || fs::exists(path))) return false;
    }
    return wrote_output && fs::is_regular_file(output_);
  }

  // A program that is run must not get an earlier job's folder, in its code or as its RPATH.
  bool depends_on_jobs_folder(const LookupRecorder& recorder) const {
    const auto names_it = [&](const fs::path& file) {
      return is_inside(file, work_folder_) && fs::is_regular_file(file) &&
             contains(MappedFile(file).view().text(), work_folder_.filename().string());
    };
    return names_it(output_) || std::ranges::any_of(recorder.states(), [&](const auto& item) {
             return names_it(job_.fill(item.first));
           });
  }

  const Settings& settings_;
  const Call& call_;
  fs::path work_folder_, output_;
  FolderMask job_;
  RandomNames names_;
  fs::path file_;
};

}  // namespace

bool uses_check_cache(const Settings& settings, const Call& call,
                      const Surroundings& surroundings) {
  const auto is_file = [&](const std::string& source) { return fs::is_regular_file(source); };
  return call.is_repeatable_check && can_watch_compiler(settings) && !settings.ccache.empty() &&
         !is_ccache_disabled_by_user() && variable(preprocessed_variable) &&
         !surroundings.work_folder.empty() &&
         is_inside(output_of(call, surroundings.current_folder), surroundings.work_folder) &&
         std::ranges::all_of(call.sources, is_file);
}

CapturedOutput run_check(const Settings& settings, const Call& call,
                         const Surroundings& surroundings) {
  const Check check(settings, call, surroundings);
  const std::optional<CapturedOutput> kept = may_read_caches() ? check.restore() : std::nullopt;
  return kept ? *kept : check.run_and_keep();
}

}  // namespace felloe::wrapper

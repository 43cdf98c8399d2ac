// What is written down of a wheel and of a run. docs/outputs.md describes both formats.
//
// Users keep these files and read them with their own programs. A field may be added, but none may
// go or change its meaning while the format is 1.
#pragma once

#include <set>

#include "base/fields.hpp"
#include "model/interpreter.hpp"
#include "model/step.hpp"

namespace felloe {

// Where a build's source came from.
struct Origin {
  std::string commit, branch, url;
  bool dirty = false;
  std::string digest;  // of the files
  Strings tags;        // of the commit; on a CI service, only the one that started the run
};
FELLOE_FIELDS(Origin, commit, branch, url, dirty, digest, tags)

// What a test ran on, as data/python/describe_runtime.py reports it. A version is empty where the
// machine has no such library.
struct RuntimeFacts {
  std::string python, machine, glibc, glibcxx;
};
FELLOE_FIELDS(RuntimeFacts, python, machine, glibc, glibcxx)

// A library that the repair added to the wheel.
struct BundledLibrary {
  std::string name;    // as binaries asked for it
  std::string member;  // its path in the wheel
  std::uint64_t size = 0;
};
FELLOE_FIELDS(BundledLibrary, name, member, size)

// How many compiles ccache answered, and how many it did not.
struct CacheUse {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
};
FELLOE_FIELDS(CacheUse, hits, misses)

struct CompileTime {
  std::string source;
  double seconds = 0;
};
FELLOE_FIELDS(CompileTime, source, seconds)

struct PackageRecord {
  std::string name, version;
  std::string build, sha256;  // only a conda package has these two
};
Json to_json(const PackageRecord& package);
void from_json(const Json& json, PackageRecord& package);

struct WheelRecord {
  std::string name, sha256;
  std::uint64_t size = 0;
};
FELLOE_FIELDS(WheelRecord, name, sha256, size)

enum class FileKind { wheel, sdist, artifact };
constexpr auto names_of(FileKind) {
  return enum_names("wheel", "sdist", "artifact");
}

// A file that is released with a build's main wheel, and shares its verdict.
struct FileRecord {
  FileKind kind = FileKind::wheel;
  std::string path;  // from the folder of the main wheel, with forward slashes
  std::string sha256;
  std::uint64_t size = 0;

  bool operator==(const FileRecord&) const = default;
};
FELLOE_FIELDS(FileRecord, kind, path, sha256, size)

struct TestRecord {
  std::string build;                  // the id of the build whose test it was
  Verdict result = Verdict::running;  // passed, pending or failed
  std::string runner;
  std::optional<RuntimeFacts> runtime;
  std::string stage;  // empty for [test] itself
  bool gpu = false;   // it ran with one

  bool is_same_test(const TestRecord& other) const {
    return build == other.build && stage == other.stage;
  }
};
FELLOE_FIELDS(TestRecord, build, result, runner, runtime, stage, gpu)

// records/PATH-OF-WHEEL.json
struct BuildRecord {
  std::string build;    // BuildId::text()
  std::string variant;  // Variant::name()
  std::string channel;  // Variant::default_channel()
  std::string run, felloe;
  WheelRecord wheel;
  Origin source;
  // The file has these two in one object, "recipe", with the axes under "matrix".
  std::map<std::string, std::string> axes;
  Json settings = Json::object();  // recipe::public_settings()
  std::vector<PackageRecord> toolchain, requirements;
  std::vector<BundledLibrary> bundled;
  Strings gpu_targets;
  std::set<std::string> symbols;  // the wheel's folders of the symbol store
  bool scanned = false;
  Json findings = Json::array();  // as `felloe scan --json` gives them
  std::vector<TestRecord> tests;  // of every build that has these bytes
  // By build, a digest of the test that the wheel was built with. No other test can pass it.
  std::map<std::string, std::string> own_tests;
  Strings warnings;
  std::string image;  // empty unless it was built in a container
  Strings leaks;      // the secrets that keep it from being published, each as a sentence
  std::vector<FileRecord> files;
  bool must_be_signed = false;  // the recipe asked for provenance
  Strings changes;              // since `scan.last-release`, each as a sentence
};
Json to_json(const BuildRecord& record);
void from_json(const Json& json, BuildRecord& record);

// What became of one build of a run.
struct BuildEntry {
  struct Wheel {
    std::string path;  // below the output folder, with forward slashes
    std::string sha256;
    std::uint64_t size = 0;
    std::string tag;
  };

  std::string id;
  Interpreter python;
  std::string variant;
  Verdict result = Verdict::running;
  double seconds = 0;
  std::optional<RuntimeFacts> runtime;
  Strings warnings;
  std::optional<Wheel> wheel;
  std::string record;  // the path of its BuildRecord, like the wheel's; empty where it has none
  std::string reason;  // why it did not pass; the file calls it "error" for a build that failed
  Json findings = Json::array();  // only written for a failed build, which has no BuildRecord
};
Json to_json(const BuildEntry& entry);
void from_json(const Json& json, BuildEntry& entry);

enum class JobResult { waiting, running, ran, cached, failed, skipped, cancelled };
constexpr auto names_of(JobResult) {
  return enum_names("waiting", "running", "ran", "cached", "failed", "skipped", "cancelled");
}

// What became of one job of a run.
struct JobEntry {
  std::string name;
  Step step = Step::environment;
  JobResult result = JobResult::waiting;
  Strings reasons;   // why it ran, or why it did not have to
  double start = 0;  // seconds after the run's start
  double seconds = 0;
  unsigned cores = 0;
  std::string log;  // empty where it never started
  std::optional<CacheUse> ccache;
  Strings ccache_misses;  // which files, and why
  std::vector<CompileTime> slowest_compiles;
  std::string waited_for;  // of the jobs that had to end before it, the last one
};
Json to_json(const JobEntry& entry);
void from_json(const Json& json, JobEntry& entry);

// records/run.json
struct RunRecord {
  std::string run, felloe, project;
  fs::path recipe_folder;
  std::string started;  // in UTC
  double seconds = 0;
  std::vector<BuildEntry> builds;
  std::vector<JobEntry> jobs;
};
Json to_json(const RunRecord& record);
void from_json(const Json& json, RunRecord& record);

fs::path run_record_path(const fs::path& output_folder);

// Both throw an Error that names the file where it is missing, of another format, or malformed.
BuildRecord read_build_record(const fs::path& path);
RunRecord read_run_record(const fs::path& path);

}  // namespace felloe

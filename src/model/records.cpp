#include "model/records.hpp"

#include "base/error.hpp"
#include "model/build_id.hpp"

namespace felloe {
namespace {

constexpr int record_format = 1;

template <typename Field>
void read_required(const Json& json, std::string_view name, Field& field) {
  const Json& member = json.at(name);
  within(name, [&] { from_json(member, field); });
}

template <typename Field>
void read_optional(const Json& json, std::string_view name, Field& field) {
  if (json.contains(name)) read_required(json, name, field);
}

// Release 0.1.0 wrote neither the variant nor the channel. Its ids are the Python's tag, the
// platform and the other labels, joined by dashes, and this is the only place that takes one apart.
void complete_record_of_first_release(BuildRecord& record) {
  if (record.variant.empty()) {
    const auto parts = split_once(record.build, "-");
    if (!parts || parts->second.empty()) fail("\"{}\" is not the id of a build", record.build);
    record.variant = parts->second;
  }
  if (record.channel.empty()) {
    Variant variant;
    variant.labels = split(record.variant, "-");
    variant.labels.erase(variant.labels.begin());
    if (record.axes.contains("accelerator"))
      variant.accelerator = Json(record.axes.at("accelerator")).get<Accelerator>();
    record.channel = variant.default_channel();
  }
}

template <typename Record>
Record read_record(const fs::path& path, std::string_view kind) {
  const Json json = read_json(path);
  if (!json.contains("format") || json.at("format") != record_format)
    fail("{} is not a {} of format {}", path, kind, record_format);
  return within(fmt::format("{} is malformed", path), [&] { return json.get<Record>(); });
}

}  // namespace

Json to_json(const PackageRecord& package) {
  Json json{{"name", package.name}, {"version", package.version}};
  if (!package.sha256.empty()) json.update({{"build", package.build}, {"sha256", package.sha256}});
  return json;
}

void from_json(const Json& json, PackageRecord& package) {
  read_required(json, "name", package.name);
  read_optional(json, "version", package.version);
  read_optional(json, "build", package.build);
  read_optional(json, "sha256", package.sha256);
}

Json to_json(const BuildRecord& record) {
  Json recipe;
  recipe["matrix"] = record.axes;
  recipe.update(record.settings);
  Json json{{"format", record_format},
            {"build", record.build},
            {"variant", record.variant},
            {"channel", record.channel},
            {"run", record.run},
            {"felloe", record.felloe},
            {"wheel", record.wheel},
            {"source", record.source},
            {"recipe", recipe},
            {"toolchain", record.toolchain},
            {"requirements", record.requirements},
            {"bundled", record.bundled},
            {"gpu_targets", record.gpu_targets},
            {"symbols", record.symbols},
            {"scanned", record.scanned},
            {"findings", record.findings},
            {"tests", record.tests},
            {"own_tests", record.own_tests},
            {"warnings", record.warnings}};
  if (!record.image.empty()) json["image"] = record.image;
  if (!record.leaks.empty()) json["leaks"] = record.leaks;
  if (!record.files.empty()) json["files"] = record.files;
  if (record.must_be_signed) json["must_be_signed"] = true;
  if (!record.changes.empty()) json["changes"] = record.changes;
  return json;
}

void from_json(const Json& json, BuildRecord& record) {
  read_required(json, "build", record.build);
  read_optional(json, "variant", record.variant);
  read_optional(json, "channel", record.channel);
  read_optional(json, "run", record.run);
  read_optional(json, "felloe", record.felloe);
  read_required(json, "wheel", record.wheel);
  read_required(json, "source", record.source);
  record.settings = json.at("recipe");
  read_required(record.settings, "matrix", record.axes);
  record.settings.erase("matrix");
  read_optional(json, "toolchain", record.toolchain);
  read_optional(json, "requirements", record.requirements);
  read_optional(json, "bundled", record.bundled);
  read_optional(json, "gpu_targets", record.gpu_targets);
  read_optional(json, "symbols", record.symbols);
  read_optional(json, "scanned", record.scanned);
  read_required(json, "findings", record.findings.elements());
  read_required(json, "tests", record.tests);
  read_optional(json, "own_tests", record.own_tests);
  read_optional(json, "warnings", record.warnings);
  read_optional(json, "image", record.image);
  read_optional(json, "leaks", record.leaks);
  read_optional(json, "files", record.files);
  read_optional(json, "must_be_signed", record.must_be_signed);
  read_optional(json, "changes", record.changes);
  complete_record_of_first_release(record);
}

Json to_json(const BuildEntry& entry) {
  Json json{{"id", entry.id},
            {"python", entry.python},
            {"variant", entry.variant},
            {"result", entry.result},
            {"seconds", entry.seconds},
            {"runtime", entry.runtime},
            {"warnings", entry.warnings}};
  if (entry.wheel) {
    json.update({{"wheel", entry.wheel->path},
                 {"sha256", entry.wheel->sha256},
                 {"size", entry.wheel->size},
                 {"tag", entry.wheel->tag}});
  }
  if (!entry.record.empty()) json["record"] = entry.record;
  const bool failed = entry.result == Verdict::failed;
  if (!entry.reason.empty()) json[failed ? "error" : "reason"] = entry.reason;
  if (failed) json["findings"] = entry.findings;
  return json;
}

void from_json(const Json& json, BuildEntry& entry) {
  read_required(json, "id", entry.id);
  read_required(json, "python", entry.python);
  read_required(json, "variant", entry.variant);
  read_required(json, "result", entry.result);
  read_optional(json, "seconds", entry.seconds);
  read_optional(json, "runtime", entry.runtime);
  read_optional(json, "warnings", entry.warnings);
  if (json.contains("wheel")) {
    entry.wheel = BuildEntry::Wheel{};
    read_required(json, "wheel", entry.wheel->path);
    read_optional(json, "sha256", entry.wheel->sha256);
    read_optional(json, "size", entry.wheel->size);
    read_optional(json, "tag", entry.wheel->tag);
  }
  read_optional(json, "record", entry.record);
  read_optional(json, "reason", entry.reason);
  read_optional(json, "error", entry.reason);
  read_optional(json, "findings", entry.findings.elements());
}

Json to_json(const JobEntry& entry) {
  Json json{{"name", entry.name},       {"step", entry.step},   {"result", entry.result},
            {"reasons", entry.reasons}, {"start", entry.start}, {"seconds", entry.seconds},
            {"cores", entry.cores}};
  if (!entry.log.empty()) json["log"] = entry.log;
  if (entry.ccache) json["ccache"] = *entry.ccache;
  if (!entry.ccache_misses.empty()) json["ccache_misses"] = entry.ccache_misses;
  if (!entry.slowest_compiles.empty()) json["slowest_compiles"] = entry.slowest_compiles;
  if (!entry.waited_for.empty()) json["waited_for"] = entry.waited_for;
  return json;
}

void from_json(const Json& json, JobEntry& entry) {
  read_required(json, "name", entry.name);
  read_required(json, "step", entry.step);
  read_required(json, "result", entry.result);
  read_optional(json, "reasons", entry.reasons);
  read_optional(json, "start", entry.start);
  read_optional(json, "seconds", entry.seconds);
  read_optional(json, "cores", entry.cores);
  read_optional(json, "log", entry.log);
  read_optional(json, "ccache", entry.ccache);
  read_optional(json, "ccache_misses", entry.ccache_misses);
  read_optional(json, "slowest_compiles", entry.slowest_compiles);
  read_optional(json, "waited_for", entry.waited_for);
}

Json to_json(const RunRecord& record) {
  return {{"format", record_format},
          {"run", record.run},
          {"felloe", record.felloe},
          {"project", record.project},
          {"recipe_folder", record.recipe_folder},
          {"started", record.started},
          {"seconds", record.seconds},
          {"builds", record.builds},
          {"jobs", record.jobs}};
}

void from_json(const Json& json, RunRecord& record) {
  read_required(json, "run", record.run);
  read_optional(json, "felloe", record.felloe);
  read_optional(json, "project", record.project);
  read_optional(json, "recipe_folder", record.recipe_folder);
  read_optional(json, "started", record.started);
  read_optional(json, "seconds", record.seconds);
  read_required(json, "builds", record.builds);
  read_optional(json, "jobs", record.jobs);
}

fs::path run_record_path(const fs::path& output_folder) {
  return output_folder / "records/run.json";
}

BuildRecord read_build_record(const fs::path& path) {
  return read_record<BuildRecord>(path, "build record");
}

RunRecord read_run_record(const fs::path& path) {
  return read_record<RunRecord>(path, "run record");
}

}  // namespace felloe

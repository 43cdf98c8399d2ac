#include "pipeline/delivery.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/uninterrupted.hpp"
#include "pipeline/records.hpp"
#include "provenance/signing.hpp"
#include "recipe/placeholders.hpp"
#include "store/blobs.hpp"
#include "store/file_hashes.hpp"
#include "store/tree.hpp"
#include "symbols/pdbs.hpp"

namespace felloe::pipeline {
namespace {

using engine::State;

fs::path record_of(const fs::path& wheel) {
  return fs::path("records") / wheel += ".json";
}

// A wheel that is there already is not read again, so that a run with nothing to do is quick.
void place_blob(const std::string& digest, const fs::path& file) {
  store::FileHashes hashes(file);
  if (!fs::is_regular_file(file) || hashes.digest(file) != digest)
    write_file(file, store::open_blob(digest).view().text());
  hashes.save();
}

// The variant that an earlier run put this wheel there for.
std::string earlier_variant(const fs::path& record) {
  try {
    const std::string id = read_json(record).at("build").text();
    return id.substr(id.find('-') + 1);
  } catch (const std::exception&) {
    return "";
  }
}

}  // namespace

Delivery::Delivery(Run& run, fs::path output) : run_(run), output_(std::move(output)) {
  if (fs::exists(output_) && !fs::is_directory(output_))
    throw Error(fmt::format("{} is not a folder", output_), "", ExitCode::usage);
  run_.reports.resize(run_.graph.builds.size());
  if (output_.empty()) return;
  std::map<std::string, std::shared_ptr<provenance::Signer>> known;
  for (const recipe::Build& build : run_.graph.builds) {
    const recipe::Sign& sign = build.sign;
    auto& signer = known[join({sign.key, sign.command, sign.public_key, sign.builder}, "\n")];
    if (!signer && !(sign.key.empty() && sign.command.empty())) {
      signer = std::make_shared<provenance::Signer>(provenance::SignerOptions{
          .key = recipe::recipe_path(run_.recipe_folder, sign.key),
          .command =
              recipe::fill(sign.command, {{"recipe", run_.recipe_folder}}, recipe::Syntax::shell),
          .public_key = recipe::recipe_path(run_.recipe_folder, sign.public_key),
          .builder = sign.builder});
    }
    signers_.push_back(signer);
  }
  write_file(output_ / source::output_mark, "");
}

std::vector<std::size_t> Delivery::sharers(std::size_t build) const {
  const engine::Outcome* compile = run_.outcome(build, "compile");
  std::vector<std::size_t> found;
  if (compile == nullptr || !compile->succeeded()) return found;
  for (std::size_t other = 0; other < run_.reports.size(); ++other) {
    const recipe::Build& candidate = run_.graph.builds[other];
    if (other == build || candidate.variant != run_.graph.builds[build].variant) continue;
    const engine::Outcome& theirs = *run_.outcome(other, "compile");
    if (theirs.over() ? theirs.result.trees == compile->result.trees
                      : wheel_suits(compile->result.outputs.at("wheel"), candidate.python)) {
      found.push_back(other);
    }
  }
  return found;
}

void Delivery::update() {
  for (std::size_t build = 0; build < run_.reports.size(); ++build) {
    if (!run_.reports[build].result.empty() || !run_.is_over(build)) continue;
    if (!std::ranges::all_of(sharers(build),
                             [&](std::size_t other) { return run_.is_over(other); }))
      continue;
    try {
      conclude(build);
    } catch (const std::exception& error) {
      const auto* own = dynamic_cast<const Error*>(&error);
      run_.reports[build] = {interrupted() ? "cancelled" : "failed", error.what(),
                             own != nullptr ? own->hint() : ""};
    }
  }
}

void Delivery::conclude(std::size_t build) {
  BuildReport& report = run_.reports[build];
  for (const std::string& step : steps()) {
    const engine::Outcome* outcome = run_.outcome(build, step);
    if (outcome == nullptr || outcome->succeeded()) continue;
    report = {"cancelled"};
    if (outcome->state == State::failed)
      report = {"failed", outcome->error, outcome->hint, run_.graph.jobs_of[build].at(step)};
    return;
  }
  for (const std::size_t other : sharers(build)) {
    const engine::Outcome* theirs = run_.outcome(other, "test");
    if (theirs == nullptr || theirs->succeeded()) continue;
    report = {"withheld", "the same wheel did not pass as " + run_.graph.builds[other].id};
    return;
  }
  const engine::Outcome* test = run_.outcome(build, "test");
  const engine::Outcome* finish = run_.outcome(build, "finish");
  const engine::Outcome* last = finish != nullptr ? finish : run_.outcome(build, "compile");
  report.result = test != nullptr   ? test->result.outputs.at("result")
                  : last != nullptr ? "untested"
                                    : "stopped";
  if (report.result == "pending") report.reason = test->result.outputs.at("reason");
  if (last != nullptr) deliver(build, last->result);
}

fs::path Delivery::choose_place(std::size_t index, const std::string& name) const {
  const recipe::Build& build = run_.graph.builds[index];
  const BuildReport& report = run_.reports[index];
  const fs::path top = report.result == "passed" ? "" : report.result;
  fs::path place = top / build.folder / name;
  const std::string earlier = !output_.empty() && fs::exists(output_ / place)
                                  ? earlier_variant(output_ / record_of(place))
                                  : "";
  if (!earlier.empty() && earlier != build.variant &&
      sha256_of_file(output_ / place).hex() != report.sha256)
    place = top / build.variant / name;
  for (std::size_t other = 0; other < run_.reports.size(); ++other) {
    if (run_.reports[other].wheel == place && run_.reports[other].sha256 != report.sha256) {
      throw Error(
          fmt::format("{} also made {}, with other content", run_.graph.builds[other].id, name),
          "Pythons that share a wheel must share their build settings, or wheel.local-version must "
          "tell them apart");
    }
  }
  return place;
}

void Delivery::deliver(std::size_t index, const engine::Result& result) {
  const recipe::Build& build = run_.graph.builds[index];
  BuildReport& report = run_.reports[index];
  const std::string& name = result.outputs.at("wheel");
  report.sha256 = result.notes.at("sha256");
  report.size = parse_number(result.notes.at("size")).value_or(0);
  report.tag = result.outputs.contains("tag") ? result.outputs.at("tag") : "unrepaired";
  report.wheel = choose_place(index, name);
  if (output_.empty()) return;
  if (result.trees.contains("extras")) {
    store::Tree present;
    const fs::path folder = output_ / "extras" / build.id;
    for (const fs::directory_entry& old : fs::exists(folder)
                                              ? fs::recursive_directory_iterator(folder)
                                              : fs::recursive_directory_iterator()) {
      if (!old.is_directory()) present[old.path().lexically_relative(folder)];
    }
    store::check_out(store::load_tree(result.trees.at("extras")), folder, present);
  }
  if (result.trees.contains("symbols")) {
    store::check_out(store::load_tree(result.trees.at("symbols")),
                     build.symbols.store.empty()
                         ? output_ / "symbols"
                         : recipe::recipe_path(run_.recipe_folder, build.symbols.store));
  }
  if (result.trees.contains("symbols") && !build.symbols.upload_command.empty() &&
      report.result == "passed") {
    const TempDir own;
    store::check_out(store::load_tree(result.trees.at("symbols")), own.path());
    symbols::upload_pdbs(
        own.path(), recipe::fill(build.symbols.upload_command, {{"recipe", run_.recipe_folder}},
                                 recipe::Syntax::shell));
  }
  place_blob(report.sha256, output_ / report.wheel);
  try {
    write_record(index);
  } catch (const std::exception&) {
    remove_tree(output_ / report.wheel);  // it may not go out unsigned
    throw;
  }
  if (report.result != "passed") return;
  for (const char* waiting : {"pending", "untested"}) {
    remove_tree(output_ / waiting / report.wheel);
    remove_tree(output_ / record_of(waiting / report.wheel));
  }
}

void Delivery::write_record(std::size_t build) {
  BuildReport& report = run_.reports[build];
  report.record = record_of(report.wheel);
  const fs::path record = output_ / report.record;
  write_file(record, pretty_json(build_record(run_, build)));
  remove_tree(fs::path(record).replace_extension(".intoto.jsonl"));
  if (signers_[build] && report.result == "passed")
    signers_[build]->attest(output_ / report.wheel, record, record.parent_path());
}

void Delivery::close() {
  const Uninterrupted to_the_end;
  if (!output_.empty()) write_file(output_ / "records/run.json", pretty_json(run_record(run_)));
}

}  // namespace felloe::pipeline

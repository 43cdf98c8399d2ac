#include "run/shared_store.hpp"

#include "base/abridge.hpp"
#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/named_secrets.hpp"
#include "base/parallel.hpp"
#include "jobs/job_types.hpp"
#include "run/delivery.hpp"
#include "run/format_1.hpp"
#include "run/leaks.hpp"
#include "run/portable_job.hpp"
#include "run/recipe_secrets.hpp"
#include "run/run_parts.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/tree.hpp"

namespace felloe::run {

namespace {

using store::Bucket;

// The specs of scans and tests are part of this format. A field may be added to them, since one
// that is missing keeps its default; any other change needs a new format and a migration.
constexpr int store_format = 2;

Run read_part(int format, const Json& content) {
  return format == 1 ? run_from_format_1(content) : content.get<Run>();
}

LaterOutcome read_later_outcome(int format, const Json& content) {
  if (format != 1) return content.get<LaterOutcome>();
  const auto step = content.at("step").get<Step>();
  return {content.at("build").text(), content.at("wheel").text(), step,
          outcome_from_format_1(content.at("outcome"), step)};
}

std::string provenance_name(const Run& run, const std::string& sha256) {
  return fmt::format("provenance/{}/{}.intoto.jsonl", run.id, sha256);
}

bool is_build_document(const fs::path& name) {
  return name.parent_path().filename() == "builds";
}

// In the store the build then has no wheel, so no version of felloe can test or publish it there.
void hold_back(Run& part, const Strings& reasons) {
  const std::string error = "it is kept out of the store: " + join(first_few(reasons, 5), "; ");
  warn(fmt::format("{}: {}\nhint: {}", part.builds[0].id.text(), error, leak_hint));

  for (std::size_t job = 0; job < part.outcomes.size(); ++job) {
    const Step step = part.graph.jobs[job].step;
    engine::Outcome& outcome = part.outcomes[job];
    if (step == Step::finish) {
      outcome = {.state = engine::State::failed, .error = error, .hint = leak_hint};
    } else if (step > Step::finish && outcome.state != engine::State::failed) {
      outcome = {.state = engine::State::blocked};
    }
  }
}

}  // namespace

void check_run_id(const std::string& id) {
  const bool is_plain =
      id.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") ==
      std::string::npos;
  if (id.empty() || id[0] == '.' || !is_plain) {
    throw Error(fmt::format("\"{}\" cannot be the id of a run", id),
                "use letters, digits and . _ -", ExitCode::usage);
  }
}

SharedStore::SharedStore(const std::string& location)
    : location_(location), bucket_(Bucket::open(location)) {}

// The content has a line to itself, so that its hash can be checked on the text as it was written.
void SharedStore::put_document(const std::string& name, const Json& content) const {
  const std::string text = compact_json(content);
  bucket_->put_text(name,
                    fmt::format("{{\"format\":{},\"sha256\":\"{}\",\"content\":\n{}\n}}\n",
                                store_format, sha256(text).hex(), text),
                    Bucket::Existing::replace);
}

SharedStore::Document SharedStore::get_document(const std::string& name) const {
  const std::string origin = fmt::format("{}/{}", location_, name);
  const std::string text = bucket_->get_text(name).value_or("");
  const Json document = parse_json(text, origin);
  const int format = within(origin, [&] { return document.value("format", 0); });
  if (format > store_format)
    throw Error(origin + " was written by a newer felloe", "upgrade felloe");
  const Strings lines = split_lines(text);
  if (lines.size() != 3 || document.value("sha256", "") != sha256(lines[1]).hex())
    fail("{} is damaged: its hash is wrong", origin);
  return {format, document.at("content")};
}

// The tree's own blob goes last, so that a tree that is there is whole.
void SharedStore::put_tree(const std::string& digest) const {
  if (bucket_->has("blobs/" + digest)) return;
  const auto put_blob = [&](const std::string& blob) {
    store::open_blob(blob);  // checks it against its hash
    bucket_->put("blobs/" + blob, cache_entry("blobs", blob), Bucket::Existing::keep);
  };
  const Strings blobs = store::blobs_of(store::load_tree(digest));
  parallel_for(blobs.size(), [&](std::size_t i) { put_blob(blobs[i]); });
  put_blob(digest);
}

void SharedStore::fetch_blob(const std::string& digest) const {
  if (store::has_blob(digest)) return;
  const TempDir scratch(cache_root() / "work");
  if (!bucket_->get("blobs/" + digest, scratch.path() / "blob"))
    fail("{} has no blobs/{}", location_, digest);
  if (store::put_file(scratch.path() / "blob") != digest) {
    throw Error(fmt::format("{}/blobs/{} is damaged: its hash is wrong", location_, digest),
                "remove it, and build again with --rebuild");
  }
}

void SharedStore::fetch_tree(const std::string& digest) const {
  fetch_blob(digest);
  const Strings blobs = store::blobs_of(store::load_tree(digest));
  parallel_for(blobs.size(), [&](std::size_t i) { fetch_blob(blobs[i]); });
}

// Nothing is ever removed from a store, so all is searched before anything is put there.
Strings SharedStore::reasons_to_hold_back(const Run& run, std::size_t build,
                                          const Run& part) const {
  Strings reasons = known_leaks(run, build);
  if (!reasons.empty()) return reasons;
  store::Tree source;
  store::Tree beside_recipe;
  bool adds_inputs = false;
  for (const engine::Job& job : part.graph.jobs) {
    if (!may_run_elsewhere(job)) continue;
    const auto placement = job.placement.get<jobs::Placement>();
    for (const std::string& tree : trees_of(job)) {
      (tree == placement.recipe_tree ? beside_recipe : source).merge(store::load_tree(tree));
      adds_inputs = adds_inputs || (!unknown_secrets().empty() && !bucket_->has("blobs/" + tree));
    }
  }
  if (adds_inputs && !(source.empty() && beside_recipe.empty()))
    return {fmt::format("its source cannot be searched for {}, which is not set here",
                        join(unknown_secrets(), ", "))};
  return find_leaks(
      run, build,
      {{"source", store::save_tree(source)}, {"recipe", store::save_tree(beside_recipe)}});
}

void SharedStore::put_build(const Run& run, std::size_t build) const {
  Run part = part_of(run, build);
  const engine::Outcome& finish = *part.outcome(0, Step::finish);
  if (finish.succeeded()) {
    for (engine::Job& job : part.graph.jobs) {
      if (may_run_elsewhere(job)) make_portable(job);
    }
    const Strings reasons = reasons_to_hold_back(run, build, part);
    if (!reasons.empty()) hold_back(part, reasons);
  }

  for (engine::Job& job : part.graph.jobs) {
    if (finish.succeeded() && may_run_elsewhere(job)) {
      for (const std::string& tree : trees_of(job)) put_tree(tree);
      hide_secrets_of(job);
    } else {
      job.spec = nullptr;
      job.placement = nullptr;
    }
  }
  if (finish.succeeded()) {
    for (const std::string& tree : finish.result.trees) put_tree(tree);
  }
  put_document(fmt::format("runs/{}/builds/{}.json", run.id, run.builds[build].id.text()), part);
}

void SharedStore::put_outcome(const Run& run, std::size_t job) const {
  const RunBuild& build = run.builds[run.graph.owners[job]];
  const Step step = run.graph.jobs[job].step;
  const std::string wheel = run.output<jobs::FinishJob>(run.graph.owners[job]).value().wheel.sha256;
  put_document(fmt::format("runs/{}/results/{}/{}-{}.json", run.id, wheel, step, unique_name()),
               LaterOutcome{build.id.text(), wheel, step, run.outcomes[job], build.attempt,
                            build.test_digest, run.graph.jobs[job].stage});
}

void SharedStore::put_provenance(const Run& run, const BuildReport& report) const {
  for (const auto& [path, sha256] : delivered_files(report)) {
    const fs::path file = run.settings.output / provenance_of(path);
    if (fs::exists(file))
      bucket_->put(provenance_name(run, sha256), file, Bucket::Existing::replace);
  }
}

void SharedStore::fetch_provenance(const Run& run, const BuildReport& report,
                                   const fs::path& folder) const {
  for (const auto& [path, sha256] : delivered_files(report)) {
    if (const auto text = bucket_->get_text(provenance_name(run, sha256)))
      write_file(folder / provenance_of(path), *text);
  }
}

Run SharedStore::load(const std::string& id,
                      const std::function<bool(const std::string&)>& selected) const {
  check_run_id(id);
  Strings names = bucket_->list("runs/" + id);
  if (names.empty()) {
    throw Error(fmt::format("{} has no run {}", location_, id),
                "`felloe status --store` lists its runs", ExitCode::usage);
  }
  std::erase_if(names, [&](const fs::path& name) {
    return selected && is_build_document(name) && !selected(name.stem());
  });
  std::vector<Document> documents(names.size());
  parallel_for(names.size(), [&](std::size_t i) { documents[i] = get_document(names[i]); });

  std::vector<Run> parts;
  std::vector<LaterOutcome> later_outcomes;
  for (std::size_t i = 0; i < names.size(); ++i) {
    within(fmt::format("{}/{}", location_, names[i]), [&] {
      const Document& document = documents[i];
      if (is_build_document(names[i])) {
        parts.push_back(read_part(document.format, document.content));
      } else {
        later_outcomes.push_back(read_later_outcome(document.format, document.content));
      }
    });
  }
  if (parts.empty()) throw Error("--only and --skip leave no build", "", ExitCode::usage);

  Run run = std::move(parts.front());
  for (std::size_t i = 1; i < parts.size(); ++i) append_part(run, std::move(parts[i]));
  apply_later_outcomes(run, later_outcomes);
  mark_unchecked_as_pending(run);
  return run;
}

Sharing::Sharing(const Run& run, bool announce)
    : run_(run), shared_(run.builds.size()), signed_(run.builds.size()) {
  if (run.settings.store.empty()) return;
  store_.emplace(run.settings.store);
  if (announce)
    parallel_for(shared_.size(), [&](std::size_t build) { store_->put_build(run_, build); });
}

void Sharing::update() {
  if (!store_) return;
  for (std::size_t build = 0; build < shared_.size() && !interrupted(); ++build) {
    if (shared_[build] || !run_.is_over(build)) continue;
    store_->put_build(run_, build);
    shared_[build] = true;
  }
}

void Sharing::add_provenance(const Reports& reports) {
  if (!store_) return;
  for (std::size_t build = 0; build < reports.size(); ++build) {
    if (signed_[build] || reports[build].wheel.empty() || !run_.builds[build].must_be_signed)
      continue;
    // A statement quotes the findings and the recipe of a wheel that is kept out of the store.
    if (known_leaks(run_, build).empty()) store_->put_provenance(run_, reports[build]);
    signed_[build] = true;
  }
}

Reports fetch_wheels(const SharedStore& store, const Run& run, const fs::path& folder) {
  for (std::size_t build = 0; build < run.builds.size(); ++build) {
    const engine::Outcome& finish = *run.outcome(build, Step::finish);
    if (!finish.succeeded()) continue;
    for (const std::string& tree : finish.result.trees) store.fetch_tree(tree);
  }
  Delivery delivery(run, folder);
  delivery.update();
  delivery.close();
  for (std::size_t build = 0; build < run.builds.size(); ++build) {
    if (run.builds[build].must_be_signed)
      store.fetch_provenance(run, delivery.reports()[build], folder);
  }
  return delivery.reports();
}

}  // namespace felloe::run

#include "pipeline/shared_store.hpp"

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/prepared_source.hpp"
#include "pipeline/workspace.hpp"
#include "recipe/build_json.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"

namespace felloe::pipeline {
namespace {

using store::Bucket;

constexpr int store_format = 1;

// The build's jobs alone, numbered anew.
Run part_of(const Run& run, std::size_t build) {
  Run part{.id = run.id,
           .project = run.project,
           .command = run.command,
           .folder = run.folder,
           .recipe_folder = run.recipe_folder,
           .started = run.started,
           .graph = {.builds = {run.graph.builds[build]}, .jobs_of = {{}}},
           .origins = {run.origins[build]}};
  part.graph.builds[0].sign = {};
  part.graph.builds[0].symbols.store.clear();
  auto& own = part.graph.jobs_of[0];
  for (const std::string& step : steps()) {
    const auto found = run.graph.jobs_of[build].find(step);
    if (found == run.graph.jobs_of[build].end()) continue;
    engine::Job job = run.graph.jobs[found->second];
    job.name = step + " " + part.graph.builds[0].id;
    job.after.clear();
    for (std::size_t& need : job.needs) need = own.at(run.graph.jobs[need].step);
    own[step] = part.graph.jobs.size();
    part.graph.jobs.push_back(std::move(job));
    part.graph.owners.push_back(0);
    part.outcomes.push_back(run.outcomes[found->second]);
  }
  // What follows a failure will never run.
  for (std::size_t job = 1; job < part.outcomes.size(); ++job) {
    const engine::Outcome& before = part.outcomes[job - 1];
    if (before.over() && !before.succeeded() && !part.outcomes[job].over())
      part.outcomes[job].state = engine::State::blocked;
  }
  return part;
}

void append(Run& run, Run part) {
  const std::size_t offset = run.graph.jobs.size();
  for (engine::Job& job : part.graph.jobs) {
    for (std::size_t& need : job.needs) need += offset;
    run.graph.jobs.push_back(std::move(job));
    run.graph.owners.push_back(run.graph.builds.size());
  }
  for (auto& [step, job] : part.graph.jobs_of.at(0)) job += offset;
  run.graph.jobs_of.push_back(part.graph.jobs_of[0]);
  run.graph.builds.push_back(part.graph.builds.at(0));
  run.origins.push_back(part.origins.at(0));
  run.outcomes.insert(run.outcomes.end(), part.outcomes.begin(), part.outcomes.end());
  run.started = std::min(run.started, part.started);
}

// The files beside the recipe that the job names.
store::Tree recipe_files(const engine::Job& job, const recipe::Build& build,
                         const fs::path& folder) {
  Strings names{build.environment.setup};
  if (job.step == "environment" && !build.environment.dockerfile.empty()) {
    extend(names, {build.environment.dockerfile,
                   build.environment.context.empty()
                       ? (fs::path(build.environment.dockerfile).parent_path() / ".").string()
                       : build.environment.context});
  }
  for (const auto& [name, digest] : job.inputs) {
    if (name.starts_with("file ")) names.push_back(name.substr(5));
  }
  store::Tree tree;
  for (const std::string& name : names) {
    const fs::path path = (folder / replace_all(name, "{recipe}/", "")).lexically_normal();
    std::error_code too_long;
    if (name.empty() || !is_inside(path, folder) || !fs::exists(path, too_long)) continue;
    const std::string relative = (path.has_filename() ? path : path.parent_path())
                                     .lexically_relative(folder)
                                     .generic_string();
    store::add_to_tree(tree, fs::canonical(path), relative == "." ? "" : relative);
  }
  std::erase_if(tree, [](const auto& item) { return contains("/" + item.first + "/", "/.git/"); });
  return tree;
}

}  // namespace

void check_run_id(const std::string& id) {
  const bool plain =
      id.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") ==
      std::string::npos;
  if (id.empty() || id[0] == '.' || !plain)
    throw Error(fmt::format("\"{}\" cannot be the id of a run", id),
                "use letters, digits and . _ -", ExitCode::usage);
}

SharedStore::SharedStore(const std::string& location)
    : location_(location), bucket_(Bucket::open(location)) {}

void SharedStore::put_document(const std::string& name, const Json& content) const {
  const std::string text = compact_json(content);
  bucket_->put_text(name,
                    fmt::format("{{\"format\":{},\"sha256\":\"{}\",\"content\":\n{}\n}}\n",
                                store_format, sha256(text).hex(), text),
                    Bucket::Existing::replace);
}

Json SharedStore::get_document(const std::string& name) const {
  const std::string origin = fmt::format("{}/{}", location_, name);
  const std::string text = bucket_->get_text(name).value_or("");
  const Json document = parse_json(text, origin);
  if (document.is_object() && document.value("format", 0) > store_format)
    throw Error(origin + " was written by a newer felloe", "upgrade felloe");
  const Strings lines = split_lines(text);
  if (lines.size() != 3 || document.value("sha256", "") != sha256(lines[1]).hex())
    fail("{} is damaged: its hash is wrong", origin);
  return document.at("content");
}

// The tree itself goes last, so that one that is there is whole.
void SharedStore::put_tree(const std::string& digest) const {
  if (bucket_->has("blobs/" + digest)) return;
  const auto put_blob = [&](const std::string& blob) {
    store::open_blob(blob);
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

void SharedStore::fetch_results(const Run& run) const {
  for (std::size_t build = 0; build < run.graph.builds.size(); ++build) {
    for (const auto& [name, tree] : run.outcome(build, "finish")->result.trees) fetch_tree(tree);
  }
}

// Its spec then names stored folders alone, and nothing of this machine.
void SharedStore::make_portable(engine::Job& job, const Run& run) const {
  recipe::Build build = recipe::decode(job.spec.at("build"));
  Variables spec{{"project", job.spec["project"]}, {"patterns", ""}};
  if (job.spec.contains("tree")) {
    job.spec["original tree"] = job.spec["tree"];
    const std::string prepared = prepare_source(job.spec["tree"], job.spec["project"], build.source,
                                                run.recipe_folder, !job.spec["offline"].empty());
    put_tree(spec["tree"] =
                 store::save_tree(selected_source(store::load_tree(prepared), job.spec)));
  }
  store::Tree files = recipe_files(job, build, run.recipe_folder);
  if (!job.spec["lock file"].empty())
    files[".felloe.lock"] = {.content = store::put_file(job.spec["lock file"])};
  put_tree(spec["recipe tree"] = store::save_tree(files));
  build.source = {};
  build.environment.scratch.clear();
  spec["build"] = recipe::encode(build);
  job.spec = std::move(spec);
}

void SharedStore::put_build(const Run& run, std::size_t build) const {
  Run part = part_of(run, build);
  const engine::Outcome& finish = *part.outcome(0, "finish");
  const bool in_container = run.graph.builds[build].environment.kind == "container";
  for (engine::Job& job : part.graph.jobs) {
    const bool runs_elsewhere =
        job.step == "scan" || job.step == "test" || (job.step == "environment" && in_container);
    runs_elsewhere&& finish.succeeded() ? make_portable(job, run) : job.spec.clear();
    job.inputs.clear();
  }
  for (const auto& [name, tree] : finish.succeeded() ? finish.result.trees : Variables{})
    put_tree(tree);
  put_document(fmt::format("runs/{}/builds/{}.json", run.id, run.graph.builds[build].id),
               to_json(part));
}

void SharedStore::put_outcome(const Run& run, std::size_t build, const std::string& step) const {
  const engine::Outcome& outcome = *run.outcome(build, step);
  const std::string digest = run.note(build, "finish", "sha256");
  put_document(fmt::format("runs/{}/results/{}/{}-{}.json", run.id, digest, step, unique_name()),
               {{"build", run.graph.builds[build].id},
                {"wheel", digest},
                {"step", step},
                {"outcome", outcome}});
}

Run SharedStore::load(const std::string& id,
                      const std::function<bool(const std::string&)>& selected) const {
  check_run_id(id);
  Strings names = bucket_->list("runs/" + id);
  const bool known_run = !names.empty();
  std::erase_if(names, [&](const fs::path& name) {
    return selected && name.parent_path().filename() == "builds" && !selected(name.stem());
  });
  std::vector<Json> documents(names.size());
  parallel_for(names.size(), [&](std::size_t i) { documents[i] = get_document(names[i]); });
  std::optional<Run> run;
  for (const Json& document : documents) {
    if (document.contains("builds"))
      run ? append(*run, run_from_json(document)) : void(run = run_from_json(document));
  }
  if (!run && known_run) throw Error("--only and --skip leave no build", "", ExitCode::usage);
  if (!run)
    throw Error(fmt::format("{} has no run {}", location_, id),
                "`felloe status --store` lists its runs", ExitCode::usage);
  for (const Json& document : documents) {
    for (std::size_t build = 0; build < run->graph.builds.size() && document.contains("outcome");
         ++build) {
      if (document.at("build") != run->graph.builds[build].id ||
          document.at("wheel") != run->note(build, "finish", "sha256"))
        continue;
      const engine::Outcome later = document.at("outcome").get<engine::Outcome>();
      engine::Outcome& known =
          run->outcomes[run->graph.jobs_of[build].at(document.at("step").text())];
      const bool no_verdict = known.state != engine::State::failed &&
                              (!known.succeeded() || known.result.outputs["result"] == "pending");
      if (no_verdict || later.ended > known.ended) known = later;
    }
  }
  // A wheel whose run stopped early waits, as one that needs a GPU does.
  for (std::size_t build = 0; build < run->graph.builds.size(); ++build) {
    for (const char* step : {"scan", "test"}) {
      const auto job = run->graph.jobs_of[build].find(step);
      if (job == run->graph.jobs_of[build].end() || run->outcomes[job->second].over() ||
          !run->outcome(build, "finish")->succeeded())
        continue;
      run->outcomes[job->second] = {
          engine::State::cached,
          "",
          {.outputs = {{"result", "pending"}, {"reason", "it has not been tested"}}}};
    }
  }
  return *run;
}

Sharing::Sharing(const Run& run, bool announce) : run_(run), shared_(run.graph.builds.size()) {
  if (!run.store.empty()) store_.emplace(run.store);
  if (store_ && announce)
    parallel_for(shared_.size(), [&](std::size_t build) { store_->put_build(run_, build); });
}

void Sharing::update() {
  for (std::size_t build = 0; build < shared_.size() && store_ && !interrupted(); ++build) {
    if (shared_[build] || !run_.is_over(build)) continue;
    store_->put_build(run_, build);
    shared_[build] = true;
  }
}

Run fetch_run(const std::string& store, const std::string& id, const fs::path& folder) {
  const SharedStore shared(store);
  Run run = shared.load(id);
  shared.fetch_results(run);
  Delivery delivery(run, folder);
  delivery.update();
  delivery.close();
  return run;
}

}  // namespace felloe::pipeline

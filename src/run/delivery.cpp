#include "run/delivery.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/os.hpp"
#include "base/uninterrupted.hpp"
#include "jobs/finish_job.hpp"
#include "provenance/signing.hpp"
#include "recipe/placeholders.hpp"
#include "run/leaks.hpp"
#include "run/own_tests.hpp"
#include "run/records.hpp"
#include "run/verdicts.hpp"
#include "source/output_folder.hpp"
#include "store/blobs.hpp"
#include "store/file_hashes.hpp"
#include "store/tree.hpp"
#include "symbols/pdbs.hpp"

namespace felloe::run {

namespace {

fs::path record_of(const fs::path& wheel) {
  return fs::path("records") / wheel += ".json";
}

fs::path mark_of(const fs::path& further_file) {
  return fs::path("records") / further_file += source::further_file_mark;
}

// Only wheels that passed lie at the top, so that a glob there finds no other.
fs::path folder_for(Verdict verdict) {
  return verdict == Verdict::passed ? "" : name_of(verdict);
}

// A wheel that is there already is not read again, so that a run with nothing to do is quick.
void write_blob(const std::string& digest, const fs::path& file) {
  store::FileHashes hashes(file);
  if (!fs::is_regular_file(file) || hashes.digest(file) != digest)
    write_file(file, store::open_blob(digest).view().text());
  hashes.save();
}

// Nothing where it is lost or damaged.
std::optional<BuildRecord> earlier_record(const fs::path& file) {
  try {
    return read_build_record(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Those of the records in the folder that can be read, each by its wheel's path.
std::map<fs::path, BuildRecord> records_in(const fs::path& output) {
  std::map<fs::path, BuildRecord> records;
  if (!fs::is_directory(output / "records")) return records;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(output / "records")) {
    if (!entry.path().filename().string().ends_with(".whl.json")) continue;
    fs::path wheel = entry.path().lexically_relative(output / "records");
    if (auto record = earlier_record(entry.path()))
      records.emplace(wheel.replace_extension(), std::move(*record));
  }
  return records;
}

// Builds share an sdist, and often their artifacts.
bool is_of_any_wheel(const fs::path& file, const std::map<fs::path, BuildRecord>& records) {
  for (const auto& [wheel, record] : records) {
    for (const FileRecord& further : record.files) {
      if (wheel.parent_path() / further.path == file) return true;
    }
  }
  return false;
}

std::string remedy_for_clash(FileKind kind) {
  if (kind == FileKind::wheel) {
    return "Pythons that share a wheel must share their build settings, or wheel.local-version "
           "must tell them apart";
  }
  return fmt::format("make it reproducible, or set {} for one build alone, in a [[when]]",
                     kind == FileKind::sdist ? "build.sdist" : "build.artifacts");
}

// The finished wheel, or the compiled one where the run stops before finishing.
jobs::FinishJob::Output wheel_to_deliver(const Run& run, std::size_t build) {
  if (auto finished = run.output<jobs::FinishJob>(build)) return *finished;
  const auto compiled = run.output<jobs::CompileJob>(build).value();
  jobs::FinishJob::Output made{.wheel = compiled.wheel,
                               .tag = "unrepaired",
                               .extras = compiled.extras,
                               .further = compiled.further};
  for (const jobs::CompiledWheel& other : compiled.more_wheels)
    made.further.push_back({FileKind::wheel, other.wheel});
  return made;
}

std::string command_for(const Secret& command, const Run& run) {
  return recipe::fill(command.reveal(), {{"recipe", run.recipe_folder}}, recipe::Syntax::shell);
}

void check_key_is_named(const std::string& key, const fs::path& recipe_folder) {
  if (key.empty() || !recipe::fill_outside(key, recipe_folder).empty()) return;
  throw Error(fmt::format("sign.key is {}, and that variable is empty", key),
              "set it to the key's file, or build unsigned with --set sign.key=", ExitCode::usage);
}

}  // namespace

Delivery::Delivery(const Run& run, fs::path output)
    : run_(run), output_(std::move(output)), reports_(run.builds.size()) {
  if (output_.empty()) return;
  if (fs::exists(output_) && !fs::is_directory(output_))
    throw Error(fmt::format("{} is not a folder", output_), "", ExitCode::usage);
  read_signing_keys();
  write_file(output_ / source::output_mark, "");
}

void Delivery::read_signing_keys() {
  // Builds with the same settings share a signer, so that a key is read once.
  std::map<Strings, std::shared_ptr<provenance::Signer>> known;
  for (const RunBuild& build : run_.builds) {
    const recipe::Sign& sign = build.sign;
    auto& signer = known[{sign.key, sign.command.reveal(), sign.public_key, sign.builder}];
    if (!signer && (!sign.key.empty() || !sign.command.empty())) {
      check_key_is_named(sign.key, run_.recipe_folder);
      signer = std::make_shared<provenance::Signer>(provenance::SignerOptions{
          .key = recipe::recipe_path(run_.recipe_folder, sign.key),
          .command = command_for(sign.command, run_),
          .public_key = recipe::recipe_path(run_.recipe_folder, sign.public_key),
          .builder = sign.builder});
    }
    signers_.push_back(signer);
  }
}

void Delivery::update() {
  for (std::size_t build = 0; build < reports_.size(); ++build) {
    BuildReport& report = reports_[build];
    if (report.verdict != Verdict::running || !can_judge(run_, build)) continue;
    report = judge(run_, build);
    const bool has_wheel = report.verdict == Verdict::passed ||
                           report.verdict == Verdict::pending ||
                           report.verdict == Verdict::untested;
    try {
      if (report.verdict != Verdict::passed) withdraw_earlier_pass(build);
      if (has_wheel) deliver(build);
    } catch (const std::exception& error) {
      report = {interrupted() ? Verdict::cancelled : Verdict::failed, error.what(), hint_of(error)};
    }
  }
}

// The wheels at the top of the folder are those that passed. One of an earlier run must go where
// its very bytes have now failed, or where the test that it passed has since changed.
void Delivery::withdraw_earlier_pass(std::size_t build) const {
  const auto finished = run_.output<jobs::FinishJob>(build);
  if (output_.empty() || !finished) return;
  const RunBuild& current = run_.builds[build];
  const Verdict verdict = reports_[build].verdict;
  for (const std::string& folder : {current.folder, current.id.variant.name()}) {
    const fs::path wheel = fs::path(folder) / finished->wheel.name;
    const auto earlier = earlier_record(output_ / record_of(wheel));
    if (!earlier || earlier->wheel.sha256 != finished->wheel.sha256) continue;
    const bool has_failed = verdict == Verdict::failed || verdict == Verdict::withheld;
    if (!has_failed && is_own_test(*earlier, current)) continue;
    remove_wheel(wheel);
  }
}

void Delivery::remove_wheel(const fs::path& wheel) const {
  const auto record = earlier_record(output_ / record_of(wheel));
  remove_tree(output_ / wheel);
  remove_tree(output_ / provenance_of(wheel));
  remove_tree(output_ / record_of(wheel));
  if (!record || record->files.empty()) return;
  const auto others = records_in(output_);
  for (const FileRecord& further : record->files) {
    const fs::path file = wheel.parent_path() / further.path;
    if (leaves_folder(further.path) || is_of_any_wheel(file, others)) continue;
    remove_tree(output_ / file);
    remove_tree(output_ / provenance_of(file));
    remove_tree(output_ / mark_of(file));
  }
}

// Where earlier runs may have put the build's wheel, by their verdicts.
std::vector<fs::path> Delivery::same_wheel_elsewhere(std::size_t build) const {
  const BuildReport& report = reports_[build];
  const fs::path own_folder = folder_for(report.verdict);
  const fs::path name =
      own_folder.empty() ? report.wheel : report.wheel.lexically_relative(own_folder);
  return {name, folder_for(Verdict::pending) / name, folder_for(Verdict::untested) / name};
}

fs::path Delivery::choose_destination(std::size_t build, const std::string& name) const {
  const BuildReport& report = reports_[build];
  const std::string variant = run_.builds[build].id.variant.name();
  fs::path destination = folder_for(report.verdict) / run_.builds[build].folder / name;

  // An earlier run may have put another variant's wheel of this name there, which must stay.
  if (!output_.empty() && fs::exists(output_ / destination)) {
    const auto earlier = earlier_record(output_ / record_of(destination));
    if (earlier && earlier->variant != variant &&
        sha256_of_file(output_ / destination).hex() != report.sha256)
      destination = folder_for(report.verdict) / variant / name;
  }

  check_is_free(destination, report.sha256, FileKind::wheel);
  return destination;
}

void Delivery::check_is_free(const fs::path& destination, const std::string& sha256,
                             FileKind kind) const {
  for (std::size_t other = 0; other < reports_.size(); ++other) {
    const auto files = delivered_files(reports_[other]);
    if (!files.contains(destination) || files.at(destination) == sha256) continue;
    throw Error(fmt::format("{} also made {}, with other content", run_.builds[other].id.text(),
                            destination.filename()),
                remedy_for_clash(kind));
  }
}

// Artifacts get a folder of their own, since their names seldom say which variant they are for.
std::vector<FileRecord> Delivery::place_further_files(std::size_t build,
                                                      const jobs::FurtherFiles& files) const {
  std::vector<FileRecord> placed;
  for (const auto& [kind, file] : files) {
    std::string path = file.name;
    if (kind == FileKind::artifact)
      path = fmt::format("artifacts/{}/{}", run_.builds[build].id.variant.name(), file.name);
    check_is_free(reports_[build].wheel.parent_path() / path, file.sha256, kind);
    placed.push_back({kind, path, file.sha256, file.size});
  }
  return placed;
}

void Delivery::deliver(std::size_t build) {
  const jobs::FinishJob::Output made = wheel_to_deliver(run_, build);
  BuildReport& report = reports_[build];
  report.sha256 = made.wheel.sha256;
  report.size = made.wheel.size;
  report.tag = made.tag;
  report.wheel = choose_destination(build, made.wheel.name);
  report.files = place_further_files(build, made.further);
  if (output_.empty()) return;

  if (!made.extras.empty()) deliver_extras(build, made.extras);
  if (!made.symbols.empty()) deliver_symbols(build, made.symbols);
  const auto files = delivered_files(report);
  try {
    for (const auto& [path, sha256] : files) {
      if (path != report.wheel) write_file(output_ / mark_of(path), "");
      write_blob(sha256, output_ / path);
    }
    write_record(build);
    sign(build);
  } catch (const std::exception&) {
    remove_wheel(report.wheel);  // it may not go out unsigned, or without its other files
    throw;
  }

  if (report.verdict != Verdict::passed) return;
  for (const Verdict earlier : {Verdict::pending, Verdict::untested})
    remove_wheel(folder_for(earlier) / report.wheel);
}

// Files of an earlier run that this one did not make are removed.
void Delivery::deliver_extras(std::size_t build, const std::string& tree) const {
  const fs::path folder = output_ / "extras" / run_.builds[build].id.text();
  store::Tree present;
  if (fs::exists(folder)) {
    for (const fs::directory_entry& old : fs::recursive_directory_iterator(folder)) {
      if (!old.is_directory())
        present.emplace(old.path().lexically_relative(folder), store::TreeEntry{});
    }
  }
  store::check_out(store::load_tree(tree), folder, present);
}

void Delivery::deliver_symbols(std::size_t build, const std::string& tree) const {
  const recipe::SymbolDelivery& settings = run_.builds[build].symbols;
  const store::Tree files = store::load_tree(tree);
  const bool stays_here = !known_leaks(run_, build).empty();
  store::check_out(files, settings.store.empty() || stays_here
                              ? output_ / "symbols"
                              : recipe::recipe_path(run_.recipe_folder, settings.store));
  if (stays_here || settings.upload_command.empty() || reports_[build].verdict != Verdict::passed)
    return;

  // The symbol store also holds the files of other wheels, which must not be uploaded.
  const TempDir own;
  store::check_out(files, own.path());
  symbols::upload_pdbs(own.path(), command_for(settings.upload_command, run_));
}

void Delivery::write_record(std::size_t build) {
  BuildReport& report = reports_[build];
  report.record = record_of(report.wheel);
  const fs::path record = output_ / report.record;
  BuildRecord content = build_record(run_, reports_, build);
  for (const fs::path& wheel : same_wheel_elsewhere(build)) {
    if (const auto earlier = earlier_record(output_ / record_of(wheel)))
      carry_failures_over(*earlier, content);
  }
  remove_tree(output_ / provenance_of(report.wheel));
  write_file(record, pretty_json(content));
}

// A pending wheel that goes to a store is signed too, since the machines that test and publish it
// have no key. Its statement says that the test is pending.
void Delivery::sign(std::size_t build) const {
  const BuildReport& report = reports_[build];
  const bool is_due = report.verdict == Verdict::passed ||
                      (report.verdict == Verdict::pending && !run_.settings.store.empty());
  for (const auto& [path, sha256] : delivered_files(report)) {
    if (signers_[build] && is_due) {
      signers_[build]->attest(output_ / path, output_ / report.record,
                              (output_ / provenance_of(path)).parent_path());
    }
    provenance::remove_outdated_statements(output_ / path);
  }
}

void Delivery::close() const {
  const Uninterrupted to_the_end;
  if (!output_.empty())
    write_file(run_record_path(output_), pretty_json(run_record(run_, reports_)));
}

std::vector<TestRecord> failed_tests_in(const fs::path& output) {
  std::vector<TestRecord> failed;
  for (const auto& [wheel, record] : records_in(output)) {
    for (const TestRecord& test : record.tests) {
      if (test.result == Verdict::failed) failed.push_back(test);
    }
  }
  return failed;
}

fs::path provenance_of(const fs::path& file) {
  return fs::path("records") / file += ".intoto.jsonl";
}

std::map<fs::path, std::string> delivered_files(const BuildReport& report) {
  if (report.wheel.empty()) return {};
  std::map<fs::path, std::string> files{{report.wheel, report.sha256}};
  for (const FileRecord& file : report.files)
    files[report.wheel.parent_path() / file.path] = file.sha256;
  return files;
}

Reports reports_of(const Run& run) {
  Delivery delivery(run, {});
  delivery.update();
  return delivery.reports();
}

}  // namespace felloe::run

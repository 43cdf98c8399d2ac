#include "base/console.hpp"
#include "cli/project_options.hpp"
#include "publish/publication.hpp"
#include "run/shared_store.hpp"
#include "store/cache.hpp"
#include "store/prune.hpp"

namespace felloe::cli {
namespace {

class Publish : public Subcommand {
 public:
  About about() const override {
    return {.name = "publish",
            .summary = "Publish a run whose wheels were all scanned and tested",
            .task = Task::release,
            .example = "felloe publish --repository pypi --dry-run"};
  }

  std::vector<Option> options() override {
    return {{"DIR", &folder_, "", "The output folder of `felloe build`; by default wheelhouse"},
            {"--run", &id_, "ID", "Publish this run of the store"},
            store_option(store_),
            {"--only", &selection_.only, "GLOB", "Only the builds whose id matches"},
            {"--skip", &selection_.skip, "GLOB", "Not the builds whose id matches"},
            {"--index", &to_.index, "LOCATION",
             "A folder or s3:// URL, with an index for each channel"},
            {"--channel", &to_.channel, "NAME", "The index there, in place of each build's own"},
            {"--repository", &to_.repository, "WHERE",
             "Upload with twine: a URL, or a name such as pypi"},
            {"--check-url", &options_.repository.check_url, "URL",
             "The repository's simple index, where it is in no usual place; or none"},
            {"--attest", &options_.repository.attest, "",
             "Upload attestations, as a trusted publisher"},
            {"--exclude", &exclusions_, "RULE:PATH:REASON", "Accept what an index rule finds"},
            {"--size-limit", &size_limit_, "MIB", "The largest file that the repository takes"},
            {"--artifacts", &to_.artifacts, "LOCATION", "A folder or s3:// URL for the artifacts"},
            {"--symbols", &to_.symbols, "LOCATION", "A folder or s3:// URL for the symbols"},
            {"--retention", &to_.retention, "TIME", "How long they are kept, such as 90d"},
            {"--override", &options_.override_reason, "REASON",
             "Publish what there is though the run is refused, and record why"},
            {"--dry-run", &options_.dry_run, "", "Make every check, and send nothing"},
            {"--json", &json_, "", "Print the record of the publication"}};
  }

  ExitCode run() override {
    for (const std::string& text : exclusions_)
      options_.exclusions.push_back(scan::Exclusion::parse(text));
    if (size_limit_) to_.size_limit = std::to_string(*size_limit_);
    if (!id_) return publish_from(folder_.value_or("wheelhouse"));
    if (store_.empty())
      throw Error("--run needs a store", "give --store, or set FELLOE_STORE", ExitCode::usage);
    if (folder_) throw Error("name either a folder or a run", "", ExitCode::usage);
    const store::ActiveRun active;
    const TempDir fetched(cache_root() / "work");
    const run::SharedStore shared(store_);
    run::fetch_wheels(shared, shared.load(*id_), fetched.path());
    return publish_from(fetched.path());
  }

 private:
  ExitCode publish_from(const fs::path& folder) {
    options_.keep = [&](const std::string& name, const std::string& record) {
      store::Bucket::open(id_ ? store_ : (folder / "records").string())
          ->put_text("publications/" + (id_ ? *id_ + "/" : "") + name, record,
                     store::Bucket::Existing::replace);
    };
    const publish::Publication done =
        publish::publish_release(publish::read_release(folder, selection_, to_), options_);
    print(json_ ? done.record : done.text);
    return ExitCode::success;
  }

  std::optional<std::string> folder_, id_;
  std::optional<unsigned> size_limit_;
  std::string store_;
  recipe::Selection selection_;
  recipe::Publish to_;
  Strings exclusions_;
  publish::PublicationOptions options_;
  bool json_ = false;
};

const Registered<Publish> registered;

}  // namespace
}  // namespace felloe::cli

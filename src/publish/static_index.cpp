// An index of plain files, with no lock. The wheels are the truth: each is written once, and the
// pages are made from a listing of them. A project's JSON page spares reading old wheels again.
//
// Whoever writes a page lists the files again afterwards, and starts over if they have changed. So
// of publishers that race, the last to write has seen them all.
#include <functional>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "provenance/signing.hpp"
#include "publish/destination.hpp"
#include "publish/pages.hpp"
#include "source/fetch.hpp"
#include "store/bucket.hpp"
#include "wheel/release_name.hpp"
#include "wheel/wheel.hpp"

namespace felloe::publish {
namespace {

using Existing = store::Bucket::Existing;

std::string project_of(const std::string& file_name) {
  if (wheel::is_sdist_name(file_name))
    return wheel::normalize_name(file_name.substr(0, file_name.rfind('-')));
  return wheel::normalize_name(split(file_name, "-").at(0));
}

std::string stored_name(const std::string& file_name) {
  return project_of(file_name) + "/" + file_name;
}

std::string metadata_of(const fs::path& file) {
  if (wheel::is_sdist_name(file.filename().string())) {
    const TempDir scratch;
    source::unpack_sdist(file, scratch.path());
    const fs::path info = source::sdist_project(file, scratch.path()) / "PKG-INFO";
    return fs::is_regular_file(info) ? read_file(info) : "";
  }
  const auto wheel = wheel::Wheel::open_lazily(file);
  return std::string(wheel.content(wheel.dist_info() + "/METADATA").text());
}

class StaticIndex : public Destination {
 public:
  explicit StaticIndex(const std::string& root)
      : Destination(root), bucket_(store::Bucket::open(root)) {
    if (!contains(root, "://") && fs::exists(root) && !fs::is_directory(root))
      throw Error(root + " is not a folder", "the index comes first", ExitCode::usage);
  }

  void send() override {
    std::set<std::string> projects;
    for (const auto& [wheel, present] : planned()) {
      check_interrupt();
      wheel.check_unchanged();
      const std::string name = stored_name(wheel.name());
      // Another publisher may have come first.
      if (!present && !bucket_->put(name, wheel.path, Existing::keep)) {
        known_.erase(project_of(wheel.name()));
        if (!is_published(wheel)) fail("{}/{} was removed while it was published", place(), name);
      }
      sent_[wheel.name()] = describe(wheel, present);
      projects.insert(project_of(wheel.name()));
    }
    for (const std::string& project : projects) {
      keep_writing(
          project + "/", [&] { return wheels_in(project); },
          [&](const Strings& names) { return project_page(project, entries(project, names)); });
    }
    keep_writing(
        "", [&] { return all_projects(); }, root_page);
  }

 private:
  std::optional<std::string> published_hash(const HashedFile& wheel) override {
    const std::string name = stored_name(wheel.name());
    if (!bucket_->has(name)) return std::nullopt;
    const IndexedFiles& files = known(project_of(wheel.name()));
    if (files.contains(wheel.name())) return files.at(wheel.name()).sha256;
    const TempDir scratch;
    return fetch(wheel.name(), scratch.path()).sha256;
  }

  IndexedFiles& known(const std::string& project) {
    if (!known_.contains(project))
      known_[project] = read_project_page(bucket_->get_text(project + "/index.json").value_or(""));
    return known_[project];
  }

  HashedFile fetch(const std::string& file_name, const fs::path& folder) const {
    if (!bucket_->get(stored_name(file_name), folder / file_name))
      fail("{}/{} was removed while it was read", place(), stored_name(file_name));
    return HashedFile::of(folder / file_name);
  }

  // The first statements about these bytes stay. A withdrawn wheel may have left its own.
  void put_provenance(const HashedFile& wheel, bool was_present) const {
    const std::string name = stored_name(wheel.name()) + ".intoto.jsonl";
    const provenance::Subject subject{wheel.name(), wheel.sha256};
    const std::optional<std::string> found = bucket_->get_text(name);
    std::string wanted;
    if (found)
      wanted = provenance::statements_about(subject, *found).value_or(was_present ? *found : "");
    for (const fs::path& file : provenance::find_attestations(wheel.path)) {
      if (!wanted.empty()) break;
      const std::string text = read_file(file);
      wanted = provenance::statements_about(subject, text).value_or(text);
      if (wanted.empty()) warn(fmt::format("{} is about another file, so it is left out", file));
    }
    if (wanted.empty()) {
      if (found) bucket_->remove(name);
    } else if (wanted != found) {
      bucket_->put_text(name, wanted, found ? Existing::replace : Existing::keep);
    }
  }

  // Also puts the wheel's metadata file and provenance beside it.
  IndexedFile describe(const HashedFile& file, bool was_present) {
    put_provenance(file, was_present);
    const std::string metadata = metadata_of(file.path);
    // An sdist's metadata may change when it is built, so installers get only a wheel's.
    const bool is_wheel = !wheel::is_sdist_name(file.name());
    if (is_wheel) put_if_changed(stored_name(file.name()) + ".metadata", metadata);
    const IndexedFiles& files = known(project_of(file.name()));
    const auto listed = files.find(file.name());
    const bool same = listed != files.end() && listed->second.sha256 == file.sha256;
    return {file.sha256, fs::file_size(file.path),
            join(split_words(wheel::Metadata::parse(metadata).get("Requires-Python").value_or("")),
                 " "),
            is_wheel ? sha256(metadata).hex() : "",
            same ? listed->second.upload_time : time_text_now()};
  }

  IndexedFiles entries(const std::string& project, const Strings& names) {
    known_.erase(project);
    IndexedFiles files;
    for (const std::string& name : names) {
      if (!sent_.contains(name) && !known(project).contains(name)) {
        const TempDir scratch;
        sent_[name] = within(place() + "/" + stored_name(name),
                             [&] { return describe(fetch(name, scratch.path()), true); });
      }
      files[name] = sent_.contains(name) ? sent_.at(name) : known(project).at(name);
    }
    return files;
  }

  // The file names of the wheels and sdists that are in their project's folder.
  Strings wheels_in(const std::string& folder) const {
    Strings names;
    for (const std::string& name : bucket_->list(folder)) {
      const std::string file_name = fs::path(name).filename();
      const bool is_package = name.ends_with(".whl") || wheel::is_sdist_name(name);
      if (is_package && name == stored_name(file_name)) names.push_back(file_name);
    }
    return names;
  }

  Strings all_projects() const {
    std::set<std::string> projects;
    for (const std::string& name : wheels_in("")) projects.insert(project_of(name));
    return {projects.begin(), projects.end()};
  }

  void put_if_changed(const std::string& name, std::string_view text) const {
    if (bucket_->get_text(name) != text) bucket_->put_text(name, text, Existing::replace);
  }

  void keep_writing(const std::string& folder, const std::function<Strings()>& list,
                    const std::function<Page(const Strings&)>& make) const {
    Strings written;
    for (Strings names = list(); names != written; names = list()) {
      check_interrupt();
      const Page page = make(names);
      put_if_changed(folder + "index.json", page.json);
      put_if_changed(folder + "index.html", page.html);
      written = std::move(names);
    }
  }

  std::unique_ptr<store::Bucket> bucket_;
  std::map<std::string, IndexedFiles> known_;  // by project, as its page had them
  IndexedFiles sent_;                          // those that this process has read
};

}  // namespace

std::unique_ptr<Destination> open_static_index(const std::string& root) {
  return std::make_unique<StaticIndex>(root);
}

}  // namespace felloe::publish

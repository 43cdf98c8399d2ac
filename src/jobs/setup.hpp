// The parts that the specs and outputs of several jobs have in common.
//
// Each kind of job is a struct with three types and two functions:
//
//   Spec     all that the job may depend on. Its hash, with that of Needs, is the job's key.
//   Needs    the outputs of earlier jobs that it reads, each under the name of its step.
//   Output   what it gives. Files are named by the digests of stored trees.
//   spec_of  picks the Spec out of a Build. run/inputs.cpp then adds the digests of outside inputs.
//   run      does the work, and throws where it fails.
#pragma once

#include "environment/settings.hpp"
#include "model/records.hpp"

namespace felloe::jobs {

struct Resources;

// What a job sees of the source. A digest is empty where the job does not depend on that part.
struct SourceInput {
  std::string project;  // the project's folder, below the top
  Strings patterns;     // globs of the files that it gets; with none, it gets all
  std::string files;
  std::string git_state;
  std::string date;  // SOURCE_DATE_EPOCH
  recipe::SourceChanges changes;
};
FELLOE_FIELDS(SourceInput, project, patterns, files, git_state, date, changes)

// What a job that runs commands is set up with.
struct Setup {
  environment::Settings settings;
  SourceInput source;
  Variables variables;  // the digest of each variable that is passed in, by its name
  Variables files;      // the digest of each file beside the recipe that the job names
};
FELLOE_FIELDS(Setup, settings, source, variables, files)

// For a job that serves all Pythons of a variant. It is told neither an id nor the axes.
Setup shared_setup(const recipe::Build& build);
// For a job of this build alone.
Setup own_setup(const recipe::Build& build);

// A wheel or another released file, in the cache's store.
struct StoredFile {
  std::string name;
  std::string sha256;
  std::uint64_t size = 0;
  std::string tree;  // it holds that one file

  static StoredFile of(const fs::path& file);
};
FELLOE_FIELDS(StoredFile, name, sha256, size, tree)

// What a build releases beside its main wheel.
struct FurtherFile {
  FileKind kind = FileKind::wheel;
  StoredFile file;
};
FELLOE_FIELDS(FurtherFile, kind, file)
using FurtherFiles = std::vector<FurtherFile>;

Strings trees_of(const FurtherFiles& files);

struct NoNeeds {};
inline void from_json(const Json& /*json*/, NoNeeds& /*needs*/) {}

}  // namespace felloe::jobs

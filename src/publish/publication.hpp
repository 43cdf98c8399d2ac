// Publishes a release: first every check, then the symbols, artifacts, static indexes and uploads.
#pragma once

#include <functional>

#include "publish/destination.hpp"
#include "scan/scan.hpp"

namespace felloe::publish {

struct PublicationOptions {
  std::optional<std::string> override_reason;
  std::vector<scan::Exclusion> exclusions;  // of the index rules
  RepositoryOptions repository;
  bool dry_run = false;
  // Keeps the record. It is called before anything is sent, and again at the end.
  std::function<void(const std::string& name, const std::string& record)> keep;
};

// What was done, or in a dry run would be.
struct Publication {
  std::string text;
  std::string record;  // JSON
};

// What the index rules hold against the files that go to a repository, each as a line.
Strings index_faults(const Release& release, const std::vector<scan::Exclusion>& exclusions);

Publication publish_release(const Release& release, const PublicationOptions& options);

// The line "published NAME to PLACE", or its like.
std::string describe_step(bool present, bool dry_run, const std::string& name,
                          const std::string& place);

}  // namespace felloe::publish

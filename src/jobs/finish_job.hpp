// Turns a compiled wheel into the one that is released: its identity, symbols, repair, code
// signatures and SBOM.
#pragma once

#include "jobs/compile_job.hpp"
#include "model/records.hpp"

namespace felloe::jobs {

struct FinishJob {
  static constexpr Step step = Step::finish;

  struct Spec {
    Setup setup;
    recipe::Identity wheel;
    Strings pinned_requirements;  // as identity::IdentityOptions has them
    recipe::Repair repair;
    recipe::Symbols symbols;
    recipe::Sbom sbom;
    recipe::Authenticode authenticode;
    recipe::Codesign codesign;
    // The build's id names its compiler, so a wheel that another one compiled is refused.
    bool compiler_is_axis = false;
    std::string signing_files;  // a digest of where the key and the certificate are
  };
  struct Needs {
    std::optional<DependenciesJob::Output> dependencies;
    CompileJob::Output compile;

    Strings system_packages() const { return compile.hooks.system_packages; }
  };
  struct Output {
    StoredFile wheel;
    std::string tag;  // the most portable of its platform tags
    bool needs_libstdcxx = false;
    std::vector<BundledLibrary> bundled;
    Strings gpu_targets;
    Variables built_against;    // as the compile job found them
    Variables linked_versions;  // of the requirements that bring libraries, for the test to get
    Strings left_out;           // the libraries that the repair left to the user's machine
    std::optional<Interpreter> built_with;
    std::string symbols, extras;
    std::string stubs;         // of the GPU driver's libraries, for loading it with no GPU
    bool is_loose = false;     // it was not built by this run, so there can be no stubs
    HeldSecrets held_secrets;  // with those that the compile job found
    scan::Findings findings;   // for the scan to judge, with those of the earlier jobs
    Strings packaged;          // the bundled members that came from conda packages
    HookState hooks;
    FurtherFiles further;

    Strings trees() const;
  };

  static Spec spec_of(const recipe::Build& build);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(FinishJob::Spec, setup, wheel, pinned_requirements, repair, symbols, sbom,
              authenticode, codesign, compiler_is_axis, signing_files)
FELLOE_FIELDS(FinishJob::Needs, dependencies, compile)
FELLOE_FIELDS(FinishJob::Output, wheel, tag, needs_libstdcxx, bundled, gpu_targets, built_against,
              linked_versions, left_out, built_with, symbols, extras, stubs, is_loose, held_secrets,
              findings, packaged, hooks, further)

// What finishing one wheel has to know of the other wheels of its build.
struct Siblings {
  bool is_main = true;
  std::vector<fs::path> required;  // the finished ones that it requires, and may link to
};

// Finishes the main wheel of `needs`, and gives nothing of any other file.
FinishJob::Output finish_wheel(const FinishJob::Spec& spec, const FinishJob::Needs& needs,
                               const Siblings& siblings, const Resources& resources);

}  // namespace felloe::jobs

// What CUDA and ROCm share: finding the toolkit, checking its version, and naming its libraries.
#pragma once

#include "toolchain/toolchain.hpp"

namespace felloe::toolchain {

// Where a toolkit is looked for, unless `environment.toolkit` names it.
enum class ToolkitSource { conda, linux_machine, windows_machine };

struct ToolkitFacts {
  std::string compiler;      // in the toolkit's bin folder
  std::string version_mark;  // what its --version prints just before the number
  Strings folder_variables;  // those that may name the toolkit, in the order in which they count
  std::string usual_folder;
  std::string windows_variable;  // the one that build systems read on Windows
  std::string version_file;      // in the toolkit; it may give another version than the compiler
};

class GpuToolkit : public Toolchain {
 public:
  // A missing toolkit is only a warning, since a build may get one from its requirements.
  void activate(const Request& request, Installation& installation, JobVariables& variables) final;
  Variables fingerprint() const final;
  void extend_search(LibrarySearch& search) const final;

 protected:
  GpuToolkit(ToolkitFacts facts, ToolkitSource source)
      : facts_(std::move(facts)), source_(source) {}

 private:
  // Puts a wrapper in front of the compiler, and names the toolkit to build systems. Returns the
  // folder that they are to take for the toolkit.
  virtual fs::path wrap(const fs::path& toolkit, const Request& request,
                        const Installation& installation, JobVariables& variables) const = 0;

  bool has_compiler(const fs::path& folder) const;
  std::optional<fs::path> find(const Settings& settings, const Installation& installation,
                               const JobVariables& variables) const;
  void check_version(const Accelerator& accelerator, const Variables& variables) const;

  ToolkitFacts facts_;
  ToolkitSource source_;
  fs::path folder_;  // empty until it is found
};

// Where a prefix such as /usr or a toolkit may keep its libraries.
std::vector<fs::path> library_folders_in(const fs::path& prefix);

}  // namespace felloe::toolchain

// What cargo asks of rustc, and what the wrapper tells the job about it.
#pragma once

#include "base/fields.hpp"
#include "base/system.hpp"

namespace felloe::wrapper {

struct RustcCall {
  Strings arguments;  // without `-C target-cpu=native`
  std::string crate_name, extra_filename;
  Strings crate_types;
  Strings cpu_flags;  // as "-Ctarget-feature=+avx2"
  fs::path out_folder;
  std::vector<fs::path> externs;     // the compiled crates that it uses
  std::string target;                // empty where it names none
  bool caps_lints = false;           // cargo does so for a crate from a registry or from git
  bool announces_artifacts = false;  // cargo asks for that, and a build script's probe does not
  bool names_native_library = false;
  bool has_linker_inputs = false;  // folders or options that may lead the linker to any file
  bool asked_for_native_cpu = false;

  // The name that its outputs share: "libc-0123abcd".
  std::string stem() const { return crate_name + extra_filename; }
  bool is_build_script() const { return crate_name.starts_with("build_script_"); }
  bool is_cacheable() const;
};

RustcCall read_rustc_call(const Strings& arguments);

// What rustc says that it has read.
struct DepInfo {
  Strings files;
  Strings variables;  // by name
};
FELLOE_FIELDS(DepInfo, files, variables)

DepInfo parse_dep_info(std::string_view text);
std::string dep_info_text(const fs::path& target, const DepInfo& info, const Variables& values);

// One call that cargo made, with what cargo said of the crate's package.
struct CompiledCrate {
  std::string name, version, licence, licence_file, url;
  fs::path folder;
  bool is_foreign = false;  // it is not the project's own code
  bool is_product = false;  // a library or a program that may go into the wheel
  std::string stem;
  Strings linked_stems;  // of the crates that it uses, apart from macros
  std::vector<fs::path> inputs;
  Strings extra_cpu_features;  // of a product, beyond those that the wheel promises
  bool asked_for_native_cpu = false;
};
FELLOE_FIELDS(CompiledCrate, name, version, licence, licence_file, url, folder, is_foreign,
              is_product, stem, linked_stems, inputs, extra_cpu_features, asked_for_native_cpu)

// `variables` are those that cargo set for the call. The inputs and the CPU features are left
// empty.
CompiledCrate describe_crate(const RustcCall& call, Variables variables);

void note_compiled_crate(const fs::path& work_folder, const CompiledCrate& crate);
std::vector<CompiledCrate> read_compiled_crates(const fs::path& work_folder);

}  // namespace felloe::wrapper

// Judges whether the flags of a job's compiles suit the wheel's tag and the recipe.
//
// A flag such as -mavx2 is right for a file that runs only after the CPU has been checked. So it is
// reported where it covers all of a binary's own files, unless the job also gives a plainer binary
// that can choose between them; and for single files only where nothing checks the CPU at all.
#pragma once

#include <functional>

#include "jobs/compiled_binaries.hpp"
#include "scan/scan.hpp"
#include "toolchain/request.hpp"

namespace felloe::jobs {

// The names of the macros that a compiler defines with those flags; none where it gives no answer.
using AskMacros = std::function<Strings(const fs::path& compiler, const Strings& flags)>;

struct CodeQuestion {
  const toolchain::Settings& settings;
  const std::vector<CompiledBinary>& binaries;
  AskMacros macros;
  // The binaries are the dependencies' and not a wheel's, so they may be of unrelated projects.
  bool are_dependencies = false;
  bool machine_has_gpu = false;
};

scan::Findings judge_code(const CodeQuestion& question);

// Whether x86 machine code has a cpuid instruction.
bool has_cpuid(ByteView code);

}  // namespace felloe::jobs

// What the wrappers tell a job of how their calls ended. Each record is one line of JSON.
//
// A file is known by a fingerprint of its bytes, and not by its path. So an object is found again
// after it was moved or put into an archive, and a kept folder's old records do no harm.
#pragma once

#include "base/bytes.hpp"
#include "base/fields.hpp"

namespace felloe::wrapper {

// `nothing` is for a call that only preprocesses, or that asks the compiler a question.
enum class Product { nothing, object, library, program };
constexpr auto names_of(Product) {
  return enum_names("nothing", "object", "library", "program");
}

// How a call of nvcc or hipcc chose the GPUs that its code is for.
enum class GpuChoice { named, native, compilers_default };
constexpr auto names_of(GpuChoice) {
  return enum_names("named", "native", "default");
}

// The caller's options that decide on which machines the code runs, and how fast.
struct CodeChoices {
  Strings cpu_flags;     // such as -mavx2, in their order
  Strings native_flags;  // such as -march=native, which the wrapper left out
  bool is_unoptimised = false;
  GpuChoice gpu = GpuChoice::named;
};
FELLOE_FIELDS(CodeChoices, cpu_flags, native_flags, is_unoptimised, gpu)

struct FileMark {
  std::string name;  // with no folder
  std::string fingerprint;
  bool is_in_archive = false;
};
FELLOE_FIELDS(FileMark, name, fingerprint, is_in_archive)

// The file that a successful call made.
struct MadeFile {
  fs::path path;
  std::string fingerprint;
  Product product = Product::object;
  fs::path compiler;  // of the code for the CPU
  std::vector<fs::path> sources;
  CodeChoices code;
  std::vector<FileMark> linked;  // objects, members of archives, and shared libraries
  std::int64_t ended = 0;        // as time_now() gives it
  std::string python;            // such as "3.12", where its sources were given Python's headers
  double seconds = 0;
  std::string source_digest, flags_digest;  // to tell later why ccache missed
};
FELLOE_FIELDS(MadeFile, path, fingerprint, product, compiler, sources, code, linked, ended, python,
              seconds, source_digest, flags_digest)

struct FailedCall {
  Product product = Product::nothing;
  std::vector<fs::path> sources;  // none where it only linked
  fs::path output;                // empty where the call named none
  // It is a check of CMake, Meson or autoconf, which may fail by design. A setup.py's own checks
  // cannot be told from the call alone.
  bool is_check = false;
  std::string module;  // the extension module whose entry point is in a source, if there is one
  std::string diagnostics;  // its standard error; of a long one, the start and the end
  std::int64_t ended = 0;
};
FELLOE_FIELDS(FailedCall, product, sources, output, is_check, module, diagnostics, ended)

// Reads only the size and both ends, where an object has its first code and its section table.
std::string fingerprint_of(ByteView bytes);
// One mark for a file, or one for each member where it is an archive.
std::vector<FileMark> marks_of(const fs::path& file);

// This one outlasts a job in a kept folder, as the objects do.
fs::path made_files_file(const fs::path& work_folder);
fs::path failed_calls_file(const fs::path& work_folder);

// Both are in the order in which the calls ended. Secrets are masked in the diagnostics.
std::vector<MadeFile> read_made_files(const fs::path& work_folder);
std::vector<FailedCall> read_failed_calls(const fs::path& work_folder);

}  // namespace felloe::wrapper

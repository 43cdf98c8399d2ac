#include "store/own_program.hpp"

#include "base/running_program.hpp"
#include "base/system.hpp"
#include "store/cache.hpp"
#include "store/file_hashes.hpp"
#include "store/leases.hpp"

namespace felloe::store {
namespace {

// It tells the processes that run the copy where the original is.
constexpr const char* folder_variable = "FELLOE_INSTALLED_IN";

OwnProgram keep_program(Leases& leases) {
  set_variable(folder_variable, installed_folder().string());
  FileHashes hashes(own_executable());
  const std::string digest = hashes.digest(running_program());
  hashes.save();
  // A copy of felloe.exe would also need the DLLs that lie beside it.
  if (!running_program_can_be_replaced) return {running_program(), digest};
  const fs::path entry = cache_entry("prefixes", "felloe-" + short_key(digest));
  leases.ensure(entry, [](const fs::path& folder) {
    copy_file_atomically(running_program(), folder / "felloe", 0755);
  });
  return {entry / "felloe", digest};
}

}  // namespace

const OwnProgram& own_program() {
  static Leases leases;
  static const OwnProgram program = keep_program(leases);
  return program;
}

fs::path installed_folder() {
  return variable(folder_variable).value_or(own_executable().parent_path().string());
}

}  // namespace felloe::store

#include "wrapper/ccache.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "wrapper/preprocessor_cache.hpp"

namespace felloe::wrapper {
namespace {

// ccache takes it for "true", and felloe can tell it from a user's value.
constexpr std::string_view disabled_by_felloe = "felloe";

// Asks a compiler where the programs are that make its code, and its default spec file.
Strings ask_for_parts(const fs::path& compiler, const Call& call) {
  Strings parts;
  for (const char* question : {"-print-prog-name=cc1", "-print-prog-name=cc1plus",
                               "-print-prog-name=as", "-print-file-name=specs"}) {
    Command command{{compiler.string(), question}};
    for (const std::string& folder : call.program_folders)
      command.arguments.push_back("-B" + folder);
    // A bare name means that the compiler would look on PATH, or has no such part.
    const std::string answer(trim(run_captured(command).out));
    if (contains(answer, "/")) {
      parts.push_back(fs::absolute(answer).string());
    } else if (const auto found = find_program(answer)) {
      parts.push_back(found->string());
    }
  }
  return parts;
}

// The compiler is asked once in each job.
Strings parts_of(const fs::path& compiler, const Call& call, const fs::path& work_folder) {
  if (work_folder.empty()) return ask_for_parts(compiler, call);
  Sha256 question;
  question.field(compiler.string());
  for (const std::string& folder : call.program_folders)
    question.field(fs::absolute(folder).string());
  for (const char* name : {"PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"})
    question.field(variable(name).value_or(""));
  const fs::path file = work_folder / "tmp" / ("compiler-" + question.finish().hex());
  if (!fs::exists(file)) write_file(file, join(ask_for_parts(compiler, call), "\n"));
  return split_lines(read_file(file));
}

std::string identity_of(const fs::path& file, const Settings& settings) {
  // A prefix is named by its pins, and its files have other times in each cache.
  const fs::path prefixes = settings.cache / "prefixes";
  const std::string name = fs::weakly_canonical(file).string();
  if (is_inside(name, prefixes)) return name.substr(prefixes.string().size());
  // Scripts and spec files are small, and are the ones that people edit.
  constexpr std::uint64_t largest_read = 1 << 16;
  const auto status = file_status(file);
  if (!status || !fs::is_regular_file(file)) return "";
  if (status->size <= largest_read) return sha256_of_file(file).hex();
  return fmt::format("{} {}", status->size, status->modified);
}

// `files` are the parts of the compiler that makes the code for the CPU.
std::string compiler_identity(const Settings& settings, Strings files) {
  files.push_back(settings.compiler.string());
  if (settings.driver == Driver::nvcc) {
    for (const char* name : {"ptxas", "../nvvm/bin/cicc"})
      files.push_back((settings.compiler.parent_path() / name).string());
  }
  Sha256 hash;
  for (const std::string& file : files) hash.field(identity_of(file, settings));
  return hash.finish().hex();
}

}  // namespace

void make_ccache_exact(Variables& variables) {
  for (const char* name : {"DIRECT", "DEPEND", "HARDLINK"}) {
    variables.erase(fmt::format("CCACHE_{}", name));
    variables[fmt::format("CCACHE_NO{}", name)] = "1";
  }
  for (const char* name : {"HASHDIR", "CPP2"}) {
    variables.erase(fmt::format("CCACHE_NO{}", name));
    variables[fmt::format("CCACHE_{}", name)] = "1";
  }
  variables.erase("CCACHE_CC");
  variables["CCACHE_COMPILER"] = "";
  variables["CCACHE_IGNOREOPTIONS"] = "";
  variables["CCACHE_COMPILERCHECK"] = "content";
  // uv and micromamba install by hard links, and each new link changes the ctime of a header that
  // another job may be compiling. ccache would take it for edited, and compile again with other
  // paths. A real edit also changes the modification time, which ccache still checks.
  variables["CCACHE_SLOPPINESS"] = "include_file_ctime";
}

void leave_ccache_to_wrappers(Variables& variables) {
  variables.emplace("CCACHE_DISABLE", disabled_by_felloe);
}

void allow_any_ccache(Variables& variables) {
  const auto found = variables.find("CCACHE_DISABLE");
  if (found != variables.end() && found->second == disabled_by_felloe) variables.erase(found);
}

bool is_ccache_disabled_by_user() {
  const auto value = variable("CCACHE_DISABLE");
  return value && *value != disabled_by_felloe;
}

bool may_read_caches() {
  return !variable("CCACHE_RECACHE") && !variable("CCACHE_REMOTE_ONLY");
}

Variables ccache_variables(const Settings& settings, const Call& call, const fs::path& work_folder,
                           Variables variables) {
  make_ccache_exact(variables);
  allow_any_ccache(variables);
  const bool is_nvcc = settings.driver == Driver::nvcc;
  const Strings parts =
      parts_of(is_nvcc ? settings.host_compiler : settings.compiler, call, work_folder);
  const bool is_gcc =
      std::ranges::any_of(parts, [](const std::string& part) { return part.ends_with("/cc1"); });
  if (!work_folder.empty()) use_preprocessor_cache(settings, is_gcc, variables);

  // With nvcc, ccache applies the check to the host compiler too, which the caller may have named.
  const std::string identity = compiler_identity(settings, parts);
  if (is_nvcc) {
    variables["CCACHE_NAMESPACE"] += identity;
  } else {
    variables["CCACHE_COMPILERCHECK"] = "string:" + identity;
  }

  Strings files = split(variables["CCACHE_EXTRAFILES"], ":");
  for (const std::string& source : call.sources) {
    if (!contains(source, ":")) files.push_back(source);
  }
  // The flags of the host's code are in its wrapper, where ccache would not see them.
  if (!settings.host_compiler.empty()) files.push_back(settings.host_compiler.string());
  variables["CCACHE_EXTRAFILES"] = join(files, ":");
  return variables;
}

}  // namespace felloe::wrapper

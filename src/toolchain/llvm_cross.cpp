#include "toolchain/llvm_cross.hpp"

#include "base/format.hpp"
#include "recipe/toolchain_table.hpp"
#include "toolchain/conda_clang.hpp"

namespace felloe::toolchain {

tools::CondaRequest llvm_request(const Settings& settings) {
  const recipe::Compiler compiler = settings.environment.compiler.value_or(recipe::Compiler{});
  tools::CondaRequest request = clang_request(compiler);
  request.purpose = "llvm";
  request.specs.push_back(compiler.major ? fmt::format("llvm-tools={}", *compiler.major)
                                         : "llvm-tools");
  return request;
}

tools::CondaRequest zig_request() {
  return {.purpose = "zig",
          .specs = {"zig=" + recipe::toolchain_table().zig_version},
          .oldest_system = "2.28"};
}

void add_clang_target(Strings target, Language language, Flags& flags) {
  // Without --no-default-config, conda's Clang adds its own prefix as an RPATH.
  target.insert(target.begin(), {"--no-default-config", "--start-no-unused-arguments"});
  if (language == Language::cxx) target.emplace_back("--driver-mode=g++");
  flags.first.insert(flags.first.begin(), target.begin(), target.end());
  flags.first.emplace_back("--end-no-unused-arguments");
  flags.last.insert(flags.last.begin(), "--start-no-unused-arguments");
  flags.last.emplace_back("--end-no-unused-arguments");
}

void add_llvm_links(const fs::path& llvm, FolderContent& content) {
  for (const char* alias : {"cc", "gcc"}) content.links[fmt::format("bin/{}", alias)] = "clang";
  for (const char* alias : {"c++", "g++"}) content.links[fmt::format("bin/{}", alias)] = "clang++";
  for (const std::string& name :
       split_words("ar nm objcopy objdump ranlib readelf size strings strip")) {
    content.links["bin/" + name] = llvm / "bin" / ("llvm-" + name);
    content.links["bin/llvm-" + name] = name;
  }
}

std::string refusing_emulator(const std::string& condition, const Target& target) {
  return fmt::format(
      "#!/bin/sh\nif {}; then\n  echo 'a build cannot run programs for {}' >&2\n  exit 127\nfi\n"
      "exec \"$@\"\n",
      condition, target.tag());
}

void add_autoconf_variables(const std::string& triple, Variables& variables) {
  variables["host_alias"] = triple;
  variables["build_alias"] = fmt::format("{}-pc-linux-gnu", host_arch());
}

}  // namespace felloe::toolchain

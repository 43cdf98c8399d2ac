#include "base/error.hpp"
#include "base/system.hpp"
#include "base/user_command.hpp"
#include "model/target.hpp"
#include "provenance/signing_command.hpp"

namespace felloe::provenance {
namespace {

// The line and the paths travel in variables, so that none of them needs quoting.
Command posix_command(const std::string& line, const fs::path& input, const fs::path& output) {
  Variables variables = current_variables();
  variables["FELLOE_SIGN_INPUT"] = input.string();
  variables["FELLOE_SIGN_OUTPUT"] = output.string();
  variables["FELLOE_SIGN_SCRIPT"] =
      replace_all(replace_all(line, "{input}", R"("$FELLOE_SIGN_INPUT")"), "{output}",
                  R"("$FELLOE_SIGN_OUTPUT")");
  return {{"/bin/sh", "-c", R"(eval "$FELLOE_SIGN_SCRIPT" <"$FELLOE_SIGN_INPUT")"}, variables};
}

Command windows_command(const std::string& line, const fs::path& input, const fs::path& output) {
  return user_command("(" + line + ") <{input}",
                      {{"input", {input.string()}}, {"output", {output.string()}}});
}

}  // namespace

Command signing_command(const std::string& line, const fs::path& input, const fs::path& output) {
  switch (host_os()) {
    case Os::linux:
      return posix_command(line, input, output);
    case Os::windows:
      return windows_command(line, input, output);
  }
  fail("there is no shell for {}", host_os());
}

}  // namespace felloe::provenance

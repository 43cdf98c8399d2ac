#include "base/error.hpp"
#include "base/system.hpp"
#include "base/user_command.hpp"
#include "model/target.hpp"
#include "provenance/signing_command.hpp"

namespace felloe::provenance {

Command signing_command(const std::string& line, const fs::path& input, const fs::path& output) {
  const std::map<std::string, Strings> files{{"input", {input.string()}},
                                             {"output", {output.string()}}};
  switch (host_os()) {
    case Os::linux:
    case Os::macos:
      return user_command("exec <{input}; " + line, files);
    case Os::windows:
      return user_command("(" + line + ") <{input}", files);
  }
  fail("there is no shell for {}", host_os());
}

}  // namespace felloe::provenance

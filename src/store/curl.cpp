#include "store/curl.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"

namespace felloe::store {

std::string curl_setting(std::string_view name, std::string_view value) {
  if (value.empty()) return "";
  return fmt::format("{} = \"{}\"\n", name,
                     replace_all(replace_all(trim(value), "\\", "\\\\"), "\"", "\\\""));
}

std::string curl(const std::string& settings, const Strings& options, const fs::path& answer,
                 const std::string& server) {
  // printf is the shell's own, so no program gets the settings as an argument.
  Command command{
      {"sh", "-c", R"(printf '%s' "$FELLOE_CURL_SETTINGS" | exec curl --config - "$@")", "sh",
       "--silent", "--show-error", "--globoff", "--proto", "=http,https", "--retry", "3",
       "--connect-timeout", "30", "--output", answer, "--write-out", "%{http_code}"},
      current_variables()};
  extend(command.arguments, options);
  (*command.variables)["FELLOE_CURL_SETTINGS"] = settings;
  const CapturedOutput reply = run_captured(command);
  if (!reply.exit.ok())
    fail("cannot reach {}: {}", mask_secrets(server), mask_secrets(trim(reply.err)));
  return reply.out;
}

}  // namespace felloe::store

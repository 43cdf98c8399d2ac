#include "store/curl.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/process.hpp"

namespace felloe::store {
namespace {

// curl's --retry covers time-outs and busy servers. Its --retry-all-errors is too new for many
// machines, and would also repeat a 404 or a bad certificate.
bool is_connection_fault(const Exit& exit) {
  constexpr std::array codes{
      7,   // no connection
      16,  // HTTP/2 failed
      18,  // the body was cut short
      35,  // the TLS handshake broke off
      52,  // no answer
      55,  // sending failed
      56,  // receiving failed
      92,  // an HTTP/2 stream was reset
  };
  return std::ranges::count(codes, exit.code) != 0;
}

}  // namespace

CurlReply run_curl(Command command, const fs::path& answer, unsigned stall_seconds) {
  extend(command.arguments,
         {"--silent", "--show-error", "--globoff", "--retry", "3", "--connect-timeout", "30",
          "--speed-limit", "1", "--speed-time", std::to_string(stall_seconds), "--output", answer});
  CurlReply reply{run_captured(command)};
  for (const int tenths : {2, 10, 20}) {
    if (!is_connection_fault(reply.exit)) break;
    for (int tenth = 0; tenth < tenths; ++tenth) {
      check_interrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    remove_tree(answer);
    reply = {run_captured(command), true};
  }
  return reply;
}

std::string curl_setting(std::string_view name, std::string_view value) {
  if (value.empty()) return "";
  return fmt::format("{} = \"{}\"\n", name,
                     replace_all(replace_all(trim(value), "\\", "\\\\"), "\"", "\\\""));
}

CurlReply curl(const std::string& settings, const Strings& options, const fs::path& answer,
               const std::string& server) {
  if (!find_program("curl"))
    throw Error(fmt::format("cannot reach {}: there is no curl on PATH", mask_secrets(server)),
                "install curl");
  constexpr unsigned stall_seconds = 60;
  const TempDir scratch;
  const fs::path headers = scratch.path() / "headers";
  // printf is the shell's own, so no program gets the settings as an argument.
  Command command{
      {"sh", "-c", R"(printf '%s' "$FELLOE_CURL_SETTINGS" | exec curl -q --config - "$@")", "sh",
       "--proto", "=http,https", "--write-out", "%{http_code}", "--dump-header", headers},
      current_variables()};
  extend(command.arguments, options);
  (*command.variables)["FELLOE_CURL_SETTINGS"] = settings;
  CurlReply reply = run_curl(command, answer, stall_seconds);
  if (!reply.exit.ok())
    fail("cannot reach {}: {}", mask_secrets(server), mask_secrets(trim(reply.err)));
  for (const std::string& line : split_lines(fs::exists(headers) ? read_file(headers) : "")) {
    if (line.starts_with("HTTP/")) reply.headers.clear();
    if (const auto field = split_once(line, ":"))
      reply.headers[to_lower(field->first)] = trim(field->second);
  }
  return reply;
}

}  // namespace felloe::store

#include "store/aws.hpp"

#include <mutex>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/secret.hpp"

namespace felloe::store {
namespace {

constexpr std::time_t renewal_margin = 300;

std::optional<AwsCredentials> credentials_from_variables() {
  const auto key_id = variable("AWS_ACCESS_KEY_ID");
  const auto secret = variable("AWS_SECRET_ACCESS_KEY");
  if (!key_id || !secret) return std::nullopt;
  return AwsCredentials{*key_id, *secret, variable("AWS_SESSION_TOKEN").value_or("")};
}

Json export_credentials() {
  const std::string hint =
      "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; or, for a profile or a role, install the "
      "AWS CLI 2.9 or later, and sign in with it";
  if (!find_program("aws")) throw Error("there are no credentials for S3", hint, ExitCode::usage);
  const CapturedOutput output =
      run_captured({{"aws", "configure", "export-credentials", "--format", "process"}});
  if (!output.exit.ok()) {
    const Strings lines = split_lines(trim(output.err));
    throw Error(fmt::format("`aws configure export-credentials` gives no credentials for S3: {}",
                            lines.empty() ? output.exit.describe() : lines.front()),
                hint, ExitCode::usage);
  }
  return parse_json(output.out, "the answer of `aws configure export-credentials`");
}

// RFC 2104, for a key of any length.
Digest hmac(ByteView key, const std::string& message) {
  constexpr std::size_t block_size = 64;
  const Digest shortened = sha256(key);
  Bytes block(block_size);
  const ByteView used = key.size() > block_size ? shortened.view() : key;
  std::copy_n(used.data(), used.size(), block.begin());
  const auto padded = [&](std::uint8_t pad) {
    Bytes bytes = block;
    for (std::uint8_t& byte : bytes) byte ^= pad;
    return bytes;
  };
  const Digest inner = Sha256().update(padded(0x36)).update(ByteView(message)).finish();
  return Sha256().update(padded(0x5c)).update(inner.view()).finish();
}

}  // namespace

AwsCredentials aws_credentials() {
  if (auto credentials = credentials_from_variables()) return *credentials;
  static std::mutex mutex;
  static Json exported;
  const std::lock_guard lock(mutex);
  // The tool gives the time in UTC, so the texts sort as the times do.
  const std::string soon = utc_text(std::time(nullptr) + renewal_margin);
  if (exported.is_null() || exported.value("Expiration", soon) < soon)
    exported = export_credentials();
  AwsCredentials credentials{exported.at("AccessKeyId").text(),
                             exported.at("SecretAccessKey").text(),
                             exported.value("SessionToken", "")};
  add_secret(Secret(credentials.secret));
  add_secret(Secret(credentials.token));
  return credentials;
}

std::string aws_region() {
  for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (const auto region = variable(name)) return *region;
  }
  if (!credentials_from_variables() && find_program("aws")) {
    const CapturedOutput output = run_captured({{"aws", "configure", "get", "region"}});
    if (output.exit.ok() && !trim(output.out).empty()) return std::string(trim(output.out));
  }
  return "us-east-1";
}

Variables sign_s3_request(const AwsRequest& request, const AwsCredentials& credentials,
                          const std::string& region, std::time_t now) {
  const std::string day = utc_text(now, "%Y%m%d");
  const std::string time = utc_text(now, "%Y%m%dT%H%M%SZ");
  Variables headers{
      {"host", request.host}, {"x-amz-content-sha256", request.body_sha256}, {"x-amz-date", time}};
  if (!credentials.token.empty()) headers["x-amz-security-token"] = credentials.token;

  Strings names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    names.push_back(name);
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string canonical = join(
      {request.method, request.path, request.query, lines, join(names, ";"), request.body_sha256},
      "\n");
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const std::string message =
      join({"AWS4-HMAC-SHA256", time, scope, sha256(canonical).hex()}, "\n");

  const std::string secret = "AWS4" + credentials.secret;
  Digest key = hmac(ByteView(secret), day);
  for (const std::string& part : Strings{region, "s3", "aws4_request"})
    key = hmac(key.view(), part);
  headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credentials.key_id, scope, join(names, ";"), hmac(key.view(), message).hex());
  return headers;
}

}  // namespace felloe::store

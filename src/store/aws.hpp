// Credentials for S3, and AWS Signature Version 4.
//
// curl can sign requests itself, but before release 7.87 it signs an upload as an empty body, and
// Ubuntu 22.04 and RHEL 9 have older ones.
#pragma once

#include <ctime>

#include "base/system.hpp"

namespace felloe::store {

struct AwsCredentials {
  std::string key_id, secret;
  std::string token;  // empty for a long-term key
};

// From the AWS_* variables. Without those the AWS tool is asked, which knows profiles, single
// sign-on and roles, and is asked again when its answer is about to expire.
AwsCredentials aws_credentials();
// From the variables, or else from the tool's profile.
std::string aws_region();

struct AwsRequest {
  std::string method;
  std::string host;   // with any port that is not the scheme's own
  std::string path;   // percent-encoded
  std::string query;  // percent-encoded, and sorted by name
  std::string body_sha256;
};

// The headers to send, by their names in lower case.
Variables sign_s3_request(const AwsRequest& request, const AwsCredentials& credentials,
                          const std::string& region, std::time_t now);

}  // namespace felloe::store

#include "store/aws.hpp"

#include <gtest/gtest.h>

#include "base/hash.hpp"

namespace felloe::store {
namespace {

constexpr std::time_t may_24_2013 = 1369353600;

AwsRequest listing() {
  return {"GET", "examplebucket.s3.amazonaws.com", "/", "max-keys=2&prefix=J",
          sha256(std::string_view()).hex()};
}

// The request, the keys and the signature are the example in Amazon's manual of S3.
TEST(AwsSignature, AgreesWithAmazonsExample) {
  const Variables headers = sign_s3_request(
      listing(), {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}, "us-east-1",
      may_24_2013);
  EXPECT_TRUE(
      headers.at("authorization")
          .ends_with("Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST(AwsSignature, CoversTheSessionToken) {
  const Variables headers =
      sign_s3_request(listing(), {"id", "key", "token"}, "eu-north-1", may_24_2013);
  EXPECT_EQ(headers.at("x-amz-security-token"), "token");
  EXPECT_TRUE(contains(headers.at("authorization"), "x-amz-date;x-amz-security-token,"));
}

}  // namespace
}  // namespace felloe::store

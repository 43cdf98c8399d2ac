#include <algorithm>
#include <chrono>
#include <thread>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/system.hpp"
#include "store/aws.hpp"
#include "store/bucket.hpp"
#include "store/curl.hpp"

namespace felloe::store {
namespace {

constexpr std::uint64_t largest_upload = 5ULL << 30;

Strings elements(std::string_view xml, const std::string& tag) {
  Strings texts = split(xml, "<" + tag + ">");
  if (!texts.empty()) texts.erase(texts.begin());
  for (std::string& text : texts) {
    text.resize(std::min(text.find('<'), text.size()));
    for (const auto& [entity, letter] : {std::pair{"&lt;", "<"},
                                         {"&gt;", ">"},
                                         {"&quot;", "\""},
                                         {"&#34;", "\""},
                                         {"&apos;", "'"},
                                         {"&#39;", "'"},
                                         {"&amp;", "&"}}) {
      text = replace_all(text, entity, letter);
    }
  }
  return texts;
}

// Of the XML that comes with a failure. Empty where it has none.
std::string error_field(const fs::path& answer, const std::string& tag) {
  const Strings texts = elements(fs::exists(answer) ? read_file(answer) : "", tag);
  return texts.empty() ? "" : texts[0];
}

std::string content_type(const std::string& name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".json")) return "application/json";
  return "application/octet-stream";
}

class S3 : public Bucket {
 public:
  explicit S3(const std::string& location) : location_(location) {
    const std::string rest = location.substr(5);
    const std::string bucket = rest.substr(0, rest.find('/'));
    prefix_ = rest.substr(std::min(rest.size(), bucket.size() + 1));
    if (!prefix_.empty() && !prefix_.ends_with('/')) prefix_ += '/';
    if (bucket.empty())
      throw Error(location + " names no bucket", "write s3://BUCKET/PREFIX", ExitCode::usage);
    within(location, [] { aws_credentials(); });
    region_ = aws_region();
    const std::string server =
        variable("AWS_ENDPOINT_URL_S3")
            .value_or(variable("AWS_ENDPOINT_URL")
                          .value_or(fmt::format("https://s3.{}.amazonaws.com", region_)));
    const auto parts = split_once(server, "://");
    if (!parts) fail("the S3 endpoint {} does not start with https:// or http://", server);
    scheme_ = parts->first;
    host_ = parts->second.substr(0, parts->second.find('/'));
    bucket_path_ = parts->second.substr(host_.size());
    if (!bucket_path_.ends_with('/')) bucket_path_ += '/';
    bucket_path_ += percent_encoded(bucket);
  }

  bool has(const std::string& name) const override {
    const TempDir scratch;
    return send({.method = "HEAD", .path = path_of(name)}, {"--head"}, scratch.path() / "answer",
                404);
  }

  bool get(const std::string& name, const fs::path& file) const override {
    const TempDir scratch(fs::absolute(file).parent_path());
    if (!send({.method = "GET", .path = path_of(name)}, {}, scratch.path() / "answer", 404))
      return false;
    fs::rename(scratch.path() / "answer", file);
    return true;
  }

  bool put(const std::string& name, const fs::path& file, Existing existing) const override {
    if (existing == Existing::keep && has(name)) return false;
    if (fs::file_size(file) > largest_upload)
      fail("{} is over 5 GiB, which is the most that felloe sends to S3", name);
    Strings options{"--upload-file", fs::absolute(file), "--header",
                    "content-type: " + content_type(name)};
    if (existing == Existing::keep) extend(options, {"--header", "if-none-match: *"});
    const TempDir scratch;
    const fs::path answer = scratch.path() / "answer";
    const std::string digest = sha256_of_file(file).hex();
    const CurlReply reply =
        request({.method = "PUT", .path = path_of(name), .body_sha256 = digest}, options, answer);
    if (is_accepted(reply, answer, 412)) return true;
    // A try whose answer was lost may itself have taken the name.
    return reply.repeated && get(name, answer) && sha256_of_file(answer).hex() == digest;
  }

  void remove(const std::string& name) const override {
    const TempDir scratch;
    send({.method = "DELETE", .path = path_of(name)}, {"--request", "DELETE"},
         scratch.path() / "answer", 404);
  }

  Strings list(const std::string& folder) const override {
    const TempDir scratch;
    const std::string start =
        prefix_ + folder + (folder.empty() || folder.ends_with('/') ? "" : "/");
    Strings names;
    for (Strings next{""}; !next.empty();) {
      // The signature needs the parameters in this order.
      const std::string token =
          next[0].empty() ? "" : "continuation-token=" + percent_encoded(next[0]) + "&";
      const std::string query =
          fmt::format("{}list-type=2&prefix={}", token, percent_encoded(start));
      send({.method = "GET", .path = bucket_path_, .query = query}, {}, scratch.path() / "page", 0);
      const std::string page = read_file(scratch.path() / "page");
      for (const std::string& key : elements(page, "Key")) {
        if (key.starts_with(start) && !key.ends_with('/'))
          names.push_back(key.substr(prefix_.size()));
      }
      next = elements(page, "NextContinuationToken");
      std::erase(next, "");
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  std::string path_of(const std::string& name) const {
    return bucket_path_ + "/" + percent_encoded(prefix_ + checked(name), "/");
  }

  CurlReply request_once(AwsRequest request, const Strings& options, const fs::path& answer) const {
    request.host = host_;
    if (request.body_sha256.empty()) request.body_sha256 = sha256(std::string_view()).hex();
    std::string settings =
        curl_setting("url", fmt::format("{}://{}{}{}{}", scheme_, host_, request.path,
                                        request.query.empty() ? "" : "?", request.query));
    for (const auto& [name, value] :
         sign_s3_request(request, aws_credentials(), region_, std::time(nullptr)))
      settings += curl_setting("header", fmt::format("{}: {}", name, value));
    return curl(settings, options, answer, location_);
  }

  // curl repeats what a network or a busy server makes fail. These answers need a new request: two
  // writers met at one name, or a slow try has outlived its signature or its credentials.
  CurlReply request(const AwsRequest& request, const Strings& options,
                    const fs::path& answer) const {
    static const Strings passing = split_words(
        "ConditionalRequestConflict OperationAborted RequestTimeout RequestTimeTooSkewed "
        "ExpiredToken");
    CurlReply reply = request_once(request, options, answer);
    for (const int tenths : {2, 5, 10, 20, 40}) {
      if (reply.out.starts_with('2')) break;
      if (reply.out != "409" && !felloe::has(passing, error_field(answer, "Code"))) break;
      for (int tenth = 0; tenth < tenths; ++tenth) {
        check_interrupt();
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
      const bool was_repeated = reply.repeated;
      remove_tree(answer);
      reply = request_once(request, options, answer);
      reply.repeated = reply.repeated || was_repeated;
    }
    return reply;
  }

  bool send(const AwsRequest& what, const Strings& options, const fs::path& answer,
            unsigned refusal) const {
    return is_accepted(request(what, options, answer), answer, refusal);
  }

  // Returns false if the HTTP status is `refusal`, and throws for any other failure.
  bool is_accepted(const CurlReply& reply, const fs::path& answer, unsigned refusal) const {
    const std::string& status = reply.out;
    if (status.starts_with('2')) return true;
    const std::string code = error_field(answer, "Code");
    if (parse_number(status) == refusal && code != "NoSuchBucket") return false;
    const auto header = reply.headers.find("x-amz-bucket-region");
    const std::string region =
        header != reply.headers.end() ? header->second : error_field(answer, "Region");
    if (!region.empty() && region != region_) {
      throw Error(fmt::format("{} is in the region {}, not in {}", location_, region, region_),
                  "set AWS_REGION=" + region);
    }
    throw Error(fmt::format("{} answers {} {}", location_, status, code),
                felloe::has({"301", "400", "403"}, status)
                    ? fmt::format("check the credentials, and that the region is {}", region_)
                    : "");
  }

  std::string location_, scheme_, host_, bucket_path_, prefix_, region_;
};

}  // namespace

std::unique_ptr<Bucket> open_s3_bucket(const std::string& location) {
  return std::make_unique<S3>(location);
}

}  // namespace felloe::store

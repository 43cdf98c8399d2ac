#include <algorithm>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/system.hpp"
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
    region_ = variable("AWS_REGION").value_or(variable("AWS_DEFAULT_REGION").value_or("us-east-1"));
    std::string server =
        variable("AWS_ENDPOINT_URL_S3")
            .value_or(variable("AWS_ENDPOINT_URL")
                          .value_or(fmt::format("https://s3.{}.amazonaws.com", region_)));
    if (server.ends_with('/')) server.pop_back();
    address_ = server + "/" + percent_encoded(bucket);

    const auto key = variable("AWS_ACCESS_KEY_ID");
    const auto secret = variable("AWS_SECRET_ACCESS_KEY");
    if (bucket.empty() || !key || !secret) {
      throw Error(location + " needs a bucket's name and credentials",
                  "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", ExitCode::usage);
    }
    settings_ = curl_setting("user", *key + ":" + *secret);
    if (const auto token = variable("AWS_SESSION_TOKEN"))
      settings_ += curl_setting("header", "x-amz-security-token: " + *token);
  }

  bool has(const std::string& name) const override {
    const TempDir scratch;
    return send(path_of(name), {"--head"}, scratch.path() / "answer", 404);
  }

  bool get(const std::string& name, const fs::path& file) const override {
    const TempDir scratch(fs::absolute(file).parent_path());
    if (!send(path_of(name), {}, scratch.path() / "answer", 404)) return false;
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
    const CurlReply reply = request(path_of(name), options, answer, digest);
    if (is_accepted(reply, answer, 412)) return true;
    // A try whose answer was lost may itself have taken the name.
    return reply.repeated && get(name, answer) && sha256_of_file(answer).hex() == digest;
  }

  void remove(const std::string& name) const override {
    const TempDir scratch;
    send(path_of(name), {"--request", "DELETE"}, scratch.path() / "answer", 404);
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
      send(fmt::format("?{}list-type=2&prefix={}", token, percent_encoded(start)), {},
           scratch.path() / "page", 0);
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
    return "/" + percent_encoded(prefix_ + checked(name), "/");
  }

  CurlReply request(const std::string& path, Strings options, const fs::path& answer,
                    const std::string& body_digest) const {
    extend(options, {"--aws-sigv4", fmt::format("aws:amz:{}:s3", region_), "--header",
                     "x-amz-content-sha256: " + body_digest, "--url", address_ + path});
    return curl(settings_, options, answer, location_);
  }

  bool send(const std::string& path, const Strings& options, const fs::path& answer,
            unsigned refusal) const {
    return is_accepted(request(path, options, answer, sha256(std::string_view()).hex()), answer,
                       refusal);
  }

  // Returns false if the HTTP status is `refusal`, and throws for any other failure.
  bool is_accepted(const CurlReply& reply, const fs::path& answer, unsigned refusal) const {
    const std::string& status = reply.out;
    if (status.starts_with('2')) return true;
    const Strings codes = elements(fs::exists(answer) ? read_file(answer) : "", "Code");
    if (parse_number(status) == refusal && !felloe::has(codes, "NoSuchBucket")) return false;
    throw Error(fmt::format("{} answers {} {}", location_, status, join(codes, " ")),
                status == "403" ? "check the AWS_* credentials and region" : "");
  }

  std::string location_, address_, prefix_, region_, settings_;
};

}  // namespace

std::unique_ptr<Bucket> open_s3_bucket(const std::string& location) {
  return std::make_unique<S3>(location);
}

}  // namespace felloe::store

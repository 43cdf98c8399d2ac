#include "provenance/envelope.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace felloe::provenance {
namespace {

std::string text_field(const Json& object, const char* key) {
  if (!object.contains(key) || !object.at(key).is_string()) {
    fail("it is not a DSSE envelope: it has no text called \"{}\"", key);
  }
  return object.at(key).get<std::string>();
}

Bytes base64_field(const Json& object, const char* key) {
  const auto bytes = from_base64(text_field(object, key));
  if (!bytes) fail("it is not a DSSE envelope: \"{}\" is not base64", key);
  return {bytes->begin(), bytes->end()};
}

Envelope envelope_of(const Json& object) {
  Envelope envelope{.payload_type = text_field(object, "payloadType"),
                    .payload = std::string(ByteView(base64_field(object, "payload")).text())};
  if (!object.contains("signatures")) return envelope;
  for (const Json& signature : object.at("signatures")) {
    envelope.signatures.push_back({.bytes = base64_field(signature, "sig")});
  }
  return envelope;
}

}  // namespace

std::vector<Envelope> Envelope::parse_all(std::string_view text) {
  const Strings lines = split_lines(trim(text));
  const bool one_a_line = !lines.empty() && trim(lines.front()).ends_with('}');
  if (!one_a_line) return {envelope_of(parse_json(text, "the envelope"))};
  std::vector<Envelope> envelopes;
  for (const std::string& line : lines) {
    if (!trim(line).empty()) envelopes.push_back(envelope_of(parse_json(line, "the envelope")));
  }
  return envelopes;
}

std::string Envelope::line() const {
  Json list = Json::array();
  for (const Signature& signature : signatures) {
    list.push_back({{"keyid", signature.key_id}, {"sig", to_base64(signature.bytes)}});
  }
  return compact_json({{"payloadType", payload_type},
                       {"payload", to_base64(ByteView(payload))},
                       {"signatures", list}}) +
         "\n";
}

std::string Envelope::message() const {
  return fmt::format("DSSEv1 {} {} {} {}", payload_type.size(), payload_type, payload.size(),
                     payload);
}

}  // namespace felloe::provenance

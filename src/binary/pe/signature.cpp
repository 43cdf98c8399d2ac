#include "binary/pe/signature.hpp"

#include <openssl/pem.h>
#include <openssl/pkcs7.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/file.hpp"
#include "binary/limit.hpp"

namespace felloe::pe {
namespace {

template <typename T, void (*release)(T*)>
struct Release {
  void operator()(T* object) const { release(object); }
};
template <typename T, void (*release)(T*)>
using Owned = std::unique_ptr<T, Release<T, release>>;
using Pkcs7 = Owned<PKCS7, PKCS7_free>;
using Store = Owned<X509_STORE, X509_STORE_free>;
using Hash = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

constexpr Limit size_limit{16'000'000, "bytes in a signature"};
constexpr const char* nested_signature = "1.3.6.1.4.1.311.2.4.1";
constexpr const char* rfc3161_timestamp = "1.3.6.1.4.1.311.3.3.1";
constexpr const char* countersignature = "1.2.840.113549.1.9.6";

// All but the checksum, the certificate table and its entry. A signer first pads to 8 bytes.
std::vector<ByteView> covered_pieces(const File& file) {
  static constexpr std::array<std::uint8_t, 8> zeros{};
  const ByteView bytes = file.bytes();
  const auto entry = file.table_entry(Table::certificates);
  if (!entry) fail("its header has no room for a signature");
  const std::uint64_t sum = file.header().checksum_offset();
  const std::uint64_t end =
      file.certificates().empty() ? bytes.size() : file.table(Table::certificates).address;
  return {bytes.sub(0, sum), bytes.sub(sum + 4, *entry - sum - 4),
          bytes.sub(*entry + 8, end - *entry - 8), ByteView(zeros.data(), (8 - end % 8) % 8)};
}

std::string digest_of(const EVP_MD* kind, const std::vector<ByteView>& pieces) {
  const Hash hash(EVP_MD_CTX_new());
  if (kind == nullptr || EVP_DigestInit(hash.get(), kind) != 1) fail("its digest is unknown");
  for (const ByteView piece : pieces) EVP_DigestUpdate(hash.get(), piece.data(), piece.size());
  std::string digest(EVP_MD_get_size(kind), '\0');
  EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

ByteView view_of(const ASN1_STRING* string) {
  return {ASN1_STRING_get0_data(string), static_cast<std::size_t>(ASN1_STRING_length(string))};
}

// The content of the DER element at the start of `bytes`.
ByteView der_content(ByteView bytes) {
  const unsigned char* at = bytes.data();
  long length = 0;
  int tag = 0, kind = 0;
  if ((ASN1_get_object(&at, &length, &tag, &kind, static_cast<long>(bytes.size())) & 0x80) != 0) {
    fail("it is malformed");
  }
  return bytes.sub(at - bytes.data(), length);
}

Pkcs7 parse(ByteView der) {
  const unsigned char* at = der.data();
  Pkcs7 signature(d2i_PKCS7(nullptr, &at, static_cast<long>(der.size())));
  if (!signature || !PKCS7_type_is_signed(signature) || signature->d.sign == nullptr ||
      sk_PKCS7_SIGNER_INFO_num(signature->d.sign->signer_info) != 1) {
    fail("it is malformed");
  }
  return signature;
}

X509_ATTRIBUTE* unsigned_attribute(const PKCS7_SIGNER_INFO* info, const char* id) {
  const Owned<ASN1_OBJECT, ASN1_OBJECT_free> object(OBJ_txt2obj(id, 1));
  const int index = X509at_get_attr_by_OBJ(info->unauth_attr, object.get(), -1);
  return index < 0 ? nullptr : X509at_get_attr(info->unauth_attr, index);
}

void note_digest(int kind, const char* use, Strings& weaknesses) {
  if (kind == NID_sha1 || kind == NID_md5 || kind == NID_md2 || kind == NID_md4) {
    weaknesses.push_back(fmt::format("{} for {}", OBJ_nid2sn(kind), use));
  }
}

// The content is SEQUENCE { what kind of file, its digest }, and is signed without its own header.
void check_content(const File& file, const PKCS7& signature, PKCS7_SIGNER_INFO* info,
                   X509* certificate, Strings& weaknesses) {
  const PKCS7* inner = signature.d.sign->contents;
  if (inner == nullptr || !PKCS7_type_is_other(const_cast<PKCS7*>(inner)) ||
      inner->d.other == nullptr || inner->d.other->type != V_ASN1_SEQUENCE) {
    fail("it is no Authenticode signature");
  }
  const ByteView content = der_content(view_of(inner->d.other->value.sequence));
  const ByteView rest = content.from(der_content(content).end() - content.begin());
  const unsigned char* at = rest.data();
  const Owned<X509_SIG, X509_SIG_free> stated(
      d2i_X509_SIG(nullptr, &at, static_cast<long>(rest.size())));
  if (!stated) fail("it is malformed");
  const X509_ALGOR* algorithm = nullptr;
  const ASN1_OCTET_STRING* digest = nullptr;
  X509_SIG_get0(stated.get(), &algorithm, &digest);
  note_digest(OBJ_obj2nid(algorithm->algorithm), "the file", weaknesses);
  if (view_of(digest).text() !=
      digest_of(EVP_get_digestbyobj(algorithm->algorithm), covered_pieces(file))) {
    fail("the file was altered after signing");
  }

  const EVP_MD* kind = EVP_get_digestbyobj(info->digest_alg->algorithm);
  const ASN1_OCTET_STRING* attested = PKCS7_digest_from_attributes(info->auth_attr);
  Bytes attributes(std::max(0, ASN1_item_i2d(reinterpret_cast<ASN1_VALUE*>(info->auth_attr),
                                             nullptr, ASN1_ITEM_rptr(PKCS7_ATTR_VERIFY))));
  unsigned char* out = attributes.data();
  ASN1_item_i2d(reinterpret_cast<ASN1_VALUE*>(info->auth_attr), &out,
                ASN1_ITEM_rptr(PKCS7_ATTR_VERIFY));
  const ByteView value = view_of(info->enc_digest);
  const Hash hash(EVP_MD_CTX_new());
  if (attested == nullptr || view_of(attested).text() != digest_of(kind, {content}) ||
      EVP_DigestVerifyInit(hash.get(), nullptr, kind, nullptr, X509_get0_pubkey(certificate)) !=
          1 ||
      EVP_DigestVerify(hash.get(), value.data(), value.size(), attributes.data(),
                       attributes.size()) != 1) {
    fail("it was not made with the key of its certificate");
  }
}

Store read_anchors(const std::vector<fs::path>& files) {
  Store store(X509_STORE_new());
  for (const fs::path& file : files) {
    const std::string text = read_file(file);
    const Owned<BIO, BIO_free_all> in(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
    for (bool first = true;; first = false) {
      const Owned<X509, X509_free> one(PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr));
      if (!one && first) fail("{} holds no certificate in PEM form", file);
      if (!one) break;
      X509_STORE_add_cert(store.get(), one.get());
    }
  }
  return store;
}

std::string distrust(X509_STORE* anchors, const PKCS7& signature, X509* certificate, bool stamped) {
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> chain(X509_STORE_CTX_new());
  X509_STORE_CTX_init(chain.get(), anchors, certificate, signature.d.sign->cert);
  X509_STORE_CTX_set_flags(chain.get(),
                           X509_V_FLAG_PARTIAL_CHAIN | (stamped ? X509_V_FLAG_NO_CHECK_TIME : 0));
  if (X509_verify_cert(chain.get()) != 1) {
    return X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain.get()));
  }
  const bool for_code = (X509_get_extended_key_usage(certificate) & XKU_CODE_SIGN) != 0;
  return for_code ? "" : "its certificate is not for signing code";
}

Signature check(const File& file, ByteView der, X509_STORE* anchors, bool outermost) {
  const Pkcs7 parsed = parse(der);
  PKCS7_SIGNER_INFO* info = sk_PKCS7_SIGNER_INFO_value(parsed->d.sign->signer_info, 0);
  X509* certificate = PKCS7_cert_from_signer_info(parsed.get(), info);
  const EVP_PKEY* key = certificate != nullptr ? X509_get0_pubkey(certificate) : nullptr;
  if (key == nullptr) fail("it lacks the signer's certificate");
  Signature signature;
  std::array<char, 256> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, name.data(),
                            name.size());
  for (const char c : std::string_view(name.data()))
    signature.signer += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  signature.timestamped = unsigned_attribute(info, rfc3161_timestamp) != nullptr ||
                          unsigned_attribute(info, countersignature) != nullptr;
  check_content(file, *parsed, info, certificate, signature.weaknesses);
  int certificate_digest = NID_undef;
  X509_get_signature_info(certificate, &certificate_digest, nullptr, nullptr, nullptr);
  note_digest(certificate_digest, "the certificate", signature.weaknesses);
  if (EVP_PKEY_get_security_bits(key) < 112) {
    signature.weaknesses.push_back(fmt::format("a key of {} bits", EVP_PKEY_get_bits(key)));
  }
  if (anchors != nullptr) {
    signature.distrust = distrust(anchors, *parsed, certificate, signature.timestamped);
  }
  X509_ATTRIBUTE* nested = outermost ? unsigned_attribute(info, nested_signature) : nullptr;
  for (int i = 0; nested != nullptr && i < std::min(X509_ATTRIBUTE_count(nested), 8); ++i) {
    const ASN1_TYPE* item = X509_ATTRIBUTE_get0_type(nested, i);
    if (item->type != V_ASN1_SEQUENCE) fail("it is malformed");
    const Signature other = check(file, view_of(item->value.sequence), anchors, false);
    if (other.weaknesses.empty()) signature.weaknesses.clear();
    if (other.distrust.empty()) signature.distrust.clear();
  }
  return signature;
}

}  // namespace

std::optional<Signature> read_signature(const File& file, const std::vector<fs::path>& anchors) {
  if (file.table(Table::certificates).empty()) return std::nullopt;
  const Store store = anchors.empty() ? nullptr : read_anchors(anchors);
  try {
    const ByteView table = file.certificates();
    if (table.size() < 8) fail("it is cut off");
    if (table.end() != file.bytes().end()) fail("data was added after signing");
    const std::uint64_t length = table.read<std::uint32_t>(0);
    if (length < 8 || length > table.size() || table.read<std::uint16_t>(6) != 2) {
      fail("it is malformed");
    }
    size_limit.check(length);
    return check(file, table.sub(8, length - 8), store.get(), true);
  } catch (const Error& error) {
    return Signature{.fault = error.what()};
  }
}

Digest signed_digest(const File& file) {
  Sha256 hash;
  for (const ByteView piece : covered_pieces(file)) hash.update(piece);
  return hash.finish();
}

}  // namespace felloe::pe

#include "provenance/key.hpp"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <array>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace felloe::provenance {
namespace {

template <typename T, typename Free>
auto owned(T* pointer, Free free) {
  return std::unique_ptr<T, Free>(pointer, free);
}

// The machine's openssl.cnf may name providers, which a static program cannot load.
std::string read_pem(const fs::path& path) {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return read_file(path);
}

auto reader_of(const std::string& text) {
  constexpr std::size_t most = std::size_t{16} << 20;
  return owned(BIO_new_mem_buf(text.data(), static_cast<int>(std::min(text.size(), most))),
               BIO_free);
}

struct Prompt {
  std::optional<std::string> passphrase;
  bool asked = false;
};

// Replaces OpenSSL's own callback, which would wait at the terminal.
int give_passphrase(char* buffer, int room, int /*writing*/, void* data) {
  Prompt& prompt = *static_cast<Prompt*>(data);
  prompt.asked = true;
  if (!prompt.passphrase || std::ssize(*prompt.passphrase) > room) return -1;
  return static_cast<int>(prompt.passphrase->copy(buffer, room));
}

std::string curve_of(const EVP_PKEY* key) {
  std::array<char, 64> name{};
  EVP_PKEY_get_group_name(key, name.data(), name.size(), nullptr);
  return name.data();
}

const char* digest_for_curve(int bits) {
  if (bits == 256) return "SHA256";
  if (bits == 384) return "SHA384";
  return "SHA512";
}

std::string public_text(EVP_PKEY* key) {
  std::array<std::uint8_t, 32> raw{};
  std::size_t size = raw.size();
  if (EVP_PKEY_is_a(key, "ED25519") && EVP_PKEY_get_raw_public_key(key, raw.data(), &size) == 1) {
    return to_hex({raw.data(), size});
  }
  const auto out = owned(BIO_new(BIO_s_mem()), BIO_free);
  if (PEM_write_bio_PUBKEY(out.get(), key) != 1) fail("cannot encode the public key");
  char* text = nullptr;
  size = BIO_get_mem_data(out.get(), &text);
  return {text, size};
}

bool use_pss(EVP_PKEY_CTX* context, int salt_length) {
  return EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PSS_PADDING) > 0 &&
         EVP_PKEY_CTX_set_rsa_pss_saltlen(context, salt_length) > 0;
}

}  // namespace

SigningKey::SigningKey(EVP_PKEY* key, const fs::path& path) : key_(key, EVP_PKEY_free) {
  constexpr int fewest_rsa_bits = 2048;
  const int bits = EVP_PKEY_get_bits(key);
  if (EVP_PKEY_is_a(key, "ED25519")) {
    type_ = scheme_ = "ed25519";
  } else if (EVP_PKEY_is_a(key, "RSA") && bits >= fewest_rsa_bits) {
    type_ = "rsa";
    scheme_ = "rsassa-pss-sha256";
    digest_ = "SHA256";
  } else if (has({"prime256v1", "secp384r1", "secp521r1"}, curve_of(key))) {
    type_ = "ecdsa";
    scheme_ = fmt::format("ecdsa-sha2-nistp{}", bits);
    digest_ = digest_for_curve(bits);
  } else {
    throw Error(fmt::format("{}: this {} key of {} bits is not supported", path,
                            EVP_PKEY_get0_type_name(key), bits),
                "use Ed25519, ECDSA on P-256, P-384 or P-521, or RSA of 2048 bits or more");
  }
}

SigningKey SigningKey::read_private(const fs::path& path,
                                    const std::optional<std::string>& passphrase) {
  const std::string text = read_pem(path);
  Prompt prompt{passphrase};
  if (auto* key =
          PEM_read_bio_PrivateKey(reader_of(text).get(), nullptr, give_passphrase, &prompt)) {
    return {key, path};
  }
  if (prompt.asked && passphrase) fail("{}: the passphrase is wrong", path);
  if (prompt.asked) {
    throw Error(fmt::format("{}: the key is encrypted", path),
                "put its passphrase in FELLOE_KEY_PASSPHRASE");
  }
  throw Error(fmt::format("{} holds no private key in PEM form", path),
              "make one with `openssl genpkey -algorithm ed25519 -out key.pem`");
}

SigningKey SigningKey::read_public(const fs::path& path) {
  const std::string text = read_pem(path);
  Prompt prompt;
  if (auto* key = PEM_read_bio_PUBKEY(reader_of(text).get(), nullptr, give_passphrase, &prompt)) {
    return {key, path};
  }
  const auto certificate =
      owned(PEM_read_bio_X509(reader_of(text).get(), nullptr, give_passphrase, &prompt), X509_free);
  if (auto* key = certificate ? X509_get_pubkey(certificate.get()) : nullptr) return {key, path};
  throw Error(fmt::format("{} holds no public key or certificate in PEM form", path),
              "`openssl pkey -pubout -in key.pem` prints the public half of a private key");
}

// The hash of canonical JSON, in which the line ends of a PEM key stand unescaped.
std::string SigningKey::id() const {
  return sha256(fmt::format(R"({{"keytype":"{}","keyval":{{"public":"{}"}},"scheme":"{}"}})", type_,
                            public_text(key_.get()), scheme_))
      .hex();
}

Bytes SigningKey::sign(ByteView message) const {
  const auto context = owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_PKEY_CTX* settings = nullptr;
  std::size_t size = EVP_PKEY_get_size(key_.get());
  Bytes signature(size);
  if (EVP_DigestSignInit_ex(context.get(), &settings, digest_, nullptr, nullptr, key_.get(),
                            nullptr) != 1 ||
      (type_ == "rsa" && !use_pss(settings, RSA_PSS_SALTLEN_DIGEST)) ||
      EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) != 1) {
    fail("OpenSSL could not sign with this {} key", type_);
  }
  signature.resize(size);
  return signature;
}

bool SigningKey::verifies(ByteView message, ByteView signature) const {
  const auto holds = [&](bool pss) {
    const auto context = owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    EVP_PKEY_CTX* settings = nullptr;
    return EVP_DigestVerifyInit_ex(context.get(), &settings, digest_, nullptr, nullptr, key_.get(),
                                   nullptr) == 1 &&
           (!pss || use_pss(settings, RSA_PSS_SALTLEN_AUTO)) &&
           EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(),
                            message.size()) == 1;
  };
  return holds(false) || (type_ == "rsa" && holds(true));
}

std::optional<Bytes> SigningKey::der_of_bare_signature(ByteView signature) const {
  const int half = (EVP_PKEY_get_bits(key_.get()) + 7) / 8;
  if (type_ != "ecdsa" || std::ssize(signature) != 2L * half) return std::nullopt;
  const auto pair = owned(ECDSA_SIG_new(), ECDSA_SIG_free);
  ECDSA_SIG_set0(pair.get(), BN_bin2bn(signature.data(), half, nullptr),
                 BN_bin2bn(signature.data() + half, half, nullptr));
  Bytes der(std::max(i2d_ECDSA_SIG(pair.get(), nullptr), 0));
  std::uint8_t* out = der.data();
  i2d_ECDSA_SIG(pair.get(), &out);
  return der;
}

}  // namespace felloe::provenance

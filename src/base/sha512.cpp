#include "base/sha512.hpp"

#define OPENSSL_SUPPRESS_DEPRECATED  // see hash.cpp
#include <openssl/sha.h>

namespace felloe {

Bytes sha384(ByteView bytes) {
  Bytes digest(SHA384_DIGEST_LENGTH);
  SHA512_CTX context;
  SHA384_Init(&context);
  SHA384_Update(&context, bytes.data(), bytes.size());
  SHA384_Final(digest.data(), &context);
  return digest;
}

Bytes sha512(ByteView bytes) {
  Bytes digest(SHA512_DIGEST_LENGTH);
  SHA512_CTX context;
  SHA512_Init(&context);
  SHA512_Update(&context, bytes.data(), bytes.size());
  SHA512_Final(digest.data(), &context);
  return digest;
}

}  // namespace felloe

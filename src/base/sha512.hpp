// The longer SHA-2 digests, which a RECORD may use in place of SHA-256.
#pragma once

#include "base/bytes.hpp"

namespace felloe {

Bytes sha384(ByteView bytes);
Bytes sha512(ByteView bytes);

}  // namespace felloe

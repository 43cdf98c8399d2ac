// Authenticode signatures: reading and checking them, offline. Making one is a signer's job.
#pragma once

#include "base/format.hpp"
#include "base/hash.hpp"
#include "binary/pe/file.hpp"

namespace felloe::pe {

struct Signature {
  std::string fault;   // why it does not hold for these bytes; empty if it does
  std::string signer;  // the certificate's subject
  bool timestamped = false;
  // Such as "a SHA1 digest". Empty if this signature, or one nested in it, has none.
  Strings weaknesses;
  std::string distrust;  // why no chain leads to an anchor, where anchors were given

  bool intact() const { return fault.empty(); }
};

// Nothing for an unsigned file. `anchors` are PEM files of certificates to trust: roots,
// intermediates or the signer's own. Revocation is not checked, nor is a timestamp's own
// signature; a certificate may have expired if there is a timestamp.
std::optional<Signature> read_signature(const File& file,
                                        const std::vector<fs::path>& anchors = {});

// The hash of the bytes that a signature covers, so signing does not change it.
Digest signed_digest(const File& file);

}  // namespace felloe::pe

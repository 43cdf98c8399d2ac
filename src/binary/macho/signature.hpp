// Code signatures. A Mac with Apple silicon runs no code without one, and any edit breaks it.
//
// A signature is a set of blobs at the end of the file. One of them, the code directory, has a hash
// of each page before it. An ad hoc signature has no more than that. A Developer ID's also signs
// the directory, which felloe neither does nor checks.
#pragma once

#include "binary/macho/image.hpp"

namespace felloe::macho {

enum class Signature { none, broken, ad_hoc, identity };

// Compares every page with its hash. Never throws.
Signature check_signature(const Image& image);
// Whether macOS refuses the image for the state of its signature.
bool is_refused(const Image& image, Signature signature);

std::uint64_t ad_hoc_signature_size(std::uint64_t code_size, std::string_view identifier);
// `code` is the edited `image` up to its signature, in pieces. The result is in the form that
// linkers write, which other tools replace without being forced to.
Bytes ad_hoc_signature(const Image& image, const std::vector<ByteView>& code,
                       std::string_view identifier);

}  // namespace felloe::macho

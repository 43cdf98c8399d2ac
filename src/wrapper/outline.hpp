// A short stand-in for the preprocessor's output, which ccache would otherwise parse and hash for
// every cache hit. ccache makes only its key from it, and compiles the source itself.
#pragma once

#include <string>
#include <string_view>

namespace felloe::wrapper {

// It has each file name and each line that ccache acts on once, and a digest of the rest. ccache
// therefore tells two outlines apart exactly where it would tell the outputs apart. Lines that hold
// `folder_name` are kept too, so that the outline can serve a job in another folder.
std::string outline_of(std::string_view preprocessed, std::string_view folder_name);

}  // namespace felloe::wrapper

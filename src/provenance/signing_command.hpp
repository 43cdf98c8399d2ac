// A user's signing command, as this machine's shell runs it.
#pragma once

#include "base/process.hpp"

namespace felloe::provenance {

// Fills in {input} and {output}. The command also gets `input` as its standard input.
Command signing_command(const std::string& line, const fs::path& input, const fs::path& output);

}  // namespace felloe::provenance

// Sizes as people type them.
#pragma once

#include <cstdint>
#include <string>

namespace felloe {

// "500M", "1.5 GB" or "20Gi", in bytes. Throws a usage error for other text.
std::uint64_t parse_size(const std::string& text);

// The memory that this process and its children may use: the machine's, or their control group's.
std::uint64_t usable_memory();

}  // namespace felloe

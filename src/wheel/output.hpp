// Writes members and their RECORD. Compressing, hashing and writing all overlap, and the bytes do
// not depend on the number of threads or on what the cache holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wheel/content.hpp"
#include "zip/writer.hpp"

namespace felloe::wheel {

struct OutputMember {
  std::string_view name;
  unsigned mode = 0644;
  zip::DosTime time = 0;
  const Content* content = nullptr;
};

// Adds the members in the order given, and returns their lines for RECORD.
// `level` is that of WriteOptions.
std::string write_members(zip::Writer& writer, const std::vector<OutputMember>& members,
                          std::optional<int> level);

}  // namespace felloe::wheel

// The pages of a simple index (API version 1.1), as HTML and as JSON.
#pragma once

#include <cstdint>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::publish {

struct IndexedFile {
  std::string sha256;
  std::uint64_t size = 0;
  std::string requires_python;
  std::string metadata_sha256;
  std::string upload_time;
};

// By file name. The files lie beside their page.
using IndexedFiles = std::map<std::string, IndexedFile>;

struct Page {
  std::string html, json;
};

Page root_page(const Strings& projects);
Page project_page(const std::string& project, const IndexedFiles& files);

// Empty for text that project_page() did not write.
IndexedFiles read_project_page(std::string_view json);

// "2026-01-01T10:00:00Z"
std::string time_text_now();

}  // namespace felloe::publish

// Puts the files of `source.downloads` into a copy of the source.
#pragma once

#include "recipe/build.hpp"
#include "tools/download.hpp"

namespace felloe::jobs {

struct ListedDownload {
  std::string name;  // the line's first other field, if it has one
  std::string url;
  tools::Checksum checksum;
};

// Each line has a URL and a hash, between semicolons, commas or spaces. `#` starts a comment line.
std::vector<ListedDownload> read_download_list(const fs::path& file);

struct DownloadPlaces {
  fs::path top;  // of the copy; its parent is free for scratch files
  fs::path project;
  fs::path recipe_folder;
};

void add_download(const recipe::Options& table, const DownloadPlaces& places, bool offline);

}  // namespace felloe::jobs

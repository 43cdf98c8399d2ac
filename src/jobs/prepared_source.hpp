// The source as a job gets it: with the recipe's downloads and patches, and perhaps only in part.
#pragma once

#include "jobs/setup.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {

// Takes and gives the digest of a stored tree.
std::string prepare_source(const std::string& tree, const SourceInput& source,
                           const fs::path& recipe_folder, bool offline);

// The files that the source's patterns select and those that preparing added, without any .git.
store::Tree selected_files(const std::string& prepared_tree, const std::string& original_tree,
                           const SourceInput& source);

// Whether a name in a tree is a .git folder or lies in one.
bool is_in_repository_folder(const std::string& name);

}  // namespace felloe::jobs

// The recipe's settings, as the options of the layers that act on them.
#pragma once

#include "authenticode/code_signer.hpp"
#include "identity/identity.hpp"
#include "recipe/build.hpp"
#include "scan/scan.hpp"

namespace felloe::pipeline {

Os os_of(const recipe::Build& build);

identity::IdentityOptions identity_options(const recipe::Identity& identity);
std::unique_ptr<authenticode::CodeSigner> code_signer(const recipe::Build& build,
                                                      const fs::path& recipe_folder);
scan::ScanOptions scan_options(const recipe::Scan& scan);

// The one value of a field of a table in a list; empty where it is not set.
std::string field_of(const recipe::Options& table, const std::string& name);

// Refuses at plan time what those layers would refuse.
void check_options(const recipe::Build& build);

}  // namespace felloe::pipeline

// The recipe's settings, as the options of the layers that act on them.
#pragma once

#include "codesign/code_signer.hpp"
#include "identity/identity.hpp"
#include "model/step.hpp"
#include "recipe/build.hpp"
#include "scan/scan.hpp"

namespace felloe::jobs {

identity::IdentityOptions identity_options(const recipe::Identity& identity);
scan::ScanOptions scan_options(const recipe::Scan& scan);
codesign::SigningOptions signing_options(const recipe::Authenticode& windows,
                                         const recipe::Codesign& macos,
                                         const fs::path& recipe_folder);

// Refuses at plan time what those layers would refuse in the steps up to `until`.
void check_options(const recipe::Build& build, const fs::path& recipe_folder, Step until);

// The one value of a field of a table in a list; empty where it is not set.
std::string field_of(const recipe::Options& table, const std::string& name);
// All of its values.
Strings values_of(const recipe::Options& table, const std::string& name);

// The file of a requirement such as "-r FILE".
std::optional<std::string> requirements_file(std::string_view requirement);

}  // namespace felloe::jobs

// The Rust crates of a build, from the calls that cargo made to the compiler. So the list has what
// the chosen features and the target needed, and not all that Cargo.lock names.
#pragma once

#include "sbom/sbom.hpp"
#include "wrapper/rustc_call.hpp"

namespace felloe::sbom {

FELLOE_FIELDS(LicenceText, name, text)
FELLOE_FIELDS(Package, name, version, licence, origin, purl, url, supplier, texts)
FELLOE_FIELDS(Crate, package, is_linked)

// Each package once, by name and version. It reads licence texts from the crates' folders.
std::vector<Crate> crates_of(const std::vector<wrapper::CompiledCrate>& compiled);

}  // namespace felloe::sbom

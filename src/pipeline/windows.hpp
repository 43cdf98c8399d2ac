// What the jobs do besides for a Windows wheel.
#pragma once

#include "authenticode/authenticode.hpp"
#include "pipeline/workspace.hpp"
#include "repair/repair.hpp"

namespace felloe::pipeline {

bool is_for_windows(const recipe::Build& build);

// After compiling: the DLLs that the build made and the wheel needs join the tree `libraries`.
// Their PDBs and the wheel's, with the commit that they are of, are the tree `pdbs`.
void keep_windows_leftovers(Workspace& workspace, const environment::Environment& environment,
                            const fs::path& wheel_file);

// Adds the recipe's keys for Windows, and the folders where DLLs lie beside those of libraries.
void add_windows_options(const environment::Environment& environment,
                         repair::RepairOptions& options);

authenticode::AuthenticodeOptions authenticode_options(const recipe::Build& build,
                                                       const fs::path& recipe_folder);

// Before the repair strips it: MinGW's DWARF goes where gdb asks a debuginfod server for it.
void keep_dwarf(Workspace& workspace, const wheel::Wheel& wheel);

// After the repair: signs, then files the PDBs under `symbols`.
void sign_and_store_pdbs(Workspace& workspace, wheel::Wheel& wheel,
                         const repair::RepairResult& repaired);

}  // namespace felloe::pipeline

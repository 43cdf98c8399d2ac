// Windows wheels from Linux: conda-forge's MinGW-w64, which links the UCRT as CPython does. The
// build backend runs on a Linux Python that is made to describe the Windows one.
#pragma once

#include "environment/environment.hpp"
#include "environment/wrappers.hpp"

namespace felloe::environment {

// Whether the build is for Windows, and runs in the conda environment.
bool uses_mingw(const recipe::Build& build);

// As conda_specifications().
Strings mingw_specifications(const recipe::Build& build);

// Installs the toolchain and the recipe's packages, and gives the content of the wrappers' folder.
FolderContent open_mingw(const Request& request, Toolchain& toolchain, Variables& variables);

// The lines of a CMake toolchain file.
std::string mingw_cmake_lines(const Request& request, const Toolchain& toolchain);

// The folder of python.exe.
fs::path windows_python(tools::Provisioner& provisioner, const recipe::Build& build);

void describe_windows_python(Environment& environment);

// NumPy's headers hold the sizes of C types, so those of Windows replace those of Linux.
void use_windows_headers(const Environment& environment, const tools::Venv& venv);

}  // namespace felloe::environment

// conda-forge's Python for Windows, as a cross build sees it: its headers and import libraries, and
// a Linux Python that is made to describe it to the build backend.
#pragma once

#include "toolchain/request.hpp"
#include "tools/venv.hpp"

namespace felloe::toolchain {

tools::CondaRequest windows_python_request(const Interpreter& python);
// Installs it, and returns the folder of python.exe.
fs::path windows_python(tools::Provisioner& provisioner, const Interpreter& python);

// "python312", "python313t"
std::string python_library(const Interpreter& python);

// The installer's arguments for getting Windows wheels.
Strings windows_install_arguments();

// Makes CMake's searches for Python find this one.
std::string windows_python_cmake_lines(const Request& request);

void describe_windows_python(const Request& request, Variables& variables);

// NumPy's headers hold the sizes of C types, so those of Windows replace those of Linux.
void use_windows_numpy_headers(const Request& request, const tools::Venv& venv);

}  // namespace felloe::toolchain

// One of two libraries that must share a single C++ runtime.
#pragma once

#include <iosfwd>
#include <string>
#include <system_error>

namespace core {

void throw_runtime_error();
void throw_filesystem_error();
std::string make_string(std::size_t size);
void write_to(std::ostream& stream);
void write_to_cout();
std::error_code make_error();
int uncaught();
void exit_thread();

}  // namespace core

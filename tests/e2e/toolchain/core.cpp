#include "core.hpp"

#include <pthread.h>

#include <filesystem>
#include <iostream>

namespace core {

void throw_runtime_error() {
  throw std::runtime_error("from core");
}
void throw_filesystem_error() {
  static_cast<void>(std::filesystem::file_size("/no/such/file"));
}
std::string make_string(std::size_t size) {
  return std::string(size, 'x');
}
void write_to(std::ostream& stream) {
  stream << 1.5 << ' ' << 12345;
}
void write_to_cout() {
  std::cout << "core";
}
std::error_code make_error() {
  return std::make_error_code(std::errc::timed_out);
}
int uncaught() {
  return std::uncaught_exceptions();
}
void exit_thread() {
  pthread_exit(nullptr);
}

}  // namespace core

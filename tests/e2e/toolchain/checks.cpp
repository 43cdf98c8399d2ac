// answer() runs the check that the variable CHECK numbers: 1 if it holds, and -1 past the last.
// Each needs a process of its own, since a broken runtime often survives the first.
#include <omp.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <locale>
#include <memory_resource>
#include <regex>
#include <sstream>
#include <thread>
#if __has_include(<format>)
#include <format>
#endif

#include "core.hpp"

namespace {

template <typename Exception, typename Work>
bool throws(Work work) {
  try {
    work();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

struct Commas : std::numpunct<char> {
  char do_thousands_sep() const override { return ','; }
  std::string do_grouping() const override { return "\3"; }
};

struct Unwound {
  int& seen;
  ~Unwound() { seen = core::uncaught() + 10; }
};

using Check = bool (*)();

const Check between_libraries[] = {
    [] { return throws<std::runtime_error>(core::throw_runtime_error); },
    [] { return throws<std::filesystem::filesystem_error>(core::throw_filesystem_error); },
    [] { return core::make_string(0).empty() && core::make_string(100) == std::string(100, 'x'); },
    [] {
      std::ostringstream text;
      core::write_to(text);
      return text.str() == "1.5 12345";
    },
    [] {
      std::ostringstream text;
      auto* const before = std::cout.rdbuf(text.rdbuf());
      core::write_to_cout();
      std::cout.rdbuf(before);
      return text.str() == "core";
    },
    // With the old ABI each library has its own error categories: see docs/environments.md.
    [] { return _GLIBCXX_USE_CXX11_ABI == 0 || core::make_error() == std::errc::timed_out; },
    [] {
      int seen = 0;
      throws<int>([&] {
        const Unwound unwound{seen};
        throw 1;
      });
      return seen == 11;
    },
    [] {
      int seen = 0;
      std::thread([&] {
        const Unwound unwound{seen};
        core::exit_thread();
      }).join();
      return seen >= 10;
    },
};

const Check within_one[] = {
    [] { return std::regex_match("ab12", std::regex("[[:alpha:]]+\\d+")); },
    [] { return std::use_facet<std::ctype<char>>(std::locale()).toupper('a') == 'A'; },
    [] {
      std::ostringstream text;
      text.imbue(std::locale(std::locale::classic(), new Commas));
      text << 1234567;
      return text.str() == "1,234,567";
    },
    [] {
      const auto path = std::filesystem::temp_directory_path() / std::to_string(getpid());
      std::ofstream(path) << 2.25;
      double value = 0;
      std::ifstream(path) >> value;
      return value == 2.25 && std::filesystem::remove(path);
    },
    [] {
      std::ifstream file("/no/such/file");
      return throws<std::exception>([&] { file.exceptions(std::ios::failbit); });
    },
    [] {
      char text[32];
      return std::string(text, std::to_chars(text, text + sizeof text, 0.1).ptr) == "0.1";
    },
#ifdef __cpp_lib_format
    [] { return std::format("{:>6.2f}", 3.14159) == "  3.14"; },
#endif
    [] {
      return throws<std::runtime_error>(
          [] { std::async(std::launch::async, core::throw_runtime_error).get(); });
    },
    [] { return !std::string(std::system_error(2, std::generic_category(), "x").what()).empty(); },
    [] {
      std::pmr::monotonic_buffer_resource pool;
      return std::pmr::vector<int>(1000, 7, &pool).back() == 7;
    },
    [] {
      int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
      threads += omp_get_num_threads();
      return threads == 9;
    },
};

}  // namespace

extern "C" int answer() {
  std::size_t number = std::strtoul(std::getenv("CHECK"), nullptr, 10);
  if (number < std::size(between_libraries)) return between_libraries[number]();
  number -= std::size(between_libraries);
  return number < std::size(within_one) ? within_one[number]() : -1;
}

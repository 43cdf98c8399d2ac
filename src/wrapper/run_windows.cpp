#include "base/error.hpp"
#include "wrapper/preprocessor_cache.hpp"
#include "wrapper/run.hpp"

namespace felloe::wrapper {

bool can_wrap_compilers() {
  return false;
}

bool is_in_front_of_preprocessor(const std::string&) {
  return false;
}

void preprocess_through_cache(Strings) {
  fail("compilers have no wrappers on Windows");
}

void run(Strings) {
  fail("compilers have no wrappers on Windows");
}

}  // namespace felloe::wrapper

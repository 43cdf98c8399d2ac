#include "base/error.hpp"
#include "wrapper/preprocessor_cache.hpp"

namespace felloe::wrapper {

// Only Linux tells which paths a program looks up.
void use_preprocessor_cache(const Settings& /*settings*/, bool /*is_gcc*/,
                            Variables& /*variables*/) {}

bool is_in_front_of_preprocessor(const std::string&) {
  return false;
}

void preprocess_through_cache(Strings) {
  fail("compilers have no wrappers on Windows");
}

}  // namespace felloe::wrapper

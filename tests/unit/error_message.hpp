#pragma once

#include <string>

#include "base/error.hpp"

namespace felloe {

// What a user would read if `work` throws, and "no error" if it does not.
template <typename Work>
std::string error_message(Work&& work) {
  try {
    work();
  } catch (const Error& error) {
    return describe(error);
  }
  return "no error";
}

}  // namespace felloe

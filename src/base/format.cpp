#include "base/format.hpp"

#include <fmt/format-inl.h>

// Debian ships fmt as headers and a shared library only, so the static program compiles it here.
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(locale_ref);
template char fmt::detail::decimal_point_impl<char>(locale_ref);

fmt::format_context::iterator fmt::formatter<felloe::fs::path>::format(const felloe::fs::path& path,
                                                                       format_context& context) {
  auto out = context.out();
  for (const char c : path.string()) *out++ = c;
  return out;
}

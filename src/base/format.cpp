#include "base/format.hpp"

#include <fmt/format-inl.h>

// Debian ships fmt as headers and a shared library only, so the static program compiles it here.
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(locale_ref);
template char fmt::detail::decimal_point_impl<char>(locale_ref);

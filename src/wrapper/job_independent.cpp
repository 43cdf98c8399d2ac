#include "wrapper/job_independent.hpp"

namespace felloe::wrapper {

bool differs_between_jobs(const std::string& variable_name) {
  static const Strings patterns = split_words(
      "_ SHLVL PWD OLDPWD FELLOE_* CCACHE_* *MAKEFLAGS *_JOBS CMAKE_BUILD_PARALLEL_LEVEL "
      "MESON_NUM_PROCESSES SOURCE_DATE_EPOCH PYO3_* _PYTHON_* CARGO_REGISTR* CARGO_HTTP_* "
      "CARGO_NET_* PIP_* UV_* *_proxy *_PROXY");
  return glob_match_any(patterns, variable_name);
}

}  // namespace felloe::wrapper

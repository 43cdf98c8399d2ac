# Precompiled headers, which save about a second in each file.

# ccache caches what uses a precompiled header only if it may ignore two things: macros defined
# before that header, and __DATE__ and __TIME__. Both are safe here, since the header comes first
# and no file uses the time. Clang's precompiled headers hold the paths of one build folder, so they
# are left uncached.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros)
  add_compile_options(-fpch-preprocess)
endif()

set(FELLOE_COMMON_HEADERS <algorithm> <array> <atomic> <chrono> <filesystem> <functional> <map>
  <memory> <mutex> <optional> <set> <span> <variant> <vector> <fmt/core.h>)
# Nearly every file includes these too, so a change in one compiles everything in any case.
foreach(header error fields file process)
  list(APPEND FELLOE_COMMON_HEADERS ${PROJECT_SOURCE_DIR}/src/base/${header}.hpp)
endforeach()

# felloe_compile_group(NAME TARGETS target... [OPTIONS option...])
#
# Compiles the targets with the options. They share one precompiled header, which a compiler takes
# only if it was made with the same options.
function(felloe_compile_group name)
  cmake_parse_arguments(PARSE_ARGV 1 group "" "" "TARGETS;OPTIONS")
  set(source ${PROJECT_BINARY_DIR}/empty.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(headers_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(headers_${name} PRIVATE felloe_options)
  target_compile_options(headers_${name} PRIVATE ${group_OPTIONS})
  target_precompile_headers(headers_${name} PRIVATE ${FELLOE_COMMON_HEADERS})
  foreach(target IN LISTS group_TARGETS)
    target_compile_options(${target} PRIVATE ${group_OPTIONS})
    target_precompile_headers(${target} REUSE_FROM headers_${name})
  endforeach()
endfunction()

# The fuzz targets. They share one sanitized build of the layers with the unit tests; the flags are
# in cmake/Layers.cmake and cmake/Optimise.cmake. It needs clang, which scripts/sanitize installs.

# An archive, so that each fuzz target links only the files that it reaches.
add_library(fuzz_support STATIC fuzz/target.cpp)
target_link_libraries(fuzz_support PUBLIC felloe_options PRIVATE ${FELLOE_TESTED_LAYERS})
target_compile_options(fuzz_support PRIVATE -O1 -fsanitize=fuzzer-no-link)

add_custom_target(fuzz_targets)
file(GLOB sources CONFIGURE_DEPENDS fuzz/targets/*.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE fuzz)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(fuzz_${name} REUSE_FROM headers_others)
  add_dependencies(fuzz_targets fuzz_${name})
endforeach()

# How far each layer is optimised. Optimising takes over half of the compiler's time at -O2, and most
# layers only prepare commands and wait for them.

# These loop over the bytes and symbols of large binaries.
set(hot_layers base zip binary wheel linkage)
set(hot_sources src/scan/secrets.cpp)
# These loop over the files of a project or the members of a wheel, or run for each compile.
set(warm_layers wrapper store source audit repair scan diff)
# The fuzz targets reach these.
set(fuzzed_layers base model zip binary wheel recipe)

foreach(group hot warm fuzzed)
  list(TRANSFORM ${group}_layers PREPEND felloe_ OUTPUT_VARIABLE ${group})
endforeach()
set(others ${FELLOE_LAYER_TARGETS})

if(FELLOE_SANITIZE)
  list(REMOVE_ITEM others ${fuzzed})
  felloe_compile_group(fuzzed TARGETS ${fuzzed} OPTIONS -O1 -fsanitize=fuzzer-no-link)
  felloe_compile_group(others TARGETS ${others})
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
  list(REMOVE_ITEM others ${hot} ${warm})
  felloe_compile_group(hot TARGETS ${hot})
  felloe_compile_group(warm TARGETS ${warm} OPTIONS -O1)
  # GCC 12 crashes on a header that was precompiled at another level.
  set_source_files_properties(${hot_sources} PROPERTIES
    COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
  # At -Og, GCC lacks the analysis that tells it that a std::optional has been set.
  felloe_compile_group(others TARGETS ${others}
    OPTIONS -Og $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  # The linker keeps the first copy of each template instance, which should be the fastest.
  set(FELLOE_LAYER_TARGETS ${hot} ${warm} ${others})
else()
  felloe_compile_group(all TARGETS ${others})
endif()

# The unit tests and the fuzz targets, under AddressSanitizer and UndefinedBehaviorSanitizer. They
# share one build of the code that they reach. It needs clang; scripts/sanitize sets it up.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(sanitizer_options INTERFACE)
target_compile_options(sanitizer_options INTERFACE
  ${sanitizers} -gline-tables-only -fno-omit-frame-pointer -fno-pie -D_GLIBCXX_ASSERTIONS)
target_link_options(sanitizer_options INTERFACE ${sanitizers} -fuse-ld=lld -no-pie)
target_link_libraries(sanitizer_options INTERFACE felloe_options)

set(sources src/audit/policy.cpp src/source/git.cpp
            src/store/cache.cpp)
foreach(layer base model zip binary wheel recipe)
  get_target_property(more felloe_${layer} SOURCES)
  list(APPEND sources ${more})
endforeach()
add_library(sanitized STATIC ${sources} fuzz/target.cpp)
target_link_libraries(sanitized PUBLIC sanitizer_options)
target_compile_options(sanitized PRIVATE -O1 -fsanitize=fuzzer-no-link)
target_precompile_headers(sanitized PRIVATE <algorithm> <array> <atomic> <chrono> <filesystem>
  <functional> <map> <memory> <mutex> <optional> <set> <span> <variant> <vector> <fmt/core.h>)

get_target_property(sources unit_tests SOURCES)
get_target_property(folders unit_tests INCLUDE_DIRECTORIES)
find_package(GTest REQUIRED)
add_executable(sanitized_tests ${sources})
target_include_directories(sanitized_tests SYSTEM PRIVATE ${folders})
target_link_libraries(sanitized_tests PRIVATE sanitized GTest::gtest_main ${rapidcheck_LIBRARY})

add_custom_target(fuzz_targets)
file(GLOB sources CONFIGURE_DEPENDS fuzz/targets/*.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE fuzz)
  target_link_libraries(fuzz_${name} PRIVATE sanitized)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz_targets fuzz_${name})
endforeach()

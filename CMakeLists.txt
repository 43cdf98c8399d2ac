cmake_minimum_required(VERSION 3.22)
project(felloe VERSION 0.1.0 LANGUAGES CXX)

option(FELLOE_STATIC "Link a fully static program" ON)
option(FELLOE_TESTS "Build the unit tests" OFF)
option(FELLOE_WERROR "Treat compiler warnings as errors" OFF)
option(FELLOE_SANITIZE "Build under the sanitizers, with the fuzz targets" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The hot loops are in libdeflate, zlib and libcrypto, so -O3 would only cost compile time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/Dependencies.cmake)
include(cmake/Precompile.cmake)
include(cmake/Layers.cmake)

# A layer may include only the layers before it; `scripts/lint` holds that.
felloe_layers(
  base wrapper model store tools zip source binary wheel
  linkage audit repair scan symbols codesign identity sbom provenance diff
  recipe missing toolchain environment runner
  engine report jobs run publish ci cli)
include(cmake/Optimise.cmake)

add_executable(felloe src/main.cpp)
target_link_libraries(felloe PRIVATE ${FELLOE_LAYER_TARGETS})
if(FELLOE_STATIC)
  # A static ELF link leaves out the table by which profilers unwind the stack.
  target_link_options(felloe PRIVATE -static $<$<PLATFORM_ID:Linux>:-Wl,--eh-frame-hdr>)
endif()
target_link_options(felloe PRIVATE -Wl,--gc-sections)
install(TARGETS felloe)

if(FELLOE_TESTS)
  # The commands register themselves at start-up, and the end-to-end tests cover them.
  set(FELLOE_TESTED_LAYERS ${FELLOE_LAYER_TARGETS})
  list(REMOVE_ITEM FELLOE_TESTED_LAYERS felloe_cli)
  enable_testing()
  add_subdirectory(tests/unit)
  if(FELLOE_SANITIZE)
    include(fuzz/Sanitize.cmake)
  endif()
endif()

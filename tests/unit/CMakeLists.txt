if(FELLOE_GTEST_SOURCE)  # where none is built for the target
  set(BUILD_GMOCK OFF)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${FELLOE_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
  find_path(rapidcheck_INCLUDE_DIR rapidcheck.h REQUIRED)
  find_library(rapidcheck_LIBRARY rapidcheck REQUIRED)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX ${FELLOE_FOREIGN_SOURCES})

add_executable(unit_tests ${sources})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(unit_tests SYSTEM PRIVATE ${rapidcheck_INCLUDE_DIR})
target_compile_options(unit_tests PRIVATE -O0)  # compiling them takes longer than running them
target_precompile_headers(unit_tests PRIVATE ${FELLOE_COMMON_HEADERS} <gtest/gtest.h>)
target_link_libraries(unit_tests PRIVATE ${FELLOE_TESTED_LAYERS} GTest::gtest_main ${rapidcheck_LIBRARY})
if(WIN32)
  target_link_options(unit_tests PRIVATE -static)
endif()

# CTest lists the cases when it runs and not during the build, so cross builds need no emulator.
include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# A thin module over the HiGHS solver, whose sources bench/build.py puts into core/.
cmake_minimum_required(VERSION 3.18)
project(knapsack LANGUAGES C CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(BUILD_SHARED_LIBS ON CACHE BOOL "")
foreach(part BUILD_TESTING BUILD_EXAMPLES ZLIB CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(${part} OFF CACHE BOOL "")
endforeach()
add_subdirectory(core)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
Python_add_library(knapsack MODULE WITH_SOABI module.c)
target_link_libraries(knapsack PRIVATE highs)
set_target_properties(knapsack PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS knapsack DESTINATION . COMPONENT python)
install(FILES $<TARGET_FILE:highs> RENAME libhighs.so.1 DESTINATION . COMPONENT python)

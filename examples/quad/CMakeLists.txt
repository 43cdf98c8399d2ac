cmake_minimum_required(VERSION 3.18)
project(quad LANGUAGES CXX)

option(QUAD_CUDA "Compile the kernels with nvcc; for ROCm, make hipcc the C++ compiler" OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_INSTALL_RPATH $ORIGIN)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_path(GAUSS_INCLUDE_DIR gauss.h REQUIRED)  # built from third_party/gauss beforehand
find_library(GAUSS_LIBRARY gauss REQUIRED)

if(QUAD_CUDA)
  enable_language(CUDA)
  set_source_files_properties(src/kernels.cpp PROPERTIES LANGUAGE CUDA)
endif()
add_library(quad_kernels SHARED src/kernels.cpp)

add_library(quad_core SHARED src/integrate.cpp)
target_include_directories(quad_core PRIVATE ${GAUSS_INCLUDE_DIR})
target_link_libraries(quad_core PRIVATE ${GAUSS_LIBRARY} PUBLIC quad_kernels)

Python_add_library(_quad MODULE WITH_SOABI src/module.cpp)
target_link_libraries(_quad PRIVATE quad_core)
install(TARGETS _quad quad_core quad_kernels DESTINATION quad)

add_executable(quad_selftest src/selftest.cpp)
target_link_libraries(quad_selftest PRIVATE quad_core)

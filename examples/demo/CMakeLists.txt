cmake_minimum_required(VERSION 3.18)
project(flatyaml LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

# This part knows nothing of Python, so it is compiled once for all versions.
add_library(flatten STATIC src/flatten.cpp)
target_include_directories(flatten PRIVATE ${YAML_INCLUDE_DIR})
target_link_libraries(flatten PRIVATE ${YAML_LIBRARY})

Python_add_library(_core MODULE WITH_SOABI src/module.cpp)
target_link_libraries(_core PRIVATE flatten)
install(TARGETS _core DESTINATION flatyaml)

# Third-party libraries, found in CMake's ordinary way, so CMAKE_PREFIX_PATH can name any prefix.
add_library(felloe_dependencies INTERFACE)

function(felloe_require_header name header)
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "${header} was not found; scripts/build installs what is missing")
  endif()
  target_include_directories(felloe_dependencies SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

function(felloe_require_library name header)
  felloe_require_header(${name} ${header})
  if(FELLOE_STATIC AND NOT WIN32)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(felloe_dependencies INTERFACE ${${name}_LIBRARY})
endfunction()

felloe_require_header(cli11 CLI/CLI.hpp)
felloe_require_header(fmt fmt/core.h)
felloe_require_header(json nlohmann/json.hpp)
felloe_require_header(toml toml++/toml.h)
felloe_require_header(openssl_config openssl/opensslconf.h)
felloe_require_library(crypto openssl/sha.h)
felloe_require_library(deflate libdeflate.h)
felloe_require_library(lz4 lz4.h)
felloe_require_library(z zlib.h)
felloe_require_library(zstd zstd.h)

find_package(Threads REQUIRED)
target_link_libraries(felloe_dependencies INTERFACE Threads::Threads)

if(FELLOE_STATIC AND NOT WIN32)  # see src/base/os/static_glibc_posix.cpp
  target_link_options(felloe_dependencies INTERFACE
    LINKER:--wrap=dlopen,--wrap=getaddrinfo,--wrap=gethostbyname)
endif()

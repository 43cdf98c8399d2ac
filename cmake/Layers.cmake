# One object library for each folder of src/. The files under data/ are embedded in `base`.
add_library(felloe_options INTERFACE)
target_include_directories(felloe_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(felloe_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  # GCC 12 reports overlaps that cannot happen in `"text" + std::string` (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<BOOL:${FELLOE_WERROR}>:-Werror>)
target_link_libraries(felloe_options INTERFACE felloe_dependencies)

# Each system has files of its own, and leaves those of the other out.
set(FELLOE_FOREIGN_SOURCES "_windows(_test)?\\.cpp$")
if(WIN32)
  set(FELLOE_FOREIGN_SOURCES "_posix(_test)?\\.cpp$")
  target_compile_definitions(felloe_options INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN)
  target_compile_options(felloe_options INTERFACE -Wa,-mbig-obj -fno-function-sections -fno-data-sections)
  # As much stack as a thread has on Linux.
  target_link_options(felloe_options INTERFACE LINKER:--stack,8388608)
endif()

if(FELLOE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(felloe_options INTERFACE
    ${sanitizers} -gline-tables-only -fno-omit-frame-pointer -fno-pie -D_GLIBCXX_ASSERTIONS)
  target_link_options(felloe_options INTERFACE ${sanitizers} -fuse-ld=lld -no-pie)
endif()

function(felloe_layers)
  set(targets)
  foreach(layer IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${layer}/*.cpp)
    list(FILTER sources EXCLUDE REGEX ${FELLOE_FOREIGN_SOURCES})
    if(sources)
      add_library(felloe_${layer} OBJECT ${sources})
      target_link_libraries(felloe_${layer} PUBLIC felloe_options)
      list(APPEND targets felloe_${layer})
    endif()
  endforeach()
  set(FELLOE_LAYER_TARGETS ${targets} PARENT_SCOPE)

  file(GLOB_RECURSE data CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/*)
  set(embedded ${PROJECT_BINARY_DIR}/embedded_data.cpp)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DDATA=${PROJECT_SOURCE_DIR}/data -DOUTPUT=${embedded}
            -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${data} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake ${PROJECT_SOURCE_DIR}/CMakeLists.txt
    VERBATIM)
  target_sources(felloe_base PRIVATE ${embedded})
endfunction()

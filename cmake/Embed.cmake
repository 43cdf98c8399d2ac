# Script: writes OUTPUT, a C++ file that holds VERSION and every file under DATA.
file(GLOB_RECURSE names RELATIVE ${DATA} ${DATA}/*)
list(FILTER names EXCLUDE REGEX "__pycache__")
set(rows "")
foreach(name IN LISTS names)
  file(READ ${DATA}/${name} hex HEX)
  file(SIZE ${DATA}/${name} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "      {\"${name}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded.hpp\"
namespace felloe {
std::string_view felloe_version() { return \"${VERSION}\"; }
std::span<const EmbeddedFile> embedded_files() {
  static constexpr EmbeddedFile files[] = {\n${rows}  };
  return files;
}
}
")

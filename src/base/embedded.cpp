#include "base/embedded.hpp"

#include "base/error.hpp"

namespace felloe {

std::string_view embedded_file(std::string_view name) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name == name) return file.content;
  }
  fail("this felloe was built without data/{}", name);
}

}  // namespace felloe

// A Mach-O file is read, with its symbols and its signature, and then edited and signed.
#include "binary/macho/editor.hpp"
#include "binary/macho/file.hpp"
#include "binary/macho/signature.hpp"
#include "binary/macho/symbols.hpp"
#include "target.hpp"

namespace felloe::fuzz {
namespace {

void check_renaming(ByteView input, const macho::File& file, std::uint32_t choice) {
  const std::string name(choice % 3 == 0 ? 4 : 200, 'n');
  macho::Changes changes{.install_name = name, .added_rpaths = {name}, .identifier = "seed"};
  for (const macho::Image& image : file.images()) {
    for (const macho::Library& library : image.libraries())
      changes.renamed_libraries[library.name] = name;
    if (choice % 2 == 0) extend(changes.removed_rpaths, image.rpaths());
  }
  const Bytes bytes = edited_copy(input, macho::plan_edit(input, changes));
  const macho::File edited = must("an edited file is read", [&] { return macho::File(bytes); });
  require(edited.images().size() == file.images().size(), "an edit keeps every slice");
  for (const macho::Image& image : edited.images()) {
    if (!image.is_loadable()) continue;
    require(has(image.rpaths(), name), "an edited file has the new search path");
    for (const macho::Library& library : image.libraries())
      require(library.name == name, "an edited file loads what was planned");
    require(!macho::is_refused(image, macho::check_signature(image)), "its signature holds");
  }
}

}  // namespace

void run(ByteView input) {
  must("telling a binary never fails", [&] { return macho::is_loadable(input); });
  const macho::File file(input);
  for (const macho::Image& image : file.images()) {
    accepts([&] { macho::imports(image); });
    accepts([&] { macho::exports(image); });
    accepts([&] { macho::has_debug_map(image); });
    must("a bad signature is a finding", [&] { return macho::check_signature(image); });
  }
  check_renaming(input, file, dice(input));
}

}  // namespace felloe::fuzz

// A PE image is read, with every table and its Authenticode signature, and then edited.
#include "base/text.hpp"
#include "binary/pe/editor.hpp"
#include "binary/pe/signature.hpp"
#include "binary/pe/tables.hpp"
#include "target.hpp"

namespace felloe::fuzz {
namespace {

void read_tables(const pe::File& file) {
  for (const pe::Import& import : file.imports())
    accepts([&] { pe::imported_names(file, import); });
  for (const pe::Section& section : file.sections()) file.content(section);
  accepts([&] { pe::exports(file); });
  accepts([&] { pe::load_config(file); });
  accepts([&] { pe::extended_characteristics(file); });
  accepts([&] { pe::file_version(file); });
  accepts([&] { file.is_pure_managed(); });
  accepts([&] { pe::signed_digest(file); });
  accepts([&] {
    if (const auto view = pe::code_view(file)) view->id.key(), view->file_name();
  });
}

Bytes apply(ByteView input, const pe::Rewrite& rewrite) {
  return edited_copy(input.sub(0, rewrite.kept), rewrite.edit);
}

void check_renaming(const pe::File& file, std::uint32_t choice) {
  pe::Changes changes{.clear_dependent_load_flags = choice % 2 == 0};
  const std::string name(choice % 3 == 0 ? 4 : 600, 'n');
  for (const pe::Import& import : file.imports()) changes.renames[to_lower(import.name)] = name;
  const Bytes bytes = apply(file.bytes(), pe::plan_rewrite(file, changes));
  const pe::File edited = must("an edited file is read", [&] { return pe::File(bytes); });
  require(edited.imports().size() == file.imports().size(), "an edit keeps every import");
  for (const pe::Import& import : edited.imports())
    require(import.name == name, "an edited file imports what was planned");
}

}  // namespace

void run(ByteView input) {
  const pe::File file(input);
  read_tables(file);
  // fuzz/seeds.py leaves the signer's certificate there. Reading it takes long, so it is rare.
  const std::uint32_t choice = dice(input);
  std::vector<fs::path> anchors;
  if (choice % 8 == 0) anchors.emplace_back("anchor.pem");
  must("a bad signature is a finding", [&] { return pe::read_signature(file, anchors); });
  accepts([&] { apply(input, pe::plan_unsigning(file)); });
  check_renaming(file, choice >> 3);
}

}  // namespace felloe::fuzz

#include "codesign/macho.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "binary/macho/signature.hpp"
#include "codesign/command.hpp"
#include "linkage/macho/binary.hpp"
#include "wheel/wheel.hpp"

namespace felloe::codesign {
namespace {

// A signer may change the load commands and the loader's tables, to make room.
Digest digest_of_content(const linkage::MachoBinary& binary) {
  Sha256 hash;
  for (const linkage::Section& section : binary.sections()) {
    if (section.kind != linkage::Section::Kind::symbol_table)
      hash.field(section.name).update(binary.bytes.sub(section.offset, section.size));
  }
  for (const std::string& library : binary.needed()) hash.field(library);
  for (const std::string& entry : binary.search_path()) hash.field(entry);
  return hash.finish();
}

SignedFile take_signed(wheel::Wheel& wheel, const std::string& member, const fs::path& file) {
  const MappedFile mapped(file);
  const linkage::MachoBinary after(mapped.view());
  bool has_identity = true;
  for (const macho::Image& image : after.images) {
    const macho::Signature signature = macho::check_signature(image);
    if (signature == macho::Signature::none) fail("the signer left it unsigned");
    if (signature == macho::Signature::broken) fail("its new signature does not hold");
    if (signature == macho::Signature::ad_hoc) has_identity = false;
  }
  if (sha256(mapped.view()) == wheel.digest(member) && !has_identity)
    fail("the signer left it as it was");
  if (digest_of_content(after) != digest_of_content(linkage::MachoBinary(wheel.content(member))))
    fail("the signer changed more than its signature");
  wheel.replace_with_file(member, file);
  return {member, has_identity ? "the command's identity" : "no identity (ad hoc)"};
}

}  // namespace

std::vector<SignedFile> sign_macho_files(wheel::Wheel& wheel, const std::string& command) {
  const TempDir scratch;
  const fs::path folder = scratch.path() / "files";
  Strings members;
  Strings files;
  for (const wheel::Member& member : wheel.members()) {
    const std::string& name = member.name;
    if (!macho::has_magic(wheel.head(name)) || !macho::is_loadable(wheel.content(name))) continue;
    members.push_back(name);
    files.push_back((folder / name).string());
    write_file(files.back(), wheel.content(name).text(), 0755);
  }
  if (members.empty()) fail("{} has no macOS binary to sign", wheel.path().filename());
  sign_with_command(files, folder, command);
  std::vector<SignedFile> result;
  result.reserve(members.size());
  for (const std::string& member : members)
    result.push_back(within(member, [&] { return take_signed(wheel, member, folder / member); }));
  return result;
}

}  // namespace felloe::codesign

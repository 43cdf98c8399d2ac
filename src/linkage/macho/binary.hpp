// A library, bundle or program for macOS, with all its slices as one file of the link graph.
#pragma once

#include "binary/macho/file.hpp"
#include "linkage/graph.hpp"

namespace felloe::linkage {

class MachoBinary : public Binary {
 public:
  // Only the slices for `wanted` count, unless it has none of those. Throws if it is malformed.
  explicit MachoBinary(ByteView content, const std::vector<Arch>& wanted = {});

  std::string name() const override { return file.empty() ? member : file.string(); }
  std::string name_in_chain(const fs::path& found_at) const override;
  std::string file_name() const override;
  std::vector<Section> sections() const override;
  Strings needed() const override;
  Strings search_path() const override;
  SymbolNames symbol_names() const override;

  // Those of any slice, each once. One is weak only if it is so in every slice.
  std::vector<macho::Library> libraries() const;
  // Null where it has none.
  const macho::Image* image_for(Arch arch) const;
  bool is_program() const { return !images.empty() && images.front().is_program(); }
  // Sorted. A symbol of any slice counts.
  const Strings& exports() const;

  std::vector<macho::Image> images;
  // Where it lies once it is installed, from a made-up root. Empty for one that is yet to be
  // bundled, or that belongs to no wheel.
  std::string installed;
  fs::path prepared;  // what is taken in place of `file`

 private:
  mutable std::optional<Strings> exports_;
};

// Every object of a graph that the Mach-O format made has a MachoBinary.
inline const MachoBinary& macho_of(const Object& object) {
  return static_cast<const MachoBinary&>(*object.binary);
}

}  // namespace felloe::linkage

#include "linkage/pe/binary.hpp"

#include <set>

#include "binary/gpu/code.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

Section::Kind kind_of(const pe::Section& section) {
  if (gpu::is_code_section(section.name)) return Section::Kind::gpu_code;
  if (section.name.starts_with(".debug")) return Section::Kind::debug_information;
  if ((section.flags & pe::scn::execute) != 0) return Section::Kind::machine_code;
  return Section::Kind::data;
}

}  // namespace

std::string PeBinary::name_in_chain(const fs::path& found_at) const {
  const std::string place = distribution.empty() ? found_at.parent_path().string() : distribution;
  return place.empty() ? member : fmt::format("{} ({})", file_name(), place);
}

std::string PeBinary::file_name() const {
  return member.empty() ? file.filename().string() : std::string(base_name(member));
}

std::vector<Section> PeBinary::sections() const {
  std::vector<Section> all;
  for (const pe::Section& section : pe.sections()) {
    all.push_back({section.name, kind_of(section), section.offset,
                   std::min(section.file_size, section.extent()), section.file_size});
  }
  return all;
}

Strings PeBinary::needed() const {
  Strings names;
  for (const pe::Import& import : pe.imports()) names.push_back(import.name);
  extend(names, exports.forwarded_to);
  return names;
}

std::string PeBinary::folder() const {
  return folder_of(installed.empty() ? member : installed);
}

SymbolNames PeBinary::symbol_names() const {
  SymbolNames names{.exports = exports.names};
  for (const pe::Import& import : pe.imports()) {
    for (const std::string_view symbol : pe::imported_names(pe, import))
      names.imports.push_back(symbol);
  }
  return names;
}

bool PeBinary::is_module() const {
  return to_lower(member).ends_with(".pyd");
}

std::vector<const Object*> roots_of(const Load& load) {
  std::set<const Object*> needed;
  std::vector<const Object*> own;
  for (const Object& object : load.objects) {
    for (const Link& link : object.links) needed.insert(load.target(link));
    if (object.source == Source::wheel || pe_of(object).included) own.push_back(&object);
  }
  std::vector<const Object*> roots;
  std::set<const Object*> reached;
  const auto add = [&](const Object* root) {
    roots.push_back(root);
    for (const Object* other : closure(load, *root)) reached.insert(other);
  };
  for (const Object* object : own) {
    const PeBinary& binary = pe_of(*object);
    const bool starts = binary.is_module() || !binary.pe.is_library() || binary.included;
    if (starts || !needed.contains(object)) add(object);
  }
  // What is left are DLLs that only need each other.
  for (const Object* object : own) {
    if (!reached.contains(object)) add(object);
  }
  return roots;
}

std::vector<const Object*> closure(const Load& load, const Object& start) {
  std::vector<const Object*> all{&start};
  std::set<const Object*> seen{&start};
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Link& link : all[i]->links) {
      const Object* target = load.target(link);
      if (target != nullptr && seen.insert(target).second) all.push_back(target);
    }
  }
  return all;
}

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == path.npos ? 0 : slash));
}

pe::Version runtime_version(const pe::File& file) {
  return pe::file_version(file).value_or(file.header().linker);
}

}  // namespace felloe::linkage

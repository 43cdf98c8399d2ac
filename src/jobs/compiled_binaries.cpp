#include "jobs/compiled_binaries.hpp"

#include <algorithm>

namespace felloe::jobs {
namespace {

using wrapper::FileMark;
using wrapper::MadeFile;
using wrapper::Product;

// "core" for libcore.so.1 and for core.cpython-312-x86_64-linux-gnu.so
std::string bare_name(std::string_view name) {
  if (name.starts_with("lib")) name.remove_prefix(3);
  return std::string(name.substr(0, name.find('.')));
}

}  // namespace

BinaryTracer::BinaryTracer(std::vector<MadeFile> made) : made_(std::move(made)) {
  for (std::size_t index = 0; index < made_.size(); ++index) {
    by_fingerprint_[made_[index].fingerprint] = index;
    if (made_[index].product != Product::object) links_by_path_[made_[index].path] = index;
  }
}

// Installing may strip a binary, edit its search path or rename it. Then only its name is left to
// go by, and the latest link of that name counts.
const MadeFile* BinaryTracer::find_link(const FileMark& mark) const {
  if (const auto same = by_fingerprint_.find(mark.fingerprint); same != by_fingerprint_.end())
    return &made_[same->second];
  std::optional<std::size_t> same_name;
  std::optional<std::size_t> similar_name;
  for (const auto& [path, index] : links_by_path_) {
    const std::string name = path.filename().string();
    if (name == mark.name) same_name = std::max(index, same_name.value_or(0));
    if (made_[index].product == Product::library && bare_name(name) == bare_name(mark.name))
      similar_name = std::max(index, similar_name.value_or(0));
  }
  if (same_name) return &made_[*same_name];
  return similar_name ? &made_[*similar_name] : nullptr;
}

void BinaryTracer::add_units(const MadeFile& file, bool is_in_archive, std::vector<Unit>& units,
                             std::set<const MadeFile*>& seen) const {
  if (!seen.insert(&file).second) return;
  for (const fs::path& source : file.sources)
    units.push_back({source, file.compiler, file.code, is_in_archive, file.python});
  for (const FileMark& mark : file.linked) {
    const auto found = by_fingerprint_.find(mark.fingerprint);
    // A partial link, with -r, makes an object of several.
    if (found != by_fingerprint_.end() && made_[found->second].product != Product::library)
      add_units(made_[found->second], is_in_archive || mark.is_in_archive, units, seen);
  }
}

void BinaryTracer::add_needed_libraries(const MadeFile& link) {
  for (const FileMark& mark : link.linked) {
    if (mark.is_in_archive || !glob_match_any({"*.so", "*.so.*", "*.dll", "*.dylib"}, mark.name))
      continue;
    const MadeFile* library = find_link(mark);
    if (library == nullptr || !traced_.emplace(library, binaries_.size()).second) continue;
    CompiledBinary binary{.name = library->path.filename().string()};
    if (fs::is_regular_file(library->path))
      binary.bytes = mappings_.emplace_back(library->path).view();
    std::set<const MadeFile*> seen;
    add_units(*library, false, binary.units, seen);
    binaries_.push_back(std::move(binary));
    add_needed_libraries(*library);
  }
}

void BinaryTracer::add_linked(const std::string& name, ByteView bytes) {
  const MadeFile* link =
      find_link({fs::path(name).filename().string(), wrapper::fingerprint_of(bytes)});
  if (link == nullptr) {
    binaries_.push_back({name, bytes});
    return;
  }
  if (const auto [known, is_new] = traced_.emplace(link, binaries_.size()); !is_new) {
    binaries_[known->second].name = name;
    binaries_[known->second].bytes = bytes;
    return;
  }
  CompiledBinary binary{name, bytes};
  std::set<const MadeFile*> seen;
  add_units(*link, false, binary.units, seen);
  binaries_.push_back(std::move(binary));
  add_needed_libraries(*link);
}

void BinaryTracer::add_archive(const std::string& name, const fs::path& file) {
  CompiledBinary binary{.name = name};
  std::set<const MadeFile*> seen;
  add_units({.linked = wrapper::marks_of(file)}, true, binary.units, seen);
  binaries_.push_back(std::move(binary));
}

}  // namespace felloe::jobs

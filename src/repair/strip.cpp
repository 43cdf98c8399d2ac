#include "repair/strip.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"

namespace felloe::repair {

fs::path Stripper::strip(const fs::path& file, const std::string& name) {
  const auto binary = audit::Binary::open(file);
  if (!has_symbols(*binary)) return file;
  fs::path copy = scratch_.path() / unique_name();
  within("cannot strip " + name, [&] {
    capture({{program_, "-s", "-o", copy, fs::absolute(file)}});
  });
  if (loads_alike(*binary, copy)) return copy;
  const std::lock_guard lock(mutex_);
  warnings_.insert(name + " keeps its symbols, as strip would damage it");
  return file;
}

void Stripper::strip_members(wheel::Wheel& wheel, const audit::Contents& contents) {
  std::vector<fs::path> stripped(contents.binaries.size());
  parallel_for(stripped.size(), [&](std::size_t i) {
    const audit::Binary& binary = *contents.binaries[i];
    if (!has_symbols(binary)) return;
    const fs::path file = scratch_.path() / unique_name();
    write_file(file, binary.bytes.text());
    if (fs::path made = strip(file, binary.member); made != file) stripped[i] = std::move(made);
    fs::remove(file);
  });
  for (std::size_t i = 0; i < stripped.size(); ++i) {
    if (!stripped[i].empty()) wheel.replace_with_file(contents.binaries[i]->member, stripped[i]);
  }
}

}  // namespace felloe::repair

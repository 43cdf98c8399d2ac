#include "repair/strip.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"

namespace felloe::repair {

bool Stripper::can_strip(ByteView bytes, const std::string& name) const {
  return within("cannot strip " + name, [&] { return format_.can_strip(bytes); });
}

fs::path Stripper::strip(const fs::path& file, const std::string& name) {
  const MappedFile mapped(file);
  if (!can_strip(mapped.view(), name)) return file;
  fs::path copy = scratch_.path() / unique_name();
  Variables variables = current_variables();
  for (const auto& [key, value] : format_.strip_variables(mapped.view())) variables[key] = value;
  within("cannot strip " + name, [&] {
    const linkage::Conventions usual = format_.conventions();
    capture({{program_.empty() ? std::string(usual.strip_program) : program_,
              std::string(usual.strip_option), "-o", copy.string(), fs::absolute(file).string()},
             variables});
  });
  if (format_.survived_strip(mapped.view(), copy)) return copy;
  const std::lock_guard lock(mutex_);
  warnings_.insert(name + " keeps its symbols, as strip would damage it");
  return file;
}

void Stripper::strip_members(wheel::Wheel& wheel, const Strings& members) {
  std::vector<fs::path> stripped(members.size());
  parallel_for(members.size(), [&](std::size_t i) {
    const ByteView bytes = wheel.content(members[i]);
    if (!can_strip(bytes, members[i])) return;
    const fs::path file = scratch_.path() / unique_name();
    write_file(file, bytes.text());
    if (fs::path made = strip(file, members[i]); made != file) stripped[i] = std::move(made);
    fs::remove(file);
  });
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!stripped[i].empty()) wheel.replace_with_file(members[i], stripped[i]);
  }
}

}  // namespace felloe::repair

#include "engine/inputs.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "store/sharing.hpp"

namespace felloe::engine {

namespace {

constexpr int history_format = 2;

using Digests = std::map<std::string, std::string>;

// Adds a digest for each value that is not an object, by its dotted path.
void add_fields(const Json& value, const std::string& path, Digests& digests) {
  if (value.is_null()) return;
  if (!value.is_object()) {
    digests[path] = store::short_key(compact_json(value));
    return;
  }
  for (const auto& [name, member] : value.items())
    add_fields(member, path.empty() ? name : path + "." + name, digests);
}

Digests fields_of(const Json& value) {
  Digests digests;
  add_fields(value, "", digests);
  return digests;
}

}  // namespace

std::string Inputs::key() const {
  Sha256 hash;
  hash.field(program).field(name_of(step)).field(compact_json(spec)).field(compact_json(needs));
  return hash.finish().hex();
}

History::History(const std::string& project, NameInput name_input)
    : folder_(cache_entry("history", store::short_key(project))),
      name_input_(std::move(name_input)) {}

fs::path History::file_of(const std::string& job) const {
  return folder_ / store::short_key(job);
}

Digests History::named_digests(const Inputs& inputs) const {
  Digests named{{"felloe itself", inputs.program}};
  // Several fields may go by one name.
  for (const auto& [path, digest] : fields_of(inputs.spec))
    named[name_input_ ? name_input_(path) : path] += digest;
  for (const auto& [step, output] : inputs.needs.items()) {
    for (const auto& [path, digest] : fields_of(output))
      named[fmt::format("{} (from {})", path, step)] = digest;
  }
  return named;
}

Strings History::changes(const std::string& job, const Inputs& inputs) const {
  Digests before;
  try {
    const Json noted = read_json(file_of(job));
    if (noted.at("format") != history_format) return {"felloe itself changed"};
    before = noted.at("inputs").get<Digests>();
  } catch (const Error&) {
    return {"it has no earlier result"};
  }

  const Digests now = named_digests(inputs);
  Strings changed;
  for (const auto& [name, digest] : now) {
    if (!before.contains(name) || before.at(name) != digest) changed.push_back(name + " changed");
  }
  for (const auto& [name, digest] : before) {
    if (!now.contains(name)) changed.push_back(name + " was removed");
  }
  if (changed.empty()) changed.emplace_back("its result is no longer in the cache");
  return changed;
}

void History::note(const std::string& job, const Inputs& inputs) const {
  const std::string text =
      compact_json({{"format", history_format}, {"inputs", named_digests(inputs)}});
  if (fs::exists(file_of(job)) && read_file(file_of(job)) == text) return;
  store::make_shared_folder(folder_);
  write_file(file_of(job), text);
}

}  // namespace felloe::engine

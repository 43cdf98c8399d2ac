#include "tools/pip_memory.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/glob.hpp"
#include "base/hash.hpp"
#include "base/secret.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::tools {
namespace {

struct Remembered {
  PipAnswer answer;
  Variables signatures;  // by path; empty for a path that is not there
};
FELLOE_FIELDS(Remembered, answer, signatures)

std::string describe_question(const fs::path& python, const Variables& variables) {
  const Strings read_by_pip =
      split_words("PIP_* XDG_CONFIG_* HOME USERPROFILE *APPDATA PROGRAMDATA");
  Strings parts{python.string(), sha256(embedded_file("python/ask_pip.py")).hex()};
  for (const auto& [name, value] : variables) {
    if (glob_match_any(read_by_pip, name)) parts.push_back(fmt::format("{}={:?}", name, value));
  }
  return join(parts, "\n");
}

// pip's proxy may have a login with no scheme in front of it, which no mask would find.
bool holds_secret(const PipAnswer& answer) {
  return contains(answer.settings.proxy, "@") || mask_texts(answer) != Json(answer);
}

}  // namespace

PipMemory::PipMemory(fs::path python, const Variables& variables)
    : python_(std::move(python)),
      question_(describe_question(python_, variables)),
      entry_(cache_entry("downloads", "pip-" + sha256(question_).hex().substr(0, 32))),
      began_(time_now()) {}

std::optional<PipAnswer> PipMemory::recall() const {
  try {
    if (!file_status(entry_) || !store::is_own(entry_)) return std::nullopt;
    const auto remembered = read_json(entry_).get<Remembered>();
    const auto is_unchanged = [](const auto& item) {
      return file_signature(item.first) == item.second;
    };
    if (remembered.signatures.empty() || !std::ranges::all_of(remembered.signatures, is_unchanged))
      return std::nullopt;
    touch_entry(entry_);
    return remembered.answer;
  } catch (const Error&) {
    return std::nullopt;  // a damaged entry is replaced once pip has answered
  }
}

void PipMemory::remember(const PipAnswer& answer, const PipGrounds& grounds) const {
  if (holds_secret(answer) || mask_secrets(question_) != question_) return;
  // A shim may start another Python next time, with no change to any of these files.
  if (file_signature(grounds.python) != file_signature(python_)) return;

  Remembered remembered{answer, {{python_.string(), file_signature(python_)}}};
  for (const auto& [path, was_found] : grounds.found) {
    const auto status = file_status(path);
    if (status.has_value() != was_found || (status && !status->is_settled_at(began_))) return;
    remembered.signatures[path] = status ? status->signature() : "";
  }
  try {
    if (fs::is_directory(entry_.parent_path())) write_file(entry_, compact_json(remembered), 0600);
  } catch (const Error&) {
    return;  // a cache that is full or read-only costs only the time to ask again
  }
}

}  // namespace felloe::tools

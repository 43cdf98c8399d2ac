#include "tools/pins.hpp"

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "store/sharing.hpp"
#include "tools/network.hpp"
#include "tools/pip.hpp"

namespace felloe::tools {
namespace {

constexpr int lock_format = 1;

// A choice has a digest beside it, since a damaged pin could still be valid JSON.
PinTable sealed(const std::string& request, const Strings& pins) {
  return {{request, pins}, {"sha256", {sha256(join(pins, "\n")).hex()}}};
}

std::optional<Strings> read_choice(const fs::path& file, const std::string& request) {
  try {
    const PinTable chosen = read_lock(file);
    if (chosen.contains(request) && chosen == sealed(request, chosen.at(request)))
      return chosen.at(request);
  } catch (const Error&) {
    // Missing or damaged, so it is chosen again.
  }
  return std::nullopt;
}

}  // namespace

bool is_conda_request(const std::string& request) {
  return request.starts_with("conda ");
}

PinTable read_lock(const fs::path& file) {
  const Json lock = read_json(file);
  try {
    if (lock.at("format").get<int>() <= lock_format) return lock.at("pins").get<PinTable>();
  } catch (const Error& error) {
    throw Error(fmt::format("{} is not a lock file: {}", file, error.what()),
                "`felloe lock --refresh` writes it anew", ExitCode::usage);
  }
  throw Error(fmt::format("{} was written by a newer felloe", file), "upgrade felloe",
              ExitCode::usage);
}

void write_lock(const fs::path& file, const PinTable& pins) {
  write_file(file, pretty_json({{"format", lock_format}, {"pins", pins}}));
}

void PinSources::note_users_settings() {
  const PipAnswer& pip = users_pip();
  indexes = store::short_key(describe_indexes(pip, installer_variables()));
  // With no pip to read the files, their names must do.
  const std::string lines = describe_constraints(pip.constraint_lines);
  constraints = store::short_key(pip.files.empty() ? join(pip.settings.constraints, " ") : lines);
}

std::string PythonRequest::text() const {
  const std::string digest = settings.empty() ? "" : " with " + store::short_key(settings);
  return fmt::format("python {}{}: {}", target, digest, join(requirements, ", "));
}

Pins::Pins(PinSources sources) : sources_(std::move(sources)) {
  if (!sources_.lock_file.empty()) locked_ = read_lock(sources_.lock_file);
}

fs::path Pins::choice_file(const std::string& request) const {
  const std::string scope =
      is_conda_request(request) ? "" : sources_.indexes + sources_.constraints;
  return sources_.choices / (store::short_key(request + scope) + ".json");
}

std::optional<std::string> Pins::locked_as(const PythonRequest& request) const {
  if (locked_.contains(request.text())) return request.text();
  // The lock files of felloe 0.1 name no settings, and space a continued line differently.
  if (sources_.locking && !request.settings.empty()) return std::nullopt;
  const Strings words = split_words(PythonRequest{request.target, request.requirements}.text());
  for (const auto& [text, pins] : locked_) {
    if (split_words(text) == words) return text;
  }
  return std::nullopt;
}

Strings Pins::get_python(const PythonRequest& request, const std::function<Strings()>& solve) {
  return get(locked_as(request).value_or(request.text()), solve);
}

Strings Pins::choose_again(const PythonRequest& request, const std::function<Strings()>& solve) {
  const std::string text = request.text();
  const Strings pins = solve();
  write_lock(choice_file(text), sealed(text, pins));
  return used_[text] = pins;
}

std::optional<Strings> Pins::find(const std::string& request) const {
  if (const auto locked = locked_.find(request); locked != locked_.end()) return locked->second;
  if (!sources_.lock_file.empty() && !sources_.locking) return std::nullopt;
  return read_choice(choice_file(request), request);
}

Strings Pins::get(const std::string& request, const std::function<Strings()>& solve) {
  if (const auto pins = find(request)) return used_[request] = *pins;
  if (!sources_.lock_file.empty() && !sources_.locking) {
    throw Error(fmt::format("{} has no pins for \"{}\"", sources_.lock_file, request),
                "run `felloe lock`, with the same options, to bring it up to date");
  }
  const FileLock alone =
      FileLock::acquire(entry_lock_path(sources_.choices) += "." + store::short_key(request));
  if (const auto pins = find(request)) return used_[request] = *pins;
  // Solving takes seconds, so a new project reuses the conda pins that any project chose in the
  // last day.
  const fs::path recent =
      sources_.choices.parent_path() / "recent" / choice_file(request).filename();
  const bool shared = is_conda_request(request);
  const auto status = shared && !sources_.refresh ? file_status(recent) : std::nullopt;
  std::optional<Strings> pins;
  if (status && (sources_.offline || status->modified > time_now() - 86400 * one_second))
    pins = read_choice(recent, request);
  if (!pins && sources_.offline) {
    throw Error(fmt::format("no versions have been chosen for \"{}\"", request),
                "build once without --offline");
  }
  if (!pins) {
    pins = solve();
    if (shared) {
      store::make_shared_folder(recent.parent_path());
      write_lock(recent, sealed(request, *pins));
    }
  }
  store::make_shared_folder(sources_.choices);
  write_lock(choice_file(request), sealed(request, *pins));
  return used_[request] = *pins;
}

}  // namespace felloe::tools

#include "identity/identity.hpp"

#include <algorithm>
#include <chrono>

#include "base/error.hpp"
#include "identity/sbom_names.hpp"
#include "wheel/requirement.hpp"
#include "wheel/version.hpp"
#include "wheel/wheel.hpp"

namespace felloe::identity {
namespace {

using wheel::normalize_name;
using wheel::Requirement;
using wheel::requirement_name;
using wheel::Version;

struct Replacement {
  std::string old_name;  // normalised
  Requirement requirement;
};

void check_name(std::string_view name) {
  if (!wheel::is_valid_name(name)) fail("'{}' is not a valid name for a distribution", name);
}

Replacement parse_replacement(std::string_view text) {
  const auto halves = split_once(text, "->");
  const bool renames = halves && wheel::is_valid_name(trim(halves->first));
  const Requirement requirement = Requirement::parse(renames ? trim(halves->second) : text);
  return {normalize_name(renames ? trim(halves->first) : requirement.name), requirement};
}

std::uint64_t parse_nightly(const std::string& stamp) {
  const bool is_date = stamp.size() == 10 && stamp[4] == '-' && stamp[7] == '-';
  const auto number = parse_number(is_date ? replace_all(stamp, "-", "") : stamp);
  if (!number)
    fail("the nightly stamp '{}' is neither digits nor a date such as 2026-03-01", stamp);
  return *number;
}

Strings parse_label(std::string_view label) {
  const auto segments = wheel::parse_local_label(label.substr(label.starts_with('+') ? 1 : 0));
  if (!segments) {
    fail("the local version '{}' is not letters and digits joined by dots, such as rocm6.1", label);
  }
  return *segments;
}

Version new_version(const Version& old, const IdentityOptions& options) {
  Version version = options.version.empty() ? old : Version::parse(options.version);
  if (!options.nightly.empty()) version.dev = parse_nightly(options.nightly);
  if (options.drop_local_version) version.local.clear();
  if (!options.local_version.empty()) version.local = parse_label(options.local_version);
  return version;
}

// An extra such as "all" requires other extras of the wheel itself. Left alone, that would install
// the old distribution over the new one.
void follow_own_name(Strings& requirements, const std::string& old_name, const std::string& name,
                     const Version& version) {
  for (std::string& text : requirements) {
    if (requirement_name(text) != normalize_name(old_name)) continue;
    Requirement own = Requirement::parse(text);
    const bool allows = wheel::SpecifierSet::parse(own.specifier).contains(version);
    if (allows && name == old_name) continue;
    own.name = name;
    if (!allows) own.specifier = "==" + version.without_local().text();
    text = own.text();
  }
}

void replace_requirement(Strings& requirements, const Replacement& replacement) {
  Strings names;
  for (std::string& text : requirements) {
    names.push_back(requirement_name(text));
    if (names.back() != replacement.old_name) continue;
    Requirement next = replacement.requirement;
    const Requirement old = Requirement::parse(text);
    if (next.marker.empty()) next.marker = old.marker;
    if (next.extras.empty()) next.extras = old.extras;
    text = next.text();
  }
  if (has(names, replacement.old_name)) return;
  const auto meant = closest(replacement.old_name, names);
  throw Error(fmt::format("it has no requirement {} to replace", replacement.old_name),
              meant ? fmt::format("did you mean {}?", *meant) : "add the requirement instead");
}

void pin_requirement(Strings& requirements, const Requirement& pin) {
  bool is_required = false;
  for (std::string& text : requirements) {
    if (requirement_name(text) != normalize_name(pin.name)) continue;
    Requirement requirement = Requirement::parse(text);
    requirement.url.clear();
    requirement.specifier = pin.specifier;
    is_required |= requirement.is_unconditional();
    text = requirement.text();
  }
  if (!is_required) requirements.push_back(pin.text());
}

Strings without_repeats(const Strings& items) {
  Strings out;
  for (const std::string& item : items) {
    if (!has(out, item)) out.push_back(item);
  }
  return out;
}

// Installers ignore a requirement of an extra that the wheel does not declare.
void declare_extras(wheel::Metadata& metadata, const Requirement& requirement) {
  Strings declared = metadata.get_all("Provides-Extra");
  for (const std::string& extra : requirement.marker_extras()) {
    if (std::ranges::count(declared, extra, normalize_name) == 0) declared.push_back(extra);
  }
  metadata.set_all("Provides-Extra", declared);
}

void edit_requirements(wheel::Metadata& metadata, const IdentityOptions& options,
                       Strings& warnings) {
  const Strings before = metadata.get_all("Requires-Dist");
  Strings requirements = before;
  for (const std::string& text : options.pinned_requirements)
    pin_requirement(requirements, Requirement::parse(text));
  for (const std::string& name : options.remove_requirements) {
    const auto named = [&](const auto& text) {
      return requirement_name(text) == normalize_name(name);
    };
    if (std::erase_if(requirements, named) == 0) {
      warnings.push_back(fmt::format("the wheel has no requirement {} to remove", name));
    }
  }
  for (const std::string& text : options.replace_requirements) {
    const Replacement replacement = parse_replacement(text);
    replace_requirement(requirements, replacement);
    declare_extras(metadata, replacement.requirement);
  }
  for (const std::string& text : options.add_requirements) {
    const Requirement requirement = Requirement::parse(text);
    requirements.push_back(requirement.text());
    declare_extras(metadata, requirement);
  }
  if (requirements != before) metadata.set_all("Requires-Dist", without_repeats(requirements));
}

// importlib.metadata.version("demo") raises once the distribution has another name.
void warn_of_lookups(const wheel::Wheel& wheel, const std::string& old_name, Strings& warnings) {
  const Strings usual_files{"*/__init__.py", "*version*.py", "*/__about__.py"};
  Strings calls;
  for (const char* function : {"version", "distribution", "metadata"}) {
    for (const std::string& name :
         {old_name, normalize_name(old_name), wheel::escape_name(old_name)}) {
      calls.push_back(fmt::format("{}(\"{}\")", function, name));
      calls.push_back(fmt::format("{}('{}')", function, name));
    }
  }
  extend(calls, {"version(__name__)", "version(__package__)"});
  for (const wheel::Member& member : wheel.members()) {
    if (!glob_match_any(usual_files, member.name)) continue;
    const std::string_view text = wheel.content(member.name).text();
    const auto call = std::ranges::find_if(calls, [&](const auto& c) { return contains(text, c); });
    if (call == calls.end()) continue;
    warnings.push_back(fmt::format("{} calls {}, which will not find the renamed distribution",
                                   member.name, *call));
  }
}

Strings edit_wheel(wheel::Wheel& wheel, const IdentityOptions& options) {
  const wheel::WheelName old_file = wheel.name();
  wheel::Metadata metadata = wheel.metadata();
  const std::string old_name = metadata.get("Name").value();
  const Version old_version = Version::parse(old_file.version);
  const std::string name = options.name.empty() ? old_name : options.name;
  const Version version = new_version(old_version, options);
  const bool changed = name != old_name || version.text() != old_version.text();

  Strings warnings;
  if (changed) {
    Strings requirements = metadata.get_all("Requires-Dist");
    follow_own_name(requirements, old_name, name, version);
    metadata.set_all("Requires-Dist", requirements);
  }
  edit_requirements(metadata, options, warnings);
  wheel.set_metadata(metadata);
  // Asking for what the wheel claims already puts the file name, its folders and METADATA in step.
  if (changed || !options.name.empty() || !options.version.empty())
    wheel.set_name_and_version(name, version.text());
  if (!options.build_tag.empty()) wheel.set_build_tag(options.build_tag);
  if (normalize_name(name) != normalize_name(old_name)) warn_of_lookups(wheel, old_name, warnings);
  if (wheel.name().file_name() != old_file.file_name()) rename_in_sboms(wheel, old_file);
  return warnings;
}

}  // namespace

void check_identity(const IdentityOptions& options) {
  try {
    if (!options.name.empty()) check_name(options.name);
    new_version(Version::parse("0"), options);
    if (!options.build_tag.empty()) wheel::check_build_tag(options.build_tag);
    for (const std::string& name : options.remove_requirements) check_name(name);
    for (const std::string& text : options.replace_requirements) parse_replacement(text);
    for (const std::string& text : options.add_requirements) Requirement::parse(text);
  } catch (const Error& error) {
    throw Error(error.what(), error.hint(), ExitCode::usage);
  }
}

Strings apply_identity(wheel::Wheel& wheel, const IdentityOptions& options) {
  if (options == IdentityOptions()) return {};
  check_identity(options);
  return within(wheel.path().filename().string(), [&] { return edit_wheel(wheel, options); });
}

std::string nightly_stamp(std::int64_t seconds_since_1970) {
  using namespace std::chrono;
  const year_month_day date(floor<days>(sys_seconds(seconds(seconds_since_1970))));
  return fmt::format("{:04}{:02}{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace felloe::identity

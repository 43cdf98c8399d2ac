#include "wheel/wheel.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/system.hpp"
#include "wheel/input.hpp"
#include "wheel/output.hpp"
#include "wheel/record.hpp"
#include "wheel/version.hpp"

namespace felloe::wheel {
namespace {

constexpr std::array<std::string_view, 5> scheme_names{"purelib", "platlib", "scripts", "headers",
                                                       "data"};

struct Item {
  unsigned mode = 0644;
  zip::DosTime time = 0;
  const Content* content = nullptr;
};

Member describe_member(const std::string& name, const Item& item) {
  const zip::Entry* entry = item.content->entry();
  return {name, item.content->size(), entry != nullptr ? entry->compressed_size : 0, item.mode};
}

// For "demo-1.0.data/scripts/tool", "scripts/tool". As pip does, this takes any folder at the top
// that ends in .data, because older tools spell the name there in their own ways.
std::optional<std::string_view> below_data_folder(std::string_view name) {
  const auto halves = split_once(name, "/");
  if (!halves || !halves->first.ends_with(".data")) return std::nullopt;
  return halves->second;
}

Scheme root_scheme(const Metadata& wheel_metadata) {
  const bool pure = to_lower(wheel_metadata.get("Root-Is-Purelib").value_or("")) == "true";
  return pure ? Scheme::purelib : Scheme::platlib;
}

std::optional<zip::DosTime> fixed_time(const WriteOptions& options) {
  if (options.timestamp) return zip::dos_time(*options.timestamp);
  const auto text = variable("SOURCE_DATE_EPOCH");
  if (!text) return std::nullopt;
  const bool negative = text->starts_with('-');
  const auto seconds = parse_number(text->substr(negative ? 1 : 0));
  if (!seconds) fail("SOURCE_DATE_EPOCH is '{}', which is not a number of seconds", *text);
  const std::uint64_t latest = std::numeric_limits<std::int64_t>::max();
  return zip::dos_time(negative ? 0 : static_cast<std::int64_t>(std::min(*seconds, latest)));
}

}  // namespace

struct Wheel::State {
  explicit State(const fs::path& path)
      : input(path), name(input.name()), dist_info(input.dist_info()) {
    for (const std::string& warning : input.warnings()) warn(fmt::format("{}: {}", path, warning));
    for (const ArchivedContent& member : input.members()) {
      const zip::Entry& entry = *member.entry();
      if (input.is_about_record(entry.name)) continue;
      items.emplace_hint(items.end(), entry.name, Item{entry.mode, entry.time, &member});
    }
    const Item& wheel_file = at(dist_info + "/WHEEL");
    new_time = wheel_file.time;
    root = root_scheme(Metadata::parse(wheel_file.content->view().bytes.text()));
  }

  Item& at(std::string_view member) {
    const auto found = items.find(member);
    if (found == items.end()) fail("{} has no member {}", input.path(), member);
    return found->second;
  }

  template <typename Kind, typename... Arguments>
  const Content* make(Arguments&&... arguments) {
    return made.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)).get();
  }

  // The member that keeps `member` from being added: one of that name, below it or above it.
  std::optional<std::string> obstacle(const std::string& member) const {
    if (items.contains(member) || member == dist_info + "/RECORD") return member;
    const auto below = items.lower_bound(member + '/');
    if (below != items.end() && below->first.starts_with(member + '/')) return below->first;
    for (auto slash = member.find('/'); slash != std::string::npos;
         slash = member.find('/', slash + 1)) {
      if (items.contains(member.substr(0, slash))) return member.substr(0, slash);
    }
    return std::nullopt;
  }

  void insert(const std::string& member, const Item& item) {
    const std::string clean = zip::clean_name(member);
    if (clean.empty()) fail("cannot add a file with no name to {}", input.path());
    if (const auto other = obstacle(clean)) {
      fail("cannot add {} to {}, which already has {}", clean, input.path(), *other);
    }
    items.emplace(clean, item);
  }

  // In the order of their names, with the .dist-info folder last.
  std::vector<OutputMember> output_members(std::optional<zip::DosTime> time) const {
    std::vector<OutputMember> members;
    members.reserve(items.size());
    for (const auto& [member, item] : items) {
      members.push_back({member, item.mode, time.value_or(item.time), item.content});
    }
    const std::string last = dist_info + '/';
    std::stable_partition(members.begin(), members.end(),
                          [&](const auto& m) { return !m.name.starts_with(last); });
    return members;
  }

  void write(const fs::path& path, const WriteOptions& options) {
    const auto time = fixed_time(options);
    input.check_members(ArchivedContent::Keep::nothing);
    zip::Writer writer(path);
    const std::string record_name = dist_info + "/RECORD";
    std::string lines = write_members(writer, output_members(time), options.level);
    lines += record_line({record_name, "", ""});

    const Content& old_record = input.record();
    const AddedContent new_record(input.scratch(), ByteView(lines));
    const bool unchanged = old_record.view().bytes.text() == lines;
    const OutputMember record{record_name, 0644, time.value_or(new_time),
                              unchanged ? &old_record : &new_record};
    write_members(writer, {record}, options.level);
    writer.commit();
  }

  Input input;
  WheelName name;
  std::string dist_info;
  std::map<std::string, Item, std::less<>> items;
  std::vector<std::unique_ptr<Content>> made;  // kept to the end, so that views stay valid
  zip::DosTime new_time = 0;
  Scheme root = Scheme::platlib;
};

Wheel::Wheel(std::unique_ptr<State> state) : state_(std::move(state)) {}
Wheel::Wheel(Wheel&&) noexcept = default;
Wheel& Wheel::operator=(Wheel&&) noexcept = default;
Wheel::~Wheel() = default;

Wheel Wheel::open_lazily(const fs::path& path) {
  return Wheel(std::make_unique<State>(path));
}

Wheel Wheel::open(const fs::path& path) {
  Wheel wheel = open_lazily(path);
  wheel.state_->input.check_members(ArchivedContent::Keep::binaries);
  return wheel;
}

const fs::path& Wheel::path() const {
  return state_->input.path();
}

const WheelName& Wheel::name() const {
  return state_->name;
}

const std::string& Wheel::dist_info() const {
  return state_->dist_info;
}

std::string Wheel::data_folder() const {
  return dist_info().substr(0, dist_info().rfind('.')) + ".data";
}

Metadata Wheel::metadata() const {
  return Metadata::parse(content(dist_info() + "/METADATA").text());
}

Metadata Wheel::wheel_metadata() const {
  return Metadata::parse(content(dist_info() + "/WHEEL").text());
}

std::vector<Member> Wheel::members() const {
  std::vector<Member> all;
  all.reserve(state_->items.size());
  for (const auto& [name, item] : state_->items) all.push_back(describe_member(name, item));
  return all;
}

std::optional<Member> Wheel::find(std::string_view name) const {
  const auto found = state_->items.find(name);
  if (found == state_->items.end()) return std::nullopt;
  return describe_member(found->first, found->second);
}

Location Wheel::location(std::string_view name) const {
  if (const auto halves = split_once(below_data_folder(name).value_or(""), "/")) {
    const auto* scheme = std::ranges::find(scheme_names, halves->first);
    if (scheme != scheme_names.end()) {
      return {static_cast<Scheme>(scheme - scheme_names.begin()), std::string(halves->second)};
    }
  }
  return {state_->root, std::string(name)};
}

Bytes Wheel::head(std::string_view name) const {
  return state_->at(name).content->head();
}

ByteView Wheel::content(std::string_view name) const {
  return paged_content(name).bytes;
}

PagedView Wheel::paged_content(std::string_view name) const {
  return state_->at(name).content->view();
}

Digest Wheel::digest(std::string_view name) const {
  return state_->at(name).content->checksums().sha256;
}

void Wheel::patch(std::string_view name, Edit edit) {
  Item& item = state_->at(name);
  if (edit.empty()) return;
  item.content =
      state_->make<EditedContent>(state_->input.scratch(), *item.content, std::move(edit));
}

void Wheel::add(const std::string& name, ByteView bytes, unsigned mode) {
  const Content* added = state_->make<AddedContent>(state_->input.scratch(), bytes);
  state_->insert(name, {mode & 0777, state_->new_time, added});
}

void Wheel::add_file(const std::string& name, const fs::path& file, Edit edit, unsigned mode,
                     std::optional<Digest> file_digest) {
  const Content* added = state_->make<AddedContent>(file, file_digest);
  if (!edit.empty()) {
    added = state_->make<EditedContent>(state_->input.scratch(), *added, std::move(edit));
  }
  state_->insert(name, {mode & 0777, state_->new_time, added});
}

void Wheel::replace(std::string_view name, ByteView bytes) {
  Item& item = state_->at(name);
  if (item.content->size() == bytes.size() && item.content->checksums().sha256 == sha256(bytes))
    return;
  item.content = state_->make<AddedContent>(state_->input.scratch(), bytes);
}

void Wheel::replace_with_file(std::string_view name, const fs::path& file) {
  Item& item = state_->at(name);
  item.content = state_->make<AddedContent>(file, std::nullopt);
}

void Wheel::rename(std::string_view from, const std::string& to) {
  if (from == to) return;
  state_->insert(to, state_->at(from));
  remove(from);
}

void Wheel::remove(std::string_view name) {
  state_->at(name);
  state_->items.erase(state_->items.find(name));
}

void Wheel::set_metadata(const Metadata& metadata) {
  replace(dist_info() + "/METADATA", ByteView(metadata.text()));
}

void Wheel::set_wheel_metadata(const Metadata& metadata) {
  replace(dist_info() + "/WHEEL", ByteView(metadata.text()));
  state_->root = root_scheme(metadata);
}

void Wheel::set_platform_tags(const Strings& platforms) {
  WheelName tagged = name();
  tagged.platform_tags = platforms;
  for (const std::string& platform : platforms) {
    if (platform.find_first_of("-.") != std::string::npos)
      fail("'{}' is not a platform tag", platform);
  }
  state_->name = WheelName::parse(tagged.file_name());
  Metadata metadata = wheel_metadata();
  metadata.set_all("Tag", name().tags());
  set_wheel_metadata(metadata);
}

void Wheel::set_build_tag(const std::string& tag) {
  check_build_tag(tag);
  state_->name.build = tag;
  Metadata metadata = wheel_metadata();
  metadata.set("Build", tag);
  set_wheel_metadata(metadata);
}

void Wheel::set_name_and_version(const std::string& distribution, const std::string& version) {
  if (!is_valid_name(distribution))
    fail("'{}' is not a valid name for a distribution", distribution);
  const std::string normal_version = Version::parse(version).text();
  Metadata edited = metadata();
  edited.set("Name", distribution);
  edited.set("Version", normal_version);
  set_metadata(edited);

  state_->name.distribution = escape_name(distribution);
  state_->name.version = normal_version;
  const std::string stem = name().distribution + '-' + normal_version;
  const std::string old_info = std::exchange(state_->dist_info, stem + ".dist-info") + '/';
  for (const Member& member : members()) {
    if (member.name.starts_with(old_info)) {
      rename(member.name, dist_info() + '/' + member.name.substr(old_info.size()));
    } else if (const auto rest = below_data_folder(member.name)) {
      rename(member.name, fmt::format("{}/{}", data_folder(), *rest));
    }
  }
}

fs::path Wheel::write(const fs::path& folder, const WriteOptions& options) const {
  if (options.level && (*options.level < 0 || *options.level > 9)) {
    throw Error(fmt::format("the compression level must be 0 to 9, not {}", *options.level), {},
                ExitCode::usage);
  }
  fs::path target = folder / name().file_name();
  std::error_code absent;
  if (!fs::equivalent(target, path(), absent)) {
    state_->write(target, options);
    return target;
  }
  const TempDir trial;
  state_->write(trial.path() / "wheel", options);
  if (MappedFile(trial.path() / "wheel").view().text() != state_->input.bytes().text()) {
    throw Error(fmt::format("{}: the result would overwrite the input", path()),
                "write it to another folder");
  }
  return target;
}

}  // namespace felloe::wheel

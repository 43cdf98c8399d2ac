#include "audit/windows/graph.hpp"

#include <algorithm>

#include "audit/distribution.hpp"
#include "audit/libraries.hpp"
#include "audit/windows/names.hpp"
#include "base/error.hpp"

namespace felloe::audit::windows {
namespace {

bool is_binary_name(std::string_view name) {
  return matches_any({"*.pyd", "*.dll", "*.exe"}, name);
}

std::string platform_name(const pe::File& file) {
  return file.platform().empty() ? fmt::format("the machine {:#x}", file.header().machine)
                                 : std::string(file.platform());
}

std::string tagged_platform(const wheel::WheelName& name) {
  const auto found = std::ranges::find_if(name.platform_tags, is_windows_platform);
  return found == name.platform_tags.end() ? "" : *found;
}

}  // namespace

std::string Image::file_name() const {
  return member.empty() ? file.filename().string() : std::string(base_name(member));
}

std::string Image::folder() const {
  return folder_of(installed.empty() ? member : installed);
}

bool Image::is_module() const {
  return to_lower(member).ends_with(".pyd");
}

Graph::Graph(const wheel::Wheel& wheel, GraphOptions options)
    : wheel_(wheel),
      options_(std::move(options)),
      platform_(options_.platform.empty() ? tagged_platform(wheel.name()) : options_.platform) {
  for (const wheel::Member& member : wheel.members()) {
    if (!glob_match_any(options_.ignore, member.name)) read_member(member);
  }
  for (const std::string& source : options_.from_wheels) read_distribution(source);
}

void Graph::read_member(const wheel::Member& member) {
  const std::string& name = member.name;
  const bool module = to_lower(name).ends_with(".pyd");
  const auto pass_over = [&](const char* id, Level level, const std::string& why) {
    findings_.push_back({id, level, name, why});
  };
  if (!pe::has_magic(wheel_.head(name))) {
    if (module) pass_over("wrong-tag", Level::error, "is named as a module, but is no PE file");
    if (glob_match_any({"*.cpython-3*.so", "*.abi3.so"}, name)) {
      pass_over("wrong-tag", Level::error, "is a module for another system than Windows");
    }
    return;
  }
  const ByteView bytes = wheel_.content(name);
  if (!is_binary_name(name) && !pe::is_image(bytes)) return;
  std::optional<Image> image;
  try {
    if (image.emplace(bytes).pe.is_pure_managed()) return;
  } catch (const Error& error) {
    if (is_binary_name(name)) {
      throw Error(fmt::format("{}: {}", name, error.what()),
                  "build it again; if it is only data, pass it over with --ignore");
    }
    return pass_over("not-audited", Level::warning,
                     fmt::format("is taken as data: {}", error.what()));
  }
  if (image->pe.platform() != platform_) {
    const std::string why = fmt::format("is for {}, not {}", platform_name(image->pe), platform_);
    // One wheel may hold a module for each of several platforms.
    if (module && !has(wheel_.name().platform_tags, image->pe.platform())) {
      return pass_over("wrong-tag", Level::error, why);
    }
    return pass_over("not-audited", Level::warning, why + ", so it is taken as data");
  }
  Image& added = images_.emplace_back(std::move(*image));
  added.member = name;
  if (const auto place = wheel_.location(name); place.in_site_packages()) {
    added.installed = place.path;
  }
  own_.emplace(to_lower(base_name(name)), &added);
}

void Graph::read_distribution(const std::string& source) {
  const auto add = [&](Foreign foreign) {
    if (is_binary_name(foreign.member) && !foreign.member.starts_with('/')) {
      foreign_.emplace(to_lower(base_name(foreign.member)), std::move(foreign));
    }
  };
  const fs::path path = find_distribution(source, options_.site_packages, platform_);
  if (path.extension() == ".whl") {
    const wheel::Wheel& other = other_wheels_.emplace_back(wheel::Wheel::open_lazily(path));
    const std::string name = wheel::normalize_name(other.name().distribution);
    versions_[name] = other.name().version;
    for (const wheel::Member& member : other.members()) {
      // On Windows, site-packages is Lib/site-packages below the prefix.
      const wheel::Location place = other.location(member.name);
      const std::string up = place.in_site_packages()                 ? ""
                             : place.scheme == wheel::Scheme::scripts ? "../../Scripts/"
                                                                      : "../../";
      add({name, member.name, up + place.path, &other});
    }
    return;
  }
  const Strings parts = split(path.stem().string(), "-");
  const std::string name = wheel::normalize_name(parts.front());
  versions_[name] = parts.back();
  for (const std::string& recorded : recorded_paths(path)) {
    const std::string member = replace_all(recorded, "\\", "/");
    // `pip install --target` on Linux counts from a site-packages that is one level deeper.
    const std::string installed = member.starts_with("../../../") ? member.substr(3) : member;
    add({name, member, installed, nullptr, path.parent_path() / member});
  }
}

const std::map<std::string, fs::path>& Graph::listing(const fs::path& folder) {
  const auto [entry, first] = listings_.try_emplace(folder);
  if (!first) return entry->second;
  std::error_code absent;
  for (const auto& child : fs::directory_iterator(folder, absent)) {
    const fs::path& path = child.path();
    fs::path& known = entry->second[to_lower(path.filename().string())];
    if (known.empty() || path < known) known = path;
  }
  return entry->second;
}

std::vector<fs::path> Graph::locate(const std::string& pattern) {
  std::vector<fs::path> found;
  for (const fs::path& folder : options_.search_path) {
    for (const auto& [name, path] : listing(folder)) {
      if (!matches_any({pattern}, name) || !fs::is_regular_file(path)) continue;
      const MappedFile mapped(path);
      const auto fits = [&] { return pe::File(mapped.view()).platform() == platform_; };
      if (!pe::is_image(mapped.view()) || within(path.string(), fits)) found.push_back(path);
    }
    if (!found.empty()) break;
  }
  return found;
}

Image& Graph::open(const fs::path& file) {
  const fs::path prepared = options_.prepare ? options_.prepare(file) : file;
  MappedFile mapped(prepared);
  Image& image = images_.emplace_back(within(file.string(), [&] { return Image(mapped.view()); }));
  image.mapping = std::move(mapped);
  image.source = Source::outside;
  image.file = file;
  image.prepared = prepared;
  return image;
}

Image* Graph::include(const fs::path& file, const std::string& member) {
  const MappedFile mapped(file);
  if (!pe::is_image(mapped.view())) return nullptr;
  const pe::File pe = within(file.string(), [&] { return pe::File(mapped.view()); });
  if (pe.platform() != platform_ || pe.is_pure_managed()) return nullptr;
  Image& image = open(file);
  image.included = true;
  image.member = member;
  if (const auto place = wheel_.location(member); place.in_site_packages()) {
    image.installed = place.path;
  }
  own_.emplace(to_lower(base_name(member)), &image);
  return &image;
}

const Image* Graph::own_named(const Image& asker, const std::string& key) const {
  const Image* best = nullptr;
  std::size_t best_score = 0;
  for (auto [entry, end] = own_.equal_range(key); entry != end; ++entry) {
    const std::string& member = entry->second->member;
    const auto shared = std::ranges::mismatch(member, asker.member).in1 - member.begin();
    std::size_t score = (entry->second->installed.empty() ? 1 : 1 << 16) + shared;
    if (entry->second->folder() == asker.folder()) score = -1;
    if (score > best_score) std::tie(best, best_score) = std::pair(entry->second, score);
  }
  return best;
}

const Image* Graph::foreign_named(const std::string& key) {
  for (auto [entry, end] = foreign_.equal_range(key); entry != end; ++entry) {
    const Foreign& foreign = entry->second;
    std::optional<MappedFile> mapped;
    if (foreign.wheel == nullptr && !fs::is_regular_file(foreign.file)) continue;
    const ByteView bytes = foreign.wheel != nullptr ? foreign.wheel->content(foreign.member)
                                                    : mapped.emplace(foreign.file).view();
    Image image =
        within(foreign.distribution + ": " + foreign.member, [&] { return Image(bytes); });
    if (image.pe.platform() != platform_) continue;
    image.source = Source::distribution;
    image.member = foreign.member;
    image.installed = foreign.installed;
    image.distribution = foreign.distribution;
    image.mapping = std::move(mapped);
    return &images_.emplace_back(std::move(image));
  }
  return nullptr;
}

// The first of the right platform; but of a Visual C++ runtime the newest, since any program on
// PATH may have brought an old one.
const Image* Graph::outside_named(const Image& asker, Edge& edge) {
  std::vector<fs::path> folders = options_.search_path;
  if (!asker.file.empty()) folders.push_back(asker.file.parent_path());
  fs::path best;
  pe::Version newest;
  for (const fs::path& folder : folders) {
    const auto& files = listing(folder);
    const auto found = files.find(dll_key(edge.name));
    if (found == files.end() || !fs::is_regular_file(found->second)) continue;
    const fs::path& path = found->second;
    const MappedFile mapped(path);
    const pe::File file = within(path.string(), [&] { return pe::File(mapped.view()); });
    if (file.platform() != platform_) {
      edge.remark = fmt::format("{} is for {}", path, platform_name(file));
    } else if (!dll_kind(edge.name, Kind::runtime)) {
      return &open(path);
    } else if (const pe::Version version = runtime_version(file);
               best.empty() || version > newest) {
      best = path;
      newest = version;
    }
  }
  return best.empty() ? nullptr : &open(best);
}

void Graph::follow(Image& asker, Edge& edge) {
  const std::string key = dll_key(edge.name);
  bool excluded = false;
  for (const std::string& pattern : options_.exclude) {
    if (!matches_any({pattern}, key)) continue;
    used_excludes_.insert(pattern);
    excluded = true;
  }
  const Image* own = asker.shipped() && !is_python_dll(key) ? own_named(asker, key) : nullptr;
  if (own != nullptr) {
    edge.target = own;
    edge.source = Source::wheel;
  } else if (dll_kind(key, Kind::driver)) {
    edge.source = Source::driver;
  } else if (dll_kind(key, Kind::system) || comes_with_python(key, wheel_.name())) {
    edge.source = Source::system;
  } else if (excluded) {
    edge.source = Source::excluded;
  } else if (key.find_first_of("/\\") != key.npos) {
    edge.remark = "it is imported by a path";
  } else {
    const Image*& known = found_[key];
    const std::size_t before = images_.size();
    if (known == nullptr) known = foreign_named(key);
    // What another distribution needs besides is that distribution's business.
    if (known == nullptr && asker.shipped()) known = outside_named(asker, edge);
    if (images_.size() > before) images_.back().parent = &asker;
    if (known != nullptr && (asker.shipped() || !known->shipped())) {
      edge.target = known;
      edge.source = known->source;
    }
  }
}

void Graph::resolve() {
  // The list grows meanwhile.
  for (std::size_t i = 0; i < images_.size(); ++i) {
    Image& image = images_[i];
    for (const pe::Import& import : image.pe.imports()) {
      const Edge::How how = import.delayed ? Edge::How::delay : Edge::How::import;
      image.edges.push_back({import.name, how, &import});
    }
    for (const std::string& name : image.exports.forwarded_to) {
      image.edges.push_back({name, Edge::How::forward});
    }
    for (Edge& edge : image.edges) follow(image, edge);
  }
}

Strings Graph::unused_excludes() const {
  Strings unused = options_.exclude;
  std::erase_if(unused, [&](const std::string& item) { return used_excludes_.contains(item); });
  return unused;
}

std::vector<const Image*> Graph::roots() const {
  std::set<const Image*> needed;
  for (const Image& image : images_) {
    for (const Edge& edge : image.edges) needed.insert(edge.target);
  }
  std::vector<const Image*> roots;
  std::set<const Image*> reached;
  for (const bool cycles : {false, true}) {
    for (const Image& image : images_) {
      if (image.source != Source::wheel && !image.included) continue;
      const bool starts = image.is_module() || !image.pe.is_library() || image.included;
      if (cycles ? reached.contains(&image) : !starts && needed.contains(&image)) continue;
      roots.push_back(&image);
      for (const Image* other : closure(image)) reached.insert(other);
    }
  }
  return roots;
}

std::vector<const Image*> closure(const Image& start) {
  std::vector<const Image*> all{&start};
  std::set<const Image*> seen{&start, nullptr};
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Edge& edge : all[i]->edges) {
      if (seen.insert(edge.target).second) all.push_back(edge.target);
    }
  }
  return all;
}

Strings chain(const Image& image) {
  Strings names;
  for (const Image* link = &image; link != nullptr; link = link->parent) {
    const std::string place =
        link->shipped() ? link->file.parent_path().string() : link->distribution;
    names.insert(names.begin(),
                 place.empty() ? link->member : fmt::format("{} ({})", link->file_name(), place));
  }
  return names;
}

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == path.npos ? 0 : slash));
}

pe::Version runtime_version(const pe::File& file) {
  return pe::file_version(file).value_or(file.header().linker);
}

}  // namespace felloe::audit::windows

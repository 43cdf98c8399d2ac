#include "linkage/pe/resolver.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/pe/format.hpp"
#include "linkage/pe/names.hpp"

namespace felloe::linkage {
namespace {

std::string platform_name(const pe::File& file) {
  if (file.platform().empty()) return fmt::format("the machine {:#x}", file.header().machine);
  return std::string(file.platform());
}

// On Windows, site-packages is Lib/site-packages below the prefix.
std::string from_site_packages(const wheel::Location& location) {
  if (location.scheme == wheel::Scheme::scripts) return "../../Scripts/" + location.path;
  if (!location.in_site_packages()) return "../../" + location.path;
  // `pip install --target` on Linux counts from a site-packages that is one level deeper.
  return location.path.starts_with("../../../") ? location.path.substr(3) : location.path;
}

}  // namespace

DllResolver::DllResolver(const wheel::Wheel& wheel, const Target& target,
                         std::vector<fs::path> search_path, const OpenOptions& options)
    : wheel_(wheel),
      platform_(target.tag()),
      search_path_(std::move(search_path)),
      prepare_(options.prepare_library),
      expected_supplier_(options.search.expected_supplier),
      excludes_(pe_format(), options.search.exclude) {
  for (const wheel::Member& member : wheel.members()) {
    if (!glob_match_any(options.ignore, member.name)) read_member(member.name);
  }
}

std::size_t DllResolver::enter(std::unique_ptr<PeBinary> binary, Source source) {
  load_.objects.push_back({binary.get(), source, binary->file});
  binaries_.push_back(std::move(binary));
  return binaries_.size() - 1;
}

void DllResolver::place_in_wheel(std::size_t object, const std::string& member) {
  PeBinary& binary = *binaries_[object];
  binary.member = member;
  const wheel::Location location = wheel_.location(member);
  if (location.in_site_packages()) binary.installed = location.path;
  own_.emplace(to_lower(base_name(member)), object);
}

void DllResolver::read_member(const std::string& name) {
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
  if (!is_pe_name(name) && !pe::is_image(bytes)) return;
  std::unique_ptr<PeBinary> binary;
  try {
    binary = std::make_unique<PeBinary>(bytes);
    if (binary->pe.is_pure_managed()) return;
  } catch (const Error& error) {
    if (is_pe_name(name)) throw malformed_member(name, error);
    pass_over("not-audited", Level::warning, fmt::format("is taken as data: {}", error.what()));
    return;
  }
  if (binary->pe.platform() == platform_) {
    place_in_wheel(enter(std::move(binary), Source::wheel), name);
    return;
  }
  const std::string why = fmt::format("is for {}, not {}", platform_name(binary->pe), platform_);
  // One wheel may hold a module for each of several platforms.
  if (module && !has(wheel_.name().platform_tags, binary->pe.platform())) {
    pass_over("wrong-tag", Level::error, why);
  } else {
    pass_over("not-audited", Level::warning, why + ", so it is taken as data");
  }
}

void DllResolver::add_distribution(const Distribution& distribution) {
  for (const std::string& recorded : distribution.members()) {
    const std::string member = replace_all(recorded, "\\", "/");
    if (is_pe_name(member) && !member.starts_with('/')) {
      foreign_.emplace(to_lower(base_name(member)), ForeignFile{&distribution, member});
    }
  }
}

// The folder's files, by their names in lower case.
const std::map<std::string, fs::path>& DllResolver::listing(const fs::path& folder) {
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

std::vector<fs::path> DllResolver::locate(const std::string& pattern) {
  std::vector<fs::path> found;
  for (const fs::path& folder : search_path_) {
    for (const auto& [name, path] : listing(folder)) {
      if (!matches_any_case({pattern}, name) || !fs::is_regular_file(path)) continue;
      const MappedFile mapped(path);
      const auto fits = [&] { return pe::File(mapped.view()).platform() == platform_; };
      if (!pe::is_image(mapped.view()) || within(path.string(), fits)) found.push_back(path);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::size_t DllResolver::open(const fs::path& file) {
  const fs::path prepared = prepare_ ? prepare_(file) : file;
  MappedFile mapped(prepared);
  auto binary = within(file.string(), [&] { return std::make_unique<PeBinary>(mapped.view()); });
  binary->mapping = std::move(mapped);
  binary->file = file;
  binary->prepared = prepared;
  return enter(std::move(binary), Source::outside);
}

PeBinary* DllResolver::include(const fs::path& file, const std::string& member) {
  const MappedFile mapped(file);
  if (!pe::is_image(mapped.view())) return nullptr;
  const pe::File image = within(file.string(), [&] { return pe::File(mapped.view()); });
  if (image.platform() != platform_ || image.is_pure_managed()) return nullptr;
  const std::size_t object = open(file);
  place_in_wheel(object, member);
  binaries_[object]->included = true;
  return binaries_[object].get();
}

// Of several copies, the one beside the asker wins. After that comes one in site-packages, and then
// the one whose path shares most with the asker's.
std::size_t DllResolver::find_own(const PeBinary& asker, const std::string& key) const {
  std::size_t best = no_object;
  std::tuple<bool, std::ptrdiff_t> best_score;
  for (auto [entry, end] = own_.equal_range(key); entry != end; ++entry) {
    const PeBinary& copy = *binaries_[entry->second];
    if (copy.folder() == asker.folder()) return entry->second;
    const auto shared = std::ranges::mismatch(copy.member, asker.member).in1 - copy.member.begin();
    const std::tuple score(!copy.installed.empty(), shared);
    if (best == no_object || score > best_score) {
      best = entry->second;
      best_score = score;
    }
  }
  return best;
}

std::size_t DllResolver::find_foreign(const std::string& key) {
  for (auto [entry, end] = foreign_.equal_range(key); entry != end; ++entry) {
    const Distribution& distribution = *entry->second.distribution;
    const std::string& member = entry->second.member;
    const auto bytes = distribution.content(member);
    if (!bytes) continue;
    auto binary = within(distribution.name() + ": " + member,
                         [&] { return std::make_unique<PeBinary>(*bytes); });
    if (binary->pe.platform() != platform_) continue;
    binary->member = member;
    binary->installed = from_site_packages(distribution.location(member));
    binary->distribution = distribution.name();
    return enter(std::move(binary), Source::distribution);
  }
  return no_object;
}

// The first of the right platform; but of a Visual C++ runtime the newest, since any program on
// PATH may have brought an old one.
std::size_t DllResolver::find_outside(const PeBinary& asker, Link& link) {
  std::vector<fs::path> folders = search_path_;
  if (!asker.file.empty()) folders.push_back(asker.file.parent_path());
  fs::path best;
  pe::Version newest;
  for (const fs::path& folder : folders) {
    const auto& files = listing(folder);
    const auto found = files.find(dll_key(link.name));
    if (found == files.end() || !fs::is_regular_file(found->second)) continue;
    const fs::path& path = found->second;
    const MappedFile mapped(path);
    const pe::File file = within(path.string(), [&] { return pe::File(mapped.view()); });
    if (file.platform() != platform_) {
      link.remark = fmt::format("{} is for {}", path, platform_name(file));
      continue;
    }
    if (!dll_trait(link.name, Trait::runtime)) return open(path);
    const pe::Version version = runtime_version(file);
    if (best.empty() || version > newest) {
      best = path;
      newest = version;
    }
  }
  return best.empty() ? no_object : open(best);
}

// What another distribution needs from this machine is that distribution's business.
std::size_t DllResolver::find_beyond_wheel(std::size_t asker, Link& link) {
  const bool shipped = load_.objects[asker].shipped();
  const std::string key = dll_key(link.name);
  if (const auto known = found_.find(key); known != found_.end()) {
    return shipped || !load_.objects[known->second].shipped() ? known->second : no_object;
  }
  std::size_t object = find_foreign(key);
  if (object == no_object && shipped) object = find_outside(*binaries_[asker], link);
  if (object != no_object) {
    load_.objects[object].parent = asker;
    found_.emplace(key, object);
  }
  return object;
}

std::string DllResolver::expected_supplier(std::size_t asker, const std::string& key) const {
  if (!expected_supplier_ || foreign_.contains(key) || load_.objects[asker].source != Source::wheel)
    return {};
  return expected_supplier_(*binaries_[asker], key, true);
}

Link DllResolver::follow(std::size_t asker, const std::string& name, LinkKind kind) {
  Link link{.name = name, .kind = kind};
  const std::string key = dll_key(name);
  const bool excluded = excludes_.match(key);
  if (load_.objects[asker].shipped() && !is_python_dll(key)) {
    link.object = find_own(*binaries_[asker], key);
  }
  if (link.object != no_object) {
    link.source = Source::wheel;
  } else if (dll_trait(key, Trait::driver)) {
    link.source = Source::driver;
  } else if (dll_trait(key, Trait::system) || comes_with_python(key, wheel_.name())) {
    link.source = Source::system;
  } else if (excluded) {
    link.source = Source::excluded;
  } else if (key.find_first_of("/\\") != key.npos) {
    link.remark = "it is imported by a path";
  } else if (const std::string supplier = expected_supplier(asker, key); !supplier.empty()) {
    link.source = Source::distribution;
    link.remark = supplier;
  } else {
    link.object = find_beyond_wheel(asker, link);
    if (link.object != no_object) link.source = load_.objects[link.object].source;
  }
  if (link.object != no_object) link.via = Via::name;
  return link;
}

Load DllResolver::resolve() {
  // Following a link may add to the list.
  for (std::size_t asker = 0; asker < binaries_.size(); ++asker) {
    const PeBinary& binary = *binaries_[asker];
    std::vector<Link> links;
    for (const pe::Import& import : binary.pe.imports()) {
      const LinkKind kind = import.delayed ? LinkKind::on_first_use : LinkKind::at_load;
      links.push_back(follow(asker, import.name, kind));
    }
    for (const std::string& name : binary.exports.forwarded_to) {
      links.push_back(follow(asker, name, LinkKind::forwarded));
    }
    load_.objects[asker].links = std::move(links);
  }
  return std::move(load_);
}

}  // namespace felloe::linkage

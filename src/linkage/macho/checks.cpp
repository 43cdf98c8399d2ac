#include "linkage/macho/checks.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/macho/signature.hpp"
#include "binary/macho/symbols.hpp"
#include "linkage/macho/names.hpp"
#include "linkage/python_modules.hpp"

namespace felloe::linkage {
namespace {

void check_link(const Load& load, const Object& object, const Link& link,
                const MacosOptions& options, Findings& findings) {
  if (link.source == Source::python) {
    findings.push_back(
        {"libpython", Level::error, load.describe(object),
         fmt::format("links to {}, which is in another place, or is missing, on other "
                     "Macs; link it with -undefined dynamic_lookup",
                     link.name)});
  }
  if (link.source != Source::missing) return;
  const bool is_fatal = link.kind != LinkKind::on_first_use && !options.allow_missing;
  findings.push_back({"missing-library", is_fatal ? Level::error : Level::warning,
                      load.describe(object),
                      fmt::format("needs {}, which was not found{}{}", link.name,
                                  link.remark.empty() ? "" : ": ", link.remark)});
}

// A wheel may hold a helper for one kind of Mac, but each Python must be able to import a module.
void check_slices(const Load& load, const Object& object, const Target& target,
                  const MacosOptions& options, Findings& findings) {
  const MachoBinary& binary = macho_of(object);
  const macho::File whole(binary.bytes);
  Strings present;
  for (const macho::Image& image : whole.images()) present.push_back(macho::arch_name(image));
  Strings wanted = options.architectures;
  for (const Arch arch : target.architectures()) wanted.push_back(macho::arch_name(arch));
  for (const std::string& name : std::set(wanted.begin(), wanted.end())) {
    if (has(present, name)) continue;
    const bool is_needed =
        has(options.architectures, name) || !module_entries(binary.symbol_names()).empty();
    if (!is_needed && object.parent != no_object) continue;  // check_image() says who needs it
    findings.push_back(
        {"wrong-tag", is_needed ? Level::error : Level::warning, load.describe(object),
         fmt::format("has no code for {}, only for {}", name, join(present, " and "))});
  }
}

// Where a library passes on the symbols of one that is not at hand, it may have any.
bool may_export(const Load& load, const Object& library, std::string_view symbol,
                std::set<const Object*>& seen) {
  if (!seen.insert(&library).second) return false;
  const MachoBinary& binary = macho_of(library);
  if (std::binary_search(binary.exports().begin(), binary.exports().end(), symbol)) return true;
  for (const macho::Library& passed_on : binary.libraries()) {
    if (!passed_on.is_reexported) continue;
    const auto link = std::ranges::find(library.links, passed_on.name, &Link::name);
    const Object* next = link == library.links.end() ? nullptr : load.target(*link);
    if (next == nullptr || may_export(load, *next, symbol, seen)) return true;
  }
  return false;
}

void check_image(const Load& load, const Object& object, const macho::Image& image,
                 Findings& findings) {
  if (image.is_for_other_system()) {
    findings.push_back({"wrong-tag", Level::warning, load.describe(object),
                        "is for another of Apple's systems than macOS"});
  }
  const std::optional<Arch> arch = image.arch();
  const std::vector<macho::Import> imports = macho::imports(image);
  int number = 0;
  for (const macho::Library& needed : image.libraries()) {
    ++number;
    const Object* library = load.target(*std::ranges::find(object.links, needed.name, &Link::name));
    if (library == nullptr || !arch) continue;
    if (macho_of(*library).image_for(*arch) == nullptr) {
      findings.push_back({"wrong-tag", Level::error, load.describe(object),
                          fmt::format("needs {}, which has no code for {}", library->binary->name(),
                                      macho::arch_name(*arch))});
      continue;
    }
    Strings lacking;
    for (const macho::Import& import : imports) {
      if (import.library != number || import.is_weak) continue;
      std::set<const Object*> seen;
      if (!may_export(load, *library, import.name, seen)) lacking.emplace_back(import.name);
    }
    if (lacking.empty()) continue;
    findings.push_back(
        {"undefined-symbol", Level::error, load.describe(object),
         fmt::format("takes {} from {}, which has no such symbol for {}", some_of(lacking),
                     library->binary->name(), macho::arch_name(*arch)),
         lacking});
  }
}

void check_signatures(const MachoBinary& binary, Findings& findings) {
  for (const macho::Image& image : binary.images) {
    const macho::Signature signature = macho::check_signature(image);
    if (!macho::is_refused(image, signature)) continue;
    findings.push_back({"signature", Level::error, binary.member,
                        fmt::format("has {} signature for {}, so macOS refuses it",
                                    signature == macho::Signature::none ? "no" : "a broken",
                                    macho::arch_name(image))});
  }
}

void check_rpaths(const MachoBinary& binary, Findings& findings) {
  for (const std::string& entry : binary.search_path()) {
    if (!entry.starts_with('@') && !is_system_dylib(entry)) {
      findings.push_back({"build-path", Level::warning, binary.member,
                          fmt::format("searches {}, which is outside the wheel", entry)});
    }
    const auto has_it_twice = [&](const macho::Image& image) {
      return std::ranges::count(image.rpaths(), entry) > 1;
    };
    if (std::ranges::none_of(binary.images, has_it_twice)) continue;
    findings.push_back({"repeated-rpath", Level::warning, binary.member,
                        fmt::format("has {} twice in its search path, which macOS 15.4 and later "
                                    "may refuse",
                                    entry)});
  }
}

}  // namespace

Findings check_links(const Load& load, const Target& target, const MacosOptions& options) {
  Findings findings;
  for (const Object& object : load.objects) {
    if (!object.shipped()) continue;
    within(object.binary->name(), [&] {
      for (const Link& link : object.links) check_link(load, object, link, options, findings);
      check_slices(load, object, target, options, findings);
      for (const macho::Image& image : macho_of(object).images)
        check_image(load, object, image, findings);
    });
  }
  return findings;
}

bool is_reachable(const Link& link) {
  return link.via == Via::path || link.via == Via::own_path || link.via == Via::inherited;
}

Findings check_as_it_is(const Load& load) {
  Findings findings;
  for (const Object& object : load.objects) {
    if (object.source != Source::wheel) continue;
    check_signatures(macho_of(object), findings);
    check_rpaths(macho_of(object), findings);
    for (const Link& link : object.links) {
      const Object* library = load.target(link);
      if (library == nullptr) continue;
      if (link.source == Source::outside) {
        findings.push_back(
            {"outside-library", Level::error, object.binary->member,
             fmt::format("needs {}, which is not in the wheel", library->binary->name())});
      } else if (!is_reachable(link) && link.source != Source::site) {
        // dyld takes a library that is loaded already for a name that starts with @rpath.
        const bool may_be_loaded = after_prefix(link.name, any_rpath).has_value();
        findings.push_back({"unreachable-library", may_be_loaded ? Level::warning : Level::error,
                            object.binary->member,
                            fmt::format("asks for {}, which does not lead to {}", link.name,
                                        library->binary->member)});
      }
    }
  }
  return findings;
}

}  // namespace felloe::linkage

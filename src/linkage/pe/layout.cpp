#include "linkage/pe/layout.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "linkage/pe/names.hpp"

namespace felloe::linkage {
namespace {

bool is_bundled(const Object& object) {
  return object.source == Source::outside && !pe_of(object).included;
}

bool is_found_delay_import(const Link& link) {
  return link.kind == LinkKind::on_first_use && link.object != no_object;
}

class Planner {
 public:
  Planner(const wheel::Wheel& wheel, const Load& load, const Packages& packages,
          const std::string& folder, const WindowsOptions& options)
      : wheel_(wheel), load_(load), packages_(packages), folder_(folder), options_(options) {}

  Layout run() {
    std::vector<std::pair<const Object*, Strings>> roots;
    bool shared_folders = false;
    for (const Object* root : roots_of(load_)) {
      shared_folders |= roots.emplace_back(root, hooks_for(*root)).second.empty();
    }
    choose_names(shared_folders);
    for (const auto& [root, hooks] : roots) {
      if (pe_of(*root).included) layout_.added[root->binary->member] = root;
      if (hooks.empty()) put_beside(*root);
      for (const std::string& hook : hooks) put_in_reach(*root, hook);
    }
    return std::move(layout_);
  }

 private:
  std::set<const Object*> with_fixed_names() const {
    std::set<const Object*> fixed;
    for (const Object& object : load_.objects) {
      const std::string name = object.binary->file_name();
      if (!is_bundled(object) || matches_any_case(options_.no_mangle, name) ||
          without_dll_hash(name) != name || !to_lower(name).ends_with(".dll")) {
        fixed.insert(&object);
      }
      const bool kept =
          options_.keep_existing && object.source == Source::wheel && !pe_of(object).is_module();
      for (const Link& link : object.links) {
        // A forwarder's text has to stay inside the export table, which has no room to grow.
        if (kept || link.kind == LinkKind::forwarded) fixed.insert(load_.target(link));
      }
    }
    return fixed;
  }

  // A process takes the first DLL of a name for every later one, so the hash in a name covers the
  // DLL and all that it brings. In a folder that distributions share it covers the distribution's
  // name too, or uninstalling one would break another.
  void choose_names(bool shared_folders) {
    const std::set<const Object*> fixed = with_fixed_names();
    std::vector<const Object*> bundled;
    for (const Object& object : load_.objects) {
      if (is_bundled(object)) bundled.push_back(&object);
    }
    std::vector<Digest> digests(bundled.size());
    parallel_for(bundled.size(),
                 [&](std::size_t i) { digests[i] = sha256(bundled[i]->binary->bytes); });
    for (const Object* object : bundled) {
      if (fixed.contains(object)) continue;
      Sha256 hash;
      if (shared_folders) hash.field(wheel::normalize_name(wheel_.name().distribution));
      for (const Object* part : closure(load_, *object)) {
        const auto found = std::ranges::find(bundled, part);
        if (found != bundled.end()) hash.update(digests[found - bundled.begin()].view());
        hash.field(fixed.contains(part) ? to_lower(part->binary->file_name()) : "");
      }
      const std::string name = object->binary->file_name();
      layout_.new_names[object] = fmt::format("{}-{}.dll", name.substr(0, name.size() - 4),
                                              hash.finish().hex().substr(0, 32));
    }
  }

  // Whether copies beside the file are not enough, so that Python code has to run before it.
  bool needs_code(const Object& root) const {
    return std::ranges::any_of(closure(load_, root), [](const Object* object) {
      return !object->shipped() || std::ranges::any_of(object->links, is_found_delay_import);
    });
  }

  // The Python files that run before `root` is loaded.
  Strings hooks_for(const Object& root) {
    const PeBinary& binary = pe_of(root);
    if (!binary.pe.is_library() || binary.installed.empty()) return {};
    if (const auto hook = packages_.hook_of(binary)) return {*hook};
    if (!binary.is_module()) {
      if (binary.included || folder_of(binary.installed) == folder_) return packages_.inits();
      return {};
    }
    const std::string loader = loader_file_of(binary.member);
    if (!needs_code(root) || binary.file_name().starts_with("__init__.") || wheel_.find(loader) ||
        !loaders_.insert(loader).second) {
      return {};
    }
    layout_.loaders.insert(binary.member);
    return {loader};
  }

  std::string final_name(const Object& object) const {
    const auto renamed = layout_.new_names.find(&object);
    return renamed == layout_.new_names.end() ? object.binary->file_name() : renamed->second;
  }

  // Gives the path below site-packages, and adds the file to the wheel if it has no place there.
  std::string install(const Object& object) {
    if (!pe_of(object).installed.empty()) return pe_of(object).installed;
    std::string member = folder_ + "/" + final_name(object);
    if (!wheel_.find(member)) layout_.added.emplace(member, &object);
    return member;
  }

  void put_in_reach(const Object& root, const std::string& hook) {
    const auto add_folder = [&](const std::string& folder) {
      if (!packages_.adds_folder(hook, folder)) layout_.hooks[hook].folders.insert(folder);
    };
    const PeBinary& binary = pe_of(root);
    if (binary.included) {
      add_folder(folder_of(binary.installed));
      if (binary.preloaded) layout_.hooks[hook].preloaded.insert(binary.installed);
    }
    for (const Object* object : closure(load_, root)) {
      const std::string folder = folder_of(install(*object));
      if (folder != folder_of(binary.installed) && !packages_.reaches(hook, *object, load_)) {
        add_folder(folder);
      }
      if (object->shipped()) preload_delay_imports(*object, hook);
    }
  }

  // Windows does not search the added folders for a delay import, so the hook loads it.
  void preload_delay_imports(const Object& object, const std::string& hook) {
    for (const Link& link : object.links) {
      if (!is_found_delay_import(link)) continue;
      const std::string path = install(load_.objects[link.object]);
      // The package's own code has been finding it all along.
      if (link.source == Source::wheel && packages_.adds_folder(hook, folder_of(path))) continue;
      layout_.hooks[hook].folders.insert(folder_of(path));
      layout_.hooks[hook].preloaded.insert(path);
    }
  }

  void put_beside(const Object& root) {
    const PeBinary& binary = pe_of(root);
    const std::string folder = folder_of(binary.member);
    bool foreign = false;
    for (const Object* object : closure(load_, root)) {
      foreign |= !object->shipped();
      const bool stays = pe_of(*object).folder() == binary.folder() || options_.keep_existing;
      if (!object->shipped() || (stays && !is_bundled(*object))) continue;
      const std::string member = (folder.empty() ? "" : folder + "/") + final_name(*object);
      if (!wheel_.find(member) && beside_.emplace(binary.folder(), object).second) {
        layout_.added.emplace(member, object);
      }
    }
    // Windows does search a program's folder for its delay imports.
    if (foreign || (binary.is_module() && needs_code(root))) {
      layout_.warnings.push_back(fmt::format(
          "no Python code runs before {}, so it finds its {} only on PATH or already loaded",
          binary.member, foreign ? "DLLs from other distributions" : "delay imports"));
    }
  }

  const wheel::Wheel& wheel_;
  const Load& load_;
  const Packages& packages_;
  const std::string& folder_;
  const WindowsOptions& options_;
  Layout layout_;
  std::set<std::string> loaders_;
  std::set<std::pair<std::string, const Object*>> beside_;
};

}  // namespace

Layout lay_out(const wheel::Wheel& wheel, const Load& load, const Packages& packages,
               const std::string& folder, const WindowsOptions& options) {
  return Planner(wheel, load, packages, folder, options).run();
}

}  // namespace felloe::linkage

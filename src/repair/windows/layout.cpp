#include "repair/windows/layout.hpp"

#include <algorithm>

#include "audit/windows/names.hpp"
#include "base/parallel.hpp"

namespace felloe::repair::windows {
namespace {

using audit::Source;
using audit::windows::closure;
using audit::windows::Edge;
using audit::windows::folder_of;

bool is_bundled(const Image& image) {
  return image.source == Source::outside && !image.included;
}

class Planner {
 public:
  Planner(const audit::windows::Graph& graph, const audit::windows::Packages& packages,
          const std::string& folder, const WindowsOptions& options)
      : graph_(graph), packages_(packages), folder_(folder), options_(options) {}

  Layout run() {
    std::vector<std::pair<const Image*, Strings>> roots;
    bool shared_folders = false;
    for (const Image* root : graph_.roots()) {
      shared_folders |= roots.emplace_back(root, hooks_for(*root)).second.empty();
    }
    choose_names(shared_folders);
    for (const auto& [root, hooks] : roots) {
      if (root->included) layout_.added[root->member] = root;
      if (hooks.empty()) put_beside(*root);
      for (const std::string& hook : hooks) put_in_reach(*root, hook);
    }
    return std::move(layout_);
  }

 private:
  std::set<const Image*> with_fixed_names() const {
    std::set<const Image*> fixed;
    for (const Image& image : graph_.images()) {
      const std::string name = image.file_name();
      if (!is_bundled(image) || audit::windows::matches_any(options_.no_mangle, name) ||
          audit::windows::unmangled(name) != name || !to_lower(name).ends_with(".dll")) {
        fixed.insert(&image);
      }
      const bool kept =
          options_.keep_existing && image.source == Source::wheel && !image.is_module();
      for (const Edge& edge : image.edges) {
        // A forwarder's text has to stay inside the export table, which has no room to grow.
        if (kept || edge.how == Edge::How::forward) fixed.insert(edge.target);
      }
    }
    return fixed;
  }

  // A name stands for the DLL and for all that it brings, since a process takes the first DLL of a
  // name for every later one. In a folder that distributions share it stands for the distribution
  // too, or uninstalling one would break another.
  void choose_names(bool shared_folders) {
    const std::set<const Image*> fixed = with_fixed_names();
    std::vector<const Image*> bundled;
    for (const Image& image : graph_.images()) {
      if (is_bundled(image)) bundled.push_back(&image);
    }
    std::vector<Digest> digests(bundled.size());
    parallel_for(bundled.size(),
                 [&](std::size_t i) { digests[i] = sha256(bundled[i]->pe.bytes()); });
    for (const Image* image : bundled) {
      if (fixed.contains(image)) continue;
      Sha256 hash;
      if (shared_folders) hash.field(wheel::normalize_name(graph_.wheel().name().distribution));
      for (const Image* part : closure(*image)) {
        const auto found = std::ranges::find(bundled, part);
        if (found != bundled.end()) hash.update(digests[found - bundled.begin()].view());
        hash.field(fixed.contains(part) ? to_lower(part->file_name()) : "");
      }
      const std::string name = image->file_name();
      layout_.new_names[image] = fmt::format("{}-{}.dll", name.substr(0, name.size() - 4),
                                             hash.finish().hex().substr(0, 32));
    }
  }

  static bool needs_code(const Image& root) {
    return std::ranges::any_of(closure(root), [](const Image* image) {
      return !image->shipped() || std::ranges::any_of(image->edges, [](const Edge& edge) {
        return edge.how == Edge::How::delay && edge.target != nullptr;
      });
    });
  }

  Strings hooks_for(const Image& root) {
    if (!root.pe.is_library() || root.installed.empty()) return {};
    if (const auto hook = packages_.hook_of(root)) return {*hook};
    if (!root.is_module()) {
      return root.included || folder_of(root.installed) == folder_ ? packages_.inits() : Strings();
    }
    const std::string loader = audit::windows::python_twin(root.member);
    if (!needs_code(root) || root.file_name().starts_with("__init__.") ||
        graph_.wheel().find(loader) || !loaders_.insert(loader).second) {
      return {};
    }
    layout_.loaders.insert(root.member);
    return {loader};
  }

  std::string final_name(const Image& image) const {
    const auto renamed = layout_.new_names.find(&image);
    return renamed == layout_.new_names.end() ? image.file_name() : renamed->second;
  }

  // Gives the path below site-packages.
  std::string bring(const Image& image) {
    if (!image.installed.empty()) return image.installed;
    std::string member = folder_ + "/" + final_name(image);
    if (!graph_.wheel().find(member)) layout_.added.emplace(member, &image);
    return member;
  }

  void put_in_reach(const Image& root, const std::string& hook) {
    const auto add_folder = [&](const std::string& folder) {
      if (!packages_.adds_folder(hook, folder)) layout_.hooks[hook].folders.insert(folder);
    };
    if (root.included) {
      add_folder(folder_of(root.installed));
      if (root.preloaded) layout_.hooks[hook].preloaded.insert(root.installed);
    }
    for (const Image* image : closure(root)) {
      const std::string folder = folder_of(bring(*image));
      if (folder != folder_of(root.installed) && !packages_.reaches(hook, *image, graph_))
        add_folder(folder);
      for (const Edge& edge : image->edges) {
        if (edge.how != Edge::How::delay || edge.target == nullptr || !image->shipped()) continue;
        const std::string path = bring(*edge.target);
        // The package's own code has been finding it all along.
        if (edge.source == Source::wheel && packages_.adds_folder(hook, folder_of(path))) continue;
        layout_.hooks[hook].folders.insert(folder_of(path));
        layout_.hooks[hook].preloaded.insert(path);
      }
    }
  }

  void put_beside(const Image& root) {
    const std::string folder = folder_of(root.member);
    for (const Image* image : closure(root)) {
      if (!image->shipped()) continue;
      if (!is_bundled(*image) && (image->folder() == root.folder() || options_.keep_existing)) {
        continue;
      }
      const std::string member = (folder.empty() ? "" : folder + "/") + final_name(*image);
      if (!graph_.wheel().find(member) && beside_.emplace(root.folder(), image).second) {
        layout_.added.emplace(member, image);
      }
    }
    // Windows does search a program's folder for its delay imports.
    const bool foreign = !std::ranges::all_of(closure(root), &Image::shipped);
    if (foreign || (root.is_module() && needs_code(root))) {
      layout_.warnings.push_back(fmt::format(
          "no Python code runs before {}, so it finds its {} only on PATH or already loaded",
          root.member, foreign ? "DLLs from other distributions" : "delay imports"));
    }
  }

  const audit::windows::Graph& graph_;
  const audit::windows::Packages& packages_;
  const std::string& folder_;
  const WindowsOptions& options_;
  Layout layout_;
  std::set<std::string> loaders_;
  std::set<std::pair<std::string, const Image*>> beside_;
};

}  // namespace

Layout lay_out(const audit::windows::Graph& graph, const audit::windows::Packages& packages,
               const std::string& folder, const WindowsOptions& options) {
  return Planner(graph, packages, folder, options).run();
}

}  // namespace felloe::repair::windows

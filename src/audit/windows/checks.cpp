#include "audit/windows/checks.hpp"

#include <algorithm>

#include "audit/python_abi.hpp"
#include "audit/windows/names.hpp"
#include "base/error.hpp"

namespace felloe::audit::windows {
namespace {

std::vector<std::string_view> names_taken(const Image& image, const Edge& edge) {
  if (edge.import == nullptr) return {};
  return within(image.name(), [&] { return pe::imported_names(image.pe, *edge.import); });
}

class Checker {
 public:
  explicit Checker(const Graph& graph)
      : graph_(graph), name_(graph.wheel().name()), findings_(graph.findings()) {}

  Findings run() {
    Strings openmp;
    for (const Image& image : graph_.images()) {
      if (dll_kind(image.file_name(), Kind::openmp)) openmp.push_back(image.file_name());
      if (!image.shipped()) continue;
      check_own_name(image);
      for (const Edge& edge : image.edges) check_edge(image, edge);
    }
    std::ranges::sort(openmp);
    openmp.erase(std::unique(openmp.begin(), openmp.end()), openmp.end());
    if (openmp.size() > 1) {
      add("openmp", Level::warning, "",
          fmt::format("it has {} OpenMP runtimes, which compete for the cores and can crash: {}",
                      openmp.size(), join(openmp, ", ")));
    }
    for (const std::string& pattern : graph_.unused_excludes()) {
      add("unused-exclude", Level::warning, "",
          fmt::format("--exclude {} matches no DLL that is needed", pattern));
    }
    return std::move(findings_);
  }

 private:
  void add(std::string id, Level level, std::string file, std::string message, Strings names = {}) {
    findings_.push_back(
        {std::move(id), level, std::move(file), std::move(message), std::move(names)});
  }

  void check_own_name(const Image& image) {
    if (image.source != Source::wheel) return;
    const std::string file = image.file_name();
    if (dll_kind(file, Kind::driver)) {
      add("driver", Level::warning, image.member, "hides the driver's own DLL");
    }
    if (dll_kind(file, Kind::runtime) && unmangled(file) == file) {
      add("shared-runtime", Level::warning, image.member,
          "has its plain name, so a process uses whichever copy it loads first");
    }
    const Strings parts = split(file, ".");
    if (!image.is_module() || parts.size() != 3 || !glob_match("cp3*-*", parts[1])) return;
    const auto fits = [&](const std::string& tag) { return parts[1] == tag + "-" + platform(); };
    if (std::ranges::none_of(exact_pythons(), fits) && !has_twin(image, parts[0])) {
      add("module-suffix", Level::error, image.member,
          fmt::format("has a suffix that not every Python of the tag {} imports", tags()));
    }
  }

  // A wheel may hold one module several times, each for another Python.
  bool has_twin(const Image& image, const std::string& stem) const {
    return std::ranges::any_of(graph_.images(), [&](const Image& other) {
      return &other != &image && other.is_module() && other.file_name().starts_with(stem + ".") &&
             folder_of(other.member) == folder_of(image.member);
    });
  }

  const std::string& platform() const { return graph_.platform(); }
  std::string tags() const {
    return join(name_.python_tags, ".") + "-" + join(name_.abi_tags, ".");
  }
  bool stable() const { return has(name_.abi_tags, "abi3") || has(name_.abi_tags, "abi3t"); }

  // As "cp312" and "cp313t".
  Strings exact_pythons() const {
    Strings tags = has(name_.abi_tags, "none") ? name_.python_tags : name_.abi_tags;
    for (std::string& tag : tags) std::erase_if(tag, [](char c) { return c == 'm' || c == 'd'; });
    return tags;
  }

  void check_python(const Image& image, const Edge& edge) {
    const std::string key = dll_key(edge.name);
    if (glob_match("python3[0-9]*", key)) {
      const std::string tag = "cp" + key.substr(6, key.find_first_of("._") - 6);
      const std::string file = image.file_name();
      if (has(exact_pythons(), tag) || has_twin(image, file.substr(0, file.find('.')))) return;
      const bool certain = image.is_module() && edge.how == Edge::How::import;
      add(stable() ? "stable-abi" : "libpython", certain ? Level::error : Level::warning,
          image.name(),
          fmt::format("links to {}, which not every Python of the tag {} has", edge.name, tags()));
    } else if (stable()) {
      const unsigned oldest = oldest_python(name_).value_or(2);
      Strings newer;
      for (const std::string_view symbol : names_taken(image, edge)) {
        if (stable_abi_since(symbol) > oldest) newer.emplace_back(symbol);
      }
      if (newer.empty()) return;
      add("stable-abi", Level::warning, image.name(),
          fmt::format("uses {}, which the stable ABI of 3.{} lacks", some_of(newer), oldest),
          newer);
    }
  }

  // Visual C++ 14.40 made the constructor of std::mutex constexpr, and an older _Mtx_lock crashes
  // on what it makes.
  void check_runtime(const Image& image, const Edge& edge) {
    constexpr pe::Version new_mutex{14, 40};
    const pe::Version linker = image.pe.header().linker;
    const pe::Version runtime = runtime_version(edge.target->pe);
    if (linker.major != 14 || runtime >= linker || dll_kind(image.file_name(), Kind::runtime))
      return;
    const auto names = names_taken(image, edge);
    const bool crashes = linker >= new_mutex && runtime < new_mutex &&
                         std::ranges::find(names, "_Mtx_lock") != names.end();
    if (!crashes && !old_runtimes_.insert(edge.target).second) return;
    add("old-runtime", crashes ? Level::error : Level::warning, image.name(),
        fmt::format("was linked by Visual C++ {}, but its runtime {} is the older {}{}",
                    linker.text(), edge.target->name(), runtime.text(),
                    crashes ? ", with which std::mutex crashes" : ""));
  }

  void check_symbols(const Image& image, const Edge& edge) {
    const auto [entry, first] = exported_.try_emplace(edge.target);
    const auto& names = edge.target->exports.names;
    if (first) entry->second.insert(names.begin(), names.end());
    Strings lacking;
    for (const std::string_view name : names_taken(image, edge)) {
      if (!entry->second.contains(name)) lacking.emplace_back(name);
    }
    if (lacking.empty()) return;
    add("undefined-symbol", edge.how == Edge::How::import ? Level::error : Level::warning,
        image.name(),
        fmt::format("needs {}, which {} does not export", some_of(lacking), edge.target->name()),
        lacking);
  }

  void check_edge(const Image& image, const Edge& edge) {
    if (is_python_dll(edge.name)) check_python(image, edge);
    if (dll_kind(edge.name, Kind::debug_runtime)) {
      add("debug-runtime", Level::warning, image.name(),
          fmt::format("needs {}, a debug runtime that may not be passed on", edge.name));
    }
    if (edge.source == Source::missing) {
      const char* how = edge.how == Edge::How::delay ? ", loaded on first use," : "";
      add("missing-library", Level::error, "",
          fmt::format("{} → {}{} is not found{}", join(chain(image), " → "), edge.name, how,
                      edge.remark.empty() ? "" : "; " + edge.remark));
    }
    if (edge.target == nullptr) return;
    check_symbols(image, edge);
    if (dll_kind(edge.name, Kind::runtime)) check_runtime(image, edge);
  }

  const Graph& graph_;
  const wheel::WheelName& name_;
  Findings findings_;
  std::map<const Image*, std::set<std::string_view>> exported_;
  std::set<const Image*> old_runtimes_;
};

}  // namespace

Findings check(const Graph& graph) {
  return Checker(graph).run();
}

std::vector<GpuFile> gpu_files(const Graph& graph, bool strict, Findings& findings) {
  std::vector<GpuFile> files;
  for (const Image& image : graph.images()) {
    if (!image.shipped()) continue;
    gpu::Code code;
    try {
      for (const pe::Section& section : image.pe.sections()) {
        if (!gpu::is_code_section(section.name)) continue;
        within(fmt::format("{}: {}", image.name(), section.name),
               [&] { code.add(gpu::read_code(image.pe.content(section))); });
      }
    } catch (const Error& error) {
      if (strict) throw;
      findings.push_back(
          {"not-audited", Level::warning, "", fmt::format("the GPU code of {}", error.what())});
    }
    const bool own = image.file.empty() && unmangled(image.member) == image.member;
    if (!code.empty()) files.push_back({image.name(), std::move(code), own});
  }
  return files;
}

}  // namespace felloe::audit::windows

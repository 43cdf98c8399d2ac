#include "jobs/crates.hpp"

#include <algorithm>

#include "jobs/observation.hpp"
#include "sbom/crates.hpp"
#include "scan/rules.hpp"
#include "store/cache.hpp"
#include "toolchain/cargo_settings.hpp"
#include "toolchain/rust.hpp"
#include "wheel/wheel.hpp"
#include "wrapper/settings.hpp"

namespace felloe::jobs {
namespace {

using wrapper::CompiledCrate;

constexpr const char* list_name = "crates.json";

// cargo writes a lock file where there is none, so it is the stored source that is asked. The file
// lies at the top of the crate's workspace.
bool has_lock_file(const CompiledCrate& crate, const store::Tree& source, const fs::path& top) {
  for (fs::path folder = crate.folder; is_inside(folder, top); folder = folder.parent_path()) {
    if (source.contains((folder / "Cargo.lock").lexically_relative(top).string())) return true;
  }
  return false;
}

bool downloads_without_lock(const std::vector<CompiledCrate>& compiled,
                            const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const auto is_downloaded = [&](const CompiledCrate& crate) {
    return is_inside(crate.folder, toolchain::cargo_home_in(workspace.folder()));
  };
  if (workspace.is_in_place() || std::ranges::none_of(compiled, is_downloaded)) return false;
  const store::Tree source = store::load_tree(resources.placement.prepared_tree);
  return std::ranges::any_of(compiled, [&](const CompiledCrate& crate) {
    return crate.is_product && !has_lock_file(crate, source, workspace.source());
  });
}

void watch_cargo(const std::vector<CompiledCrate>& compiled, const Observer& observer,
                 const Resources& resources) {
  Journal& journal = resources.journal;
  const toolchain::CargoSettings settings = toolchain::read_cargo_settings(current_variables());
  // A distribution's crates lie under /usr, which the observer passes over.
  for (const fs::path& folder : settings.local_sources) {
    journal.observed.insert({engine::Observation::Kind::path, folder.string()});
    observer.watch(settings.file);
  }
  for (const CompiledCrate& crate : compiled) {
    const auto holds = [&](const fs::path& folder) { return is_inside(crate.folder, folder); };
    if (std::ranges::none_of(settings.local_sources, holds)) observer.watch(crate.folder);
    for (const fs::path& input : crate.inputs) observer.watch(input);
  }
  for (const fs::path& file : toolchain::intruding_cargo_files(resources.workspace.folder())) {
    observer.watch(file);
    journal.warnings.push_back(fmt::format(
        "cargo applied the build settings in {}, which lies above the job's folder; to keep them "
        "out, set environment.scratch to a folder elsewhere",
        file));
  }
  if (downloads_without_lock(compiled, resources))
    observer.cannot_be_reused("the source has no Cargo.lock, so cargo may choose newer crates");
}

// As the path of a file URL.
std::string url_spelling(std::string_view path) {
  std::string text;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = byte > ' ' && byte < 0x7f && !contains("\"#%<>?`{}\\", {&c, 1});
    text += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return text;
}

}  // namespace

std::string keep_crates(const Setup& setup, const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const std::vector<CompiledCrate> compiled = wrapper::read_compiled_crates(workspace.folder());
  if (compiled.empty()) return "";
  watch_cargo(compiled, Observer(setup, resources), resources);
  write_file(workspace.folder() / "tmp/crates" / list_name,
             compact_json(sbom::crates_of(compiled)));
  return workspace.save("tmp/crates");
}

void check_rust_flags(const Workspace& workspace, scan::Findings& findings) {
  std::map<std::string, CompiledCrate> products;
  for (const CompiledCrate& crate : wrapper::read_compiled_crates(workspace.folder())) {
    if (crate.is_product) products[crate.name] = crate;
  }
  for (const auto& [name, crate] : products) {
    scan::FindingCollector collector(findings, "crate " + name);
    if (crate.asked_for_native_cpu) {
      collector.add("FE7001",
                    "felloe left target-cpu=native out, which would have tied it to the CPU of the "
                    "build machine");
    }
    if (!crate.extra_cpu_features.empty()) {
      collector.add(
          "FE7002",
          fmt::format("rustc's flags let all of it use {}, so it may crash on an older CPU",
                      join(crate.extra_cpu_features, ", ")));
    }
  }
}

std::vector<sbom::Crate> load_crates(const std::string& tree) {
  if (tree.empty()) return {};
  const fs::path file = cache_entry("blobs", store::load_tree(tree).at(list_name).content);
  return read_json(file).get<std::vector<sbom::Crate>>();
}

fs::path without_work_folder_in_sboms(const fs::path& wheel_file, const Workspace& workspace) {
  auto wheel = wheel::Wheel::open_lazily(wheel_file);
  const std::string recorded = wrapper::recorded_work_folder;
  bool is_changed = false;
  for (const wheel::Member& member : wheel.members()) {
    if (!member.name.starts_with(wheel.dist_info() + "/sboms/")) continue;
    const std::string_view original = wheel.content(member.name).text();
    std::string text(original);
    for (const auto& [folder, spelling] : {std::pair(workspace.source(), recorded + "/source"),
                                           std::pair(workspace.folder(), recorded)}) {
      text = replace_all(text, url_spelling(folder.string()), spelling);
      text = replace_all(text, folder.string(), spelling);
    }
    if (text == original) continue;
    wheel.replace(member.name, ByteView(text));
    is_changed = true;
  }
  return is_changed ? wheel.write(workspace.folder() / "tmp/rewritten") : wheel_file;
}

}  // namespace felloe::jobs

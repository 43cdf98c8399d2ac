#include "toolchain/stack.hpp"

#include "toolchain/build_systems.hpp"
#include "toolchain/gpu_toolkit.hpp"
#include "toolchain/wrappers.hpp"

namespace felloe::toolchain {

Stack::Stack(std::unique_ptr<Compilers> compilers) : compilers_(compilers.get()) {
  push(std::move(compilers));
}

void Stack::push(std::unique_ptr<Toolchain> toolchain) {
  layers_.push_back(std::move(toolchain));
}

Strings Stack::conda_specifications(const Settings& settings) const {
  Strings specs;
  for (const auto& layer : layers_) extend(specs, layer->conda_specifications(settings));
  return specs;
}

void Stack::install(const Request& request, const fs::path& ccache, JobVariables& variables) {
  installation_.ccache = ccache;
  if (!request.prefix.empty()) {
    installation_.include_folders = {request.prefix / "include"};
    installation_.library_folders = {request.prefix / "lib", request.prefix / "lib64"};
  }
  for (const auto& layer : layers_) layer->install(request, installation_, variables.values());
  if (!installation_.packages.empty())
    variables.set_placeholder("packages", installation_.packages);
}

void Stack::configure(const Request& request, Variables& variables) const {
  add_code_variables(request.settings.code, variables);
  std::string cmake = common_cmake_lines(request.settings.code);
  for (const auto& layer : layers_) {
    layer->configure(request, installation_, variables);
    cmake += layer->cmake_lines(request, installation_);
  }
  const FolderContent content{.files = {{"toolchain.cmake", cmake}}};
  const fs::path folder = make_tool_folder(request.provisioner, "cmake", content);
  variables.emplace("CMAKE_TOOLCHAIN_FILE", folder / "toolchain.cmake");
}

void Stack::activate(const Request& request, JobVariables& variables) {
  for (const auto& layer : layers_) layer->activate(request, installation_, variables);
}

Variables Stack::fingerprint() const {
  Variables signatures;
  for (const auto& layer : layers_) signatures.merge(layer->fingerprint());
  return signatures;
}

LibrarySearch Stack::library_search() const {
  LibrarySearch search{.folders = installation_.library_folders,
                       .conda_prefixes = installation_.conda_prefixes};
  for (const auto& layer : layers_) layer->extend_search(search);
  // A machine that has a GPU's driver has its libraries here, whatever built the wheel.
  for (const fs::path& folder : library_folders_in("/usr"))
    search.driver_stub_folders.push_back(folder);
  return search;
}

}  // namespace felloe::toolchain

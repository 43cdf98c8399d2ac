#include "cli/windows_flags.hpp"

#include "base/system.hpp"

namespace felloe::cli {
namespace {

// At semicolons and colons, so that one command line serves on any host; not behind a drive letter.
Strings split_paths(const Strings& values) {
  Strings items;
  for (const std::string& part : split(join(values, ";"), ";")) {
    if (glob_match("[A-Za-z]:[\\/]*", part) && fs::path(part).has_root_name()) {
      items.push_back(part);
    } else {
      extend(items, split(part, ":"));
    }
  }
  std::erase(items, "");
  return items;
}

}  // namespace

void WindowsFlags::add_options(std::vector<Option>& options, bool repair) {
  const std::vector<Option> common{
      {"--add-path", &add_path_, "DIR;DIR", "Windows: search these for DLLs before PATH"},
      {"--no-dll", &no_dll_, "DLL;DLL", "Windows: the same as --exclude"},
      {"--ignore-existing,--ignore-in-wheel", &ignore_existing_, "",
       "Windows: neither edit nor copy the DLLs that the wheel has"},
      {"--analyze-existing,--analyze-existing-exes", &unused_, "",
       "Windows: always on, as every PE file is followed"},
      {"--extract-dir", &unused_text_, "DIR", "Windows: has no effect, as nothing is unpacked"},
      {repair ? "--add-dll" : "--add-dll,--include", &add_dll_, "DLL;DLL",
       repair ? "Windows: the same as --include" : "Windows: has no effect on an audit"},
  };
  const std::vector<Option> repairing{
      {"--no-mangle", &no_mangle_, "DLL;DLL", "Windows: bundle these under their own names"},
      {"--no-mangle-all", &no_mangle_all_, "", "Windows: bundle every DLL under its own name"},
      {"--with-mangle", &with_mangle_, "",
       "Windows: with --ignore-existing, still rename what the wheel's DLLs import"},
      {"--namespace-pkg", &namespaces_, "NAME;NAME", "Windows: take these as namespace packages"},
      {"--custom-patch", &windows_.custom_patch, "",
       "Windows: find the DLLs at the line \"# delvewheel: patch\""},
      {"--include-symbols", &windows_.include_symbols, "", "Windows: bundle each DLL's .pdb too"},
      {"--include-imports", &windows_.include_imports, "", "Windows: bundle each DLL's .lib too"},
      {"--no-diagnostic", &unused_, "", "Windows: has no effect, as no such file is written"},
  };
  options.insert(options.end(), common.begin(), common.end());
  if (repair) options.insert(options.end(), repairing.begin(), repairing.end());
}

std::vector<fs::path> WindowsFlags::dll_path() const {
  Strings folders = add_path_;
  folders.push_back(variable("PATH").value_or(""));
  std::vector<fs::path> path;
  for (const std::string& folder : split_paths(folders)) path.push_back(fs::absolute(folder));
  return path;
}

Strings WindowsFlags::excludes(const Strings& given) const {
  Strings all = split_paths(no_dll_);
  for (const std::string& pattern : given) {
    extend(all, contains(to_lower(pattern), ".dll") ? split_paths({pattern}) : Strings{pattern});
  }
  return all;
}

void WindowsFlags::apply_to(repair::RepairOptions& options) const {
  options.windows = windows_;
  options.windows.dll_path = dll_path();
  options.windows.no_mangle = no_mangle_all_ ? Strings{"*"} : split_paths(no_mangle_);
  options.windows.keep_existing = ignore_existing_ && !with_mangle_;
  options.windows.namespace_packages = split_paths(namespaces_);
  options.exclude = excludes(options.exclude);
  extend(options.include, add_dll_);
}

}  // namespace felloe::cli

#include "cli/macos_flags.hpp"

#include "base/os.hpp"

namespace felloe::cli {
namespace {

std::vector<fs::path> folders_of(const std::string& name) {
  std::vector<fs::path> folders;
  for (const std::string& entry : split(variable(name).value_or(""), path_list_separator)) {
    if (!entry.empty()) folders.push_back(fs::absolute(entry));
  }
  return folders;
}

Strings architectures_in(const Strings& lists) {
  Strings names;
  for (const std::string& word : split_lists(lists)) {
    if (word == "universal2") {
      extend(names, {"x86_64", "arm64"});
    } else if (word == "intel") {
      extend(names, {"x86_64", "i386"});
    } else {
      names.push_back(word);
    }
  }
  return names;
}

}  // namespace

void MacosFlags::add_options(std::vector<Option>& options, bool repair) {
  const std::vector<Option> common{
      {"--require-archs", &architectures_, "LIST",
       "macOS: every binary must have these: arm64,x86_64"},
      {"--executable-path", &executable_path_, "DIR",
       "macOS: what @executable_path means to a library"},
      {"-d,--dylibs-only", &options_.only_named_libraries, "",
       "macOS: look only at files named *.so and *.dylib"},
      {"--ignore-missing-dependencies", &options_.allow_missing, "",
       "macOS: only warn of a library that is not found"},
  };
  const std::vector<Option> repairing{
      {"--require-target-macos-version", &options_.oldest, "VERSION",
       "macOS: tag it for this version, and fail if it needs a later one", false,
       "MACOSX_DEPLOYMENT_TARGET"},
      {"--no-sanitize-rpaths", &options_.keep_rpaths, "",
       "macOS: keep RPATHs that name folders of this machine"},
      {"--sanitize-rpaths", &unused_, "", "macOS: remove those, which is the default"},
      {"-k,--check-archs", &unused_, "", "macOS: always on, as every slice is followed"},
  };
  options.insert(options.end(), common.begin(), common.end());
  if (repair) options.insert(options.end(), repairing.begin(), repairing.end());
}

linkage::MacosOptions MacosFlags::options() const {
  linkage::MacosOptions options = options_;
  options.library_path = folders_of("DYLD_LIBRARY_PATH");
  options.fallback_path = folders_of("DYLD_FALLBACK_LIBRARY_PATH");
  if (!executable_path_.empty()) options.executable_path = fs::absolute(executable_path_);
  options.architectures = architectures_in(architectures_);
  return options;
}

}  // namespace felloe::cli

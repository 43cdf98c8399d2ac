#include "toolchain/wrappers.hpp"

#include "base/file.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"
#include "store/own_program.hpp"

namespace felloe::toolchain {

std::string quote_words(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

fs::path make_tool_folder(tools::Provisioner& provisioner, std::string_view purpose,
                          const FolderContent& content) {
  Sha256 hash;
  for (const auto& [name, text] : content.files) hash.field(name).field(text);
  for (const auto& [name, target] : content.links) hash.field("link " + name).field(target);
  const std::string name = fmt::format("{}-{}", purpose, store::short_key(hash.finish().hex()));
  return provisioner.leases().ensure(cache_entry("prefixes", name), [&](const fs::path& folder) {
    for (const auto& [file, text] : content.files)
      write_file(folder / file, text, text.starts_with("#!") ? 0755 : 0644);
    for (const auto& [link, target] : content.links) {
      fs::create_directories((folder / link).parent_path());
      fs::create_symlink(target, folder / link);
    }
  });
}

std::string compiler_wrapper(const fs::path& compiler, const Flags& flags,
                             wrapper::Settings settings) {
  settings.compiler = compiler;
  settings.flags = flags;
  settings.cache = cache_root();
  // A #! line could name felloe itself, but it allows neither a long path nor a space in it.
  return fmt::format("#!/bin/sh\nexec {} {} {} \"$@\"\n",
                     shell_quote(store::own_program().file.string()), wrapper::command_name,
                     quote_words(wrapper::settings_words(settings)));
}

}  // namespace felloe::toolchain

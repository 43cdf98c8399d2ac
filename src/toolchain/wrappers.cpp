#include "toolchain/wrappers.hpp"

#include "base/embedded.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"

namespace felloe::toolchain {
namespace {

std::string script(const Variables& settings, std::string_view body) {
  std::string text = "#!/bin/sh\n";
  for (const auto& [name, value] : settings)
    text += fmt::format("{}={}\n", name, shell_quote(value));
  return text += embedded_file(body);
}

}  // namespace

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
                             const WrapperSettings& settings) {
  return script({{"compiler", compiler},
                 {"ccache", settings.ccache},
                 {"cache", cache_root()},
                 {"hermetic", settings.hermetic ? "yes" : ""},
                 {"keep_symbols", settings.keep_symbols ? "yes" : ""},
                 {"first", quote_words(flags.first)},
                 {"last", quote_words(flags.last)},
                 {"link_first", quote_words(flags.link_first)},
                 {"link_last", quote_words(flags.link_last)},
                 {"library_first", quote_words(flags.library_first)},
                 {"program_last", quote_words(flags.program_last)}},
                "toolchain/compiler.sh");
}

std::string gpu_compiler_wrapper(const fs::path& compiler, const fs::path& ccache,
                                 const fs::path& host, const Strings& first,
                                 const Strings& targets) {
  return script({{"compiler", compiler},
                 {"ccache", ccache},
                 {"host", host},
                 {"first", quote_words(first)},
                 {"targets", quote_words(targets)}},
                "toolchain/gpu_compiler.sh");
}

}  // namespace felloe::toolchain

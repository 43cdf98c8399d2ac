#include "wrapper/nvcc_names.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace felloe::wrapper {
namespace {

// Objects that may be linked together need different names, and one source may be compiled several
// times with other definitions. The object's own path is left out, so that Pythons share the
// result.
std::string identity_of(const Call& call, const Surroundings& surroundings) {
  Sha256 hash;
  const auto add = [&](const std::string& text) {
    const std::string work = surroundings.work_folder.string();
    hash.field(work.empty() ? text : replace_all(text, work, recorded_work_folder));
  };
  add((surroundings.current_folder / call.sources.at(0)).lexically_normal().string());
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const bool follows_option = at > 0 && call.arguments[at - 1] == "-D";
    if (follows_option || call.arguments[at].starts_with("-D")) add(call.arguments[at]);
  }
  return hash.finish().hex();
}

}  // namespace

Strings reproducible_nvcc_flags(const Settings& settings, const Call& call,
                                const Surroundings& surroundings) {
  if (!settings.takes_source_path || call.sources.size() != 1 || !call.sources[0].ends_with(".cu"))
    return {};
  const std::string identity = identity_of(call, surroundings);
  const std::string path = "--orig_src_path_name=/" + identity.substr(0, 16);
  Strings flags{"-Xcudafe=" + path, "-Xcicc=" + path};
  const bool has_seed = std::ranges::any_of(call.arguments, [](const std::string& argument) {
    return glob_match_any({"-frandom-seed*", "--frandom-seed*"}, argument);
  });
  if (settings.takes_seed && !has_seed)
    flags.push_back("--frandom-seed=0x" + identity.substr(0, 7));
  // The temporary files then lie beside the object, so nvcc's shell must be able to read that path.
  const bool is_plain = call.output.find_first_of("\"$`\\") == std::string::npos;
  if (call.product == Product::object && call.output.ends_with(".o") && is_plain)
    flags.emplace_back("--objdir-as-tempdir");
  return flags;
}

}  // namespace felloe::wrapper

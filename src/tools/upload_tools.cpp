#include "tools/upload_tools.hpp"

#include <ctime>

#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "tools/venv.hpp"

namespace felloe::tools {
namespace {

// twine reads metadata of version 2.5 from release 7 on.
const Strings usual_requirements{"twine>=7", "packaging>=26", "trove-classifiers",
                                 "email-validator"};

}  // namespace

UploadTools::UploadTools(const Strings& more_requirements)
    : provisioner_({.choices = cache_entry("choices", "publishing")}) {
  programs_ = programs_for_own_venv(provisioner_);
  Strings requirements = usual_requirements;
  extend(requirements, more_requirements);
  const fs::path last =
      store::personal_entry("choices", "twine-" + store::short_key(join(requirements, " ")));
  try {
    folder_ = install(requirements) / "venv";
    write_file(last, folder_.parent_path().string());
  } catch (const Error&) {
    // Without a network, those of an earlier week are better than none.
    check_interrupt();
    if (!fs::exists(last) || !provisioner_.leases().hold_if_made(read_file(last))) throw;
    folder_ = fs::path(read_file(last)) / "venv";
  }
}

fs::path UploadTools::install(const Strings& requirements) {
  const std::string week = utc_text(std::time(nullptr), "%Y-%W");
  const std::string key = store::short_key(join(requirements, " ") + week);
  return provisioner_.leases().ensure(
      store::personal_entry("prefixes", "twine-" + key), [&](const fs::path& entry) {
        Venv venv(provisioner_, programs_.first, programs_.second, entry / "venv", {});
        venv.consult_pip({}, entry);
        venv.install({.lines = requirements});
      });
}

fs::path UploadTools::program(const std::string& name) const {
  return folder_ / venv_programs_folder / name;
}

Json UploadTools::ask(const std::string& script, const Strings& arguments) const {
  const TempDir scratch;
  write_file(scratch.path() / script, embedded_file("python/" + script));
  Command command{{program("python"), "-I", scratch.path() / script}};
  extend(command.arguments, arguments);
  return parse_json(capture(command), script);
}

}  // namespace felloe::tools

#include "jobs/setup.hpp"

#include "store/blobs.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {

Setup shared_setup(const recipe::Build& build) {
  Setup setup;
  setup.settings = {.target = build.target(),
                    .accelerator = build.accelerator(),
                    .environment = build.environment,
                    .code = build.code};
  return setup;
}

Setup own_setup(const recipe::Build& build) {
  Setup setup = shared_setup(build);
  setup.settings.python = build.id.python;
  setup.settings.build_id = build.id.text();
  setup.settings.axes = build.id.axes();
  return setup;
}

StoredFile StoredFile::of(const fs::path& file) {
  const std::string name = file.filename().string();
  const std::string digest = store::put_file(file);
  return {name, digest, fs::file_size(file), store::save_tree({{name, {.content = digest}}})};
}

Strings trees_of(const FurtherFiles& files) {
  Strings trees;
  for (const FurtherFile& further : files) trees.push_back(further.file.tree);
  return trees;
}

}  // namespace felloe::jobs

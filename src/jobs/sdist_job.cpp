#include "jobs/sdist_job.hpp"

#include <algorithm>

#include "base/abridge.hpp"
#include "base/embedded.hpp"
#include "base/log.hpp"
#include "jobs/backend.hpp"
#include "jobs/built_against.hpp"
#include "jobs/missing_watch.hpp"
#include "jobs/torch_build.hpp"
#include "source/fetch.hpp"
#include "store/tree.hpp"
#include "zip/gzip.hpp"

namespace felloe::jobs {
namespace {

// Backends put times, owners and the order of a folder's listing into the archive. Python's tarfile
// takes those out. The compression is felloe's own, since Pythons link to different zlibs.
fs::path repack(const fs::path& made, const Backend& backend, const SdistJob::Spec& spec,
                const environment::Environment& environment) {
  const fs::path work = environment.request().work;
  const fs::path script = work / "tmp/repack_sdist.py";
  const fs::path tar = work / "tmp/sdist.tar";
  write_file(script, embedded_file("python/repack_sdist.py"));
  run_checked({{backend.python(), "-I", script, made, tar, spec.setup.source.date},
               environment.variables()},
              "repacking the sdist");
  fs::path file = work / "repacked" / made.filename();
  zip::write_gzip(MappedFile(tar).view(), file);
  return file;
}

}  // namespace

SdistJob::Spec SdistJob::spec_of(const recipe::Build& build) {
  Spec spec{own_setup(build),
            {.env = build.compile.env,
             .config_settings = build.compile.config_settings,
             .required = build.compile.required}};
  spec.is_torch_extension = !build.torch.version.empty();
  spec.setup.source.changes = build.source.changes;
  return spec;
}

SdistJob::Output SdistJob::run(const Spec& spec, const Needs& needs, const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  check_out_source(spec.setup.source, resources);
  const PrefixInUse prefix(needs.dependencies);
  environment::Request request = environment_request(spec.setup, resources, prefix.path());
  request.builds_wheel = true;
  const auto environment = environment::open_environment(std::move(request));
  fs::create_directories(workspace.folder() / "output");
  environment->name_path("output", workspace.folder() / "output");

  Backend backend(spec.setup, spec.build, *environment, resources);
  name_versions(spec.build.env, installed_versions(backend.site_packages()), *environment);
  environment->add(spec.build.env);
  environment->wrap_compilers();
  stand_in_for_gpus(spec.setup.settings, spec.is_torch_extension, backend.site_packages());
  fs::path made;
  MissingWatch(*environment, resources, "build", spec.build.env).explaining([&] {
    made = backend.build_sdist(workspace.folder() / "output");
  });
  if (!made.filename().string().ends_with(".tar.gz")) {
    throw Error(fmt::format("the backend made {}, but an sdist is a .tar.gz", made.filename()),
                "take other formats out of the project's settings, or set build.sdist = false");
  }

  const fs::path file = repack(made, backend, spec, *environment);
  source::unpack_sdist(file, workspace.folder() / "unpacked");
  store::Tree tree;
  store::add_to_tree(tree, source::sdist_project(file, workspace.folder() / "unpacked"),
                     spec.setup.source.project);
  const std::string content = store::save_tree(tree);
  return {StoredFile::of(file), content, find_held_secrets(spec.setup, {}, {{"sdist", content}})};
}

std::string describe_omissions(const std::string& source, const std::string& sdist) {
  const store::Tree packed = store::load_tree(sdist);
  Strings names;
  for (const auto& [name, entry] : store::load_tree(source)) {
    const bool is_hidden = contains("/" + name, "/.");
    if (entry.is_blob() && !is_hidden && !packed.contains(name)) names.push_back(name);
  }
  if (names.empty()) return "";
  // Headers are what projects most often forget, and they are named first.
  static const Strings code = split_words(
      "*.h *.h?? *.hh *.cuh *.inc *.inl *.px[di] *.pyx *.c *.cc *.c?? *.cu *.cmake *.in");
  std::stable_partition(names.begin(), names.end(),
                        [](const auto& name) { return glob_match_any(code, name); });
  return fmt::format(
      "it was built from the sdist, which lacks {}; add what the build needs to the sdist, as with "
      "MANIFEST.in, or compare with --set build.sdist=false",
      join(first_few(names, 6), ", "));
}

}  // namespace felloe::jobs

#include "repair/checks.hpp"

#include <algorithm>

#include "audit/gpu.hpp"
#include "audit/libraries.hpp"
#include "base/error.hpp"
#include "binary/elf/notes.hpp"

namespace felloe::repair {
namespace {

using audit::Load;
using audit::Source;
using audit::Trait;

void check_gpu_targets(const std::vector<Load>& loads, const RepairOptions& options,
                       RepairResult& result) {
  std::vector<audit::GpuFile> files;
  gpu::Code all;
  audit::for_each_shipped(loads, [&](const Load& load, std::size_t index) {
    const audit::Binary& binary = *load.objects[index].binary;
    const bool own = binary.file.empty() && !audit::is_bundled_name(binary.member);
    if (!own && options.gpu_targets.empty()) return;
    try {
      all.add(files.emplace_back(audit::GpuFile{binary.name(), gpu_code_of(binary), own}).code);
    } catch (const Error& error) {
      if (!options.gpu_targets.empty()) throw;
      result.warnings.push_back(fmt::format("cannot read the GPU code of {}", error.what()));
    }
  });
  for (const gpu::Target& target : all.targets) result.gpu_targets.push_back(target.name);
  const Strings missing = audit::missing_gpu_targets(files, options.gpu_targets);
  if (!missing.empty()) {
    refuse("a GPU target is missing", missing,
           "name it to the compiler, as with CMAKE_CUDA_ARCHITECTURES or --offload-arch");
  }
}

void note_bundled(const Load& load, const audit::Link& link, const RepairOptions& options,
                  Strings& warnings) {
  const std::string name(audit::base_name(link.name));
  if (const auto hidden = audit::library_trait(name, Trait::dispatcher);
      hidden && options.include.empty()) {
    warnings.push_back(
        fmt::format("{} opens {} at run time; add what it needs with --include", name, *hidden));
  }
  if (const auto tie = audit::library_trait(name, Trait::host_bound)) {
    warnings.push_back(fmt::format("{} is bundled, but {}", name, *tie));
  }
  const fs::path& file = load.objects[link.object].binary->file;
  if (!link.remark.empty()) {
    warnings.push_back(fmt::format("{} is bundled, though {}", file, link.remark));
  }
  if (contains(file.string(), "-packages/")) {
    warnings.push_back(fmt::format(
        "{} is part of an installed distribution; --from-wheel would leave it there", name));
  }
  if (file.parent_path().filename() == "stubs") {
    throw Error(fmt::format("{} is a stub for linking, and cannot be bundled", file),
                "take its folder off the search path");
  }
}

}  // namespace

void refuse(const std::string& heading, const Strings& details, std::string hint) {
  constexpr std::size_t most = 12;
  std::string message = heading;
  for (std::size_t i = 0; i < std::min(most, details.size()); ++i) message += "\n  " + details[i];
  if (details.size() > most) message += fmt::format("\n  and {} more", details.size() - most);
  throw Error(message, std::move(hint));
}

void check_binaries(const std::vector<Load>& loads, const RepairOptions& options,
                    RepairResult& result) {
  const unsigned allowed = audit::parse_cpu_level(options.cpu_level);
  Strings demanding;
  Strings stacks;
  audit::for_each_shipped(loads, [&](const Load& load, std::size_t index) {
    const elf::File& file = load.objects[index].binary->elf;
    ++result.binaries;
    if (const unsigned level = elf::x86_level(file); level > allowed) {
      demanding.push_back(load.describe(index) + " is built for " + audit::cpu_level_name(level));
    }
    if (file.is_program() || !file.wants_executable_stack()) return;
    // A library with no mark at all never asked for one, and gets the mark that says so.
    if (file.segment(elf::pt::gnu_stack) != nullptr || !options.may_edit)
      stacks.push_back(load.describe(index));
  });
  if (!demanding.empty()) {
    refuse("it needs a newer CPU than a platform tag can promise", demanding,
           "build with -march=" + audit::cpu_level_name(allowed) +
               ", or accept it with --cpu-level or --disable-isa-ext-check");
  }
  if (!stacks.empty() && options.executable_stack == ExecutableStack::refuse) {
    refuse("glibc 2.41 and later do not load a library that asks for an executable stack", stacks,
           "link with -Wl,-z,noexecstack, or pass --executable-stack clear");
  }
  check_gpu_targets(loads, options, result);
}

void check_shared_members(const std::vector<Load>& loads, RepairResult& result) {
  std::map<std::pair<const audit::Binary*, std::string>, const audit::Binary*> first;
  std::set<std::string> warnings;
  for (const Load& load : loads) {
    for (const audit::Object& object : load.objects) {
      for (const audit::Link& link : object.links) {
        if (object.source != Source::wheel || link.object == audit::no_object) continue;
        const audit::Binary* library = load.objects[link.object].binary;
        const audit::Binary* chosen =
            first.try_emplace({object.binary, link.name}, library).first->second;
        if (chosen == library || same_code(*chosen, *library)) continue;
        warnings.insert(fmt::format("{} now always gets {}, where it got {} under {}",
                                    object.binary->name(), chosen->name(), library->name(),
                                    load.describe(0)));
      }
    }
  }
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
}

void note_libraries(const std::vector<Load>& loads, const RepairOptions& options,
                    RepairResult& result) {
  std::set<std::pair<Source, std::string>> noted;
  for (const Load& load : loads) {
    for (const audit::Object& object : load.objects) {
      for (const audit::Link& link : object.links) {
        const std::string name(audit::base_name(link.name));
        const bool found = link.object != audit::no_object;
        if ((!object.shipped() && !found && link.source != Source::driver) ||
            !noted.emplace(link.source, name).second) {
          continue;
        }
        result.links_gpu |= audit::library_trait(name, Trait::gpu) || link.source == Source::driver;
        result.links_driver |= link.source == Source::driver;
        const audit::Binary* library = found ? load.objects[link.object].binary : nullptr;
        if (link.source == Source::driver) {
          result.supplied.push_back({Supplied::Way::driver, name});
        } else if (link.source == Source::excluded) {
          result.supplied.push_back({Supplied::Way::excluded, name});
        } else if (library == nullptr) {
          continue;
        } else if (link.source == Source::distribution) {
          result.supplied.push_back(
              {Supplied::Way::from_wheel, name, library->distribution, "", library->bytes.size()});
        } else if (link.source == Source::site) {
          result.supplied.push_back(
              {Supplied::Way::site, name, library->file, "", library->bytes.size()});
        } else if (link.source == Source::outside) {
          note_bundled(load, link, options, result.warnings);
        } else if (link.source == Source::wheel && audit::is_driver_library(name)) {
          result.warnings.push_back(library->member + " hides the driver's own library");
        }
      }
    }
  }
}

void check_requirements(const wheel::Wheel& wheel, const std::map<std::string, std::string>& others,
                        RepairResult& result) {
  if (others.empty()) return;
  const Strings requirements = wheel.metadata().get_all("Requires-Dist");
  for (const auto& other : others) {
    const auto used = std::ranges::find_if(result.supplied, [&](const Supplied& supplied) {
      return supplied.way == Supplied::Way::from_wheel && supplied.source == other.first;
    });
    if (used == result.supplied.end()) {
      result.warnings.push_back("the wheel links to no library of " + other.first);
      continue;
    }
    Strings naming = requirements;
    std::erase_if(naming,
                  [&](const auto& line) { return wheel::requirement_name(line) != other.first; });
    if (naming.empty()) {
      throw Error(fmt::format("it takes {} from {}, but no Requires-Dist names that", used->name,
                              other.first),
                  fmt::format("add \"{}>={}\" to the project's dependencies", other.first,
                              other.second.substr(0, other.second.find('+'))));
    }
    if (std::ranges::all_of(naming,
                            [](const auto& line) { return glob_match("*;*extra*", line); })) {
      result.warnings.push_back(fmt::format(
          "only an extra requires {}, so a plain install lacks {}", other.first, used->name));
    }
  }
}

}  // namespace felloe::repair

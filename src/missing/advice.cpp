#include "missing/advice.hpp"

namespace felloe::missing {
namespace {

// Further lines of a hint start below its first word.
constexpr std::string_view next_line = "\n      ";

// "a, b and c"
std::string in_a_sentence(Strings items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string short_name(const Need& need) {
  if (need.kind == Kind::library) return "-l" + need.name;
  if (need.kind == Kind::pkg_config) return need.name + ".pc";
  return need.name;
}

std::string origin_of(const Need& need, const Provider& provider) {
  if (!provider.is_package) {
    return fmt::format("{} comes with the {}", short_name(need),
                       provider.needs_cuda ? "CUDA toolkit" : "Fortran compiler");
  }
  return fmt::format("{} {} in conda-forge's {}", short_name(need),
                     provider.is_checked ? "is" : "should be", provider.name);
}

Remedy remedy_for(const Need& need, const Provider& provider, const Situation& situation) {
  Remedy remedy{.fortran = provider.needs_fortran};
  if (provider.needs_cuda && !situation.has_cuda) remedy.accelerator = suggested_cuda();
  if (provider.is_package) remedy.packages = {provider.name};
  extend(remedy.packages, provider.companions);
  std::erase_if(remedy.packages,
                [&](const std::string& name) { return has(situation.installed, name); });
  // pkg-config and CMake know of such a folder. A compiler that lacked the header may not be told.
  const std::string folder = "{packages}/include/" + provider.header_folder;
  if (need.kind == Kind::header && !provider.header_folder.empty() &&
      !has(split(situation.cpath, ":"), folder))
    remedy.header_folders = {folder};
  return remedy;
}

// A recipe's line replaces the one that it has, so it must repeat what that says.
Remedy with_present_settings(const Remedy& gained, const Situation& situation) {
  Remedy whole;
  if (!gained.packages.empty()) whole.packages = situation.packages;
  if (!gained.header_folders.empty()) whole.header_folders = split(situation.cpath, ":");
  whole.add(gained);
  return whole;
}

Strings instructions(const std::vector<RecipeLine>& lines) {
  Strings sentences;
  Strings flags;
  for (const RecipeLine& line : lines) {
    sentences.push_back(
        fmt::format("under [{}] in the recipe, write: {} = {}", line.table, line.key, line.value));
    flags.push_back("--set " +
                    shell_quote(fmt::format("{}.{}={}", line.table, line.key, line.value)));
  }
  sentences.push_back("or build with: " + join(flags, " "));
  return sentences;
}

Advice advise_for_conda(const std::vector<Need>& needs, const Situation& situation) {
  Strings sentences;
  Remedy gained;
  for (const Need& need : needs) {
    const Provider* provider = provider_of(need);
    // felloe compiles this one package itself.
    const bool is_openmp = provider != nullptr && provider->name == "llvm-openmp";
    if (!situation.conda_has_libraries && !is_openmp) {
      sentences.push_back(
          need.kind == Kind::program
              ? fmt::format("install {} on this machine, or add it to build.requires", need.name)
              : fmt::format("conda-forge has no libraries for this platform; build the one with {} "
                            "in [dependencies]",
                            short_name(need)));
      continue;
    }
    if (provider == nullptr) {
      if (situation.has_open_sdk && need.kind != Kind::program) {
        sentences.push_back(fmt::format(
            "if {} is Apple's, name a copy of the macOS SDK in environment.sdk", short_name(need)));
      }
      sentences.push_back(fmt::format(
          "felloe knows no package with {}; if it belongs to a library, add that library's "
          "conda-forge package to environment.packages, or build it in [dependencies]",
          short_name(need)));
      continue;
    }
    std::string sentence = origin_of(need, *provider);
    const Remedy remedy = remedy_for(need, *provider, situation);
    if (need.kind == Kind::program && provider->is_package && situation.is_cross) {
      sentence += ", but a cross build does not run the target's programs; ";
      sentence += provider->names.at(Kind::library).empty()
                      ? "install it on this machine"
                      : "build on the target's kind of machine, or add that package and tell the "
                        "project to look under {packages}";
    } else if (remedy.empty()) {
      sentence += ", which is installed; tell the project to look under ";
      sentence += provider->is_package ? "{packages}" : "{toolkit}";
    } else {
      gained.add(remedy);
    }
    sentences.push_back(sentence);
  }
  const Remedy whole = with_present_settings(gained, situation);
  if (!whole.empty()) extend(sentences, instructions(recipe_lines(whole, situation.step)));
  return {join(sentences, next_line), whole};
}

// Only the conda environment takes packages. The others have what their machine or image has.
Advice advise_for_system(const std::vector<Need>& needs, const Situation& situation) {
  Strings names;
  Remedy with_conda;
  for (const Need& need : needs) {
    names.push_back(short_name(need));
    if (const Provider* provider = provider_of(need))
      with_conda.add(remedy_for(need, *provider, situation));
  }
  const std::string what = "the system's development package with " + in_a_sentence(names);
  Strings sentences;
  if (situation.kind.runs_in_container) {
    sentences.push_back(
        fmt::format("install {} in the image, as environment.before-all can", what));
  } else if (situation.kind.builds_for_site) {
    sentences.push_back(fmt::format("add a module with {} to environment.modules, or install {}",
                                    in_a_sentence(names), what));
  } else {
    sentences.push_back(fmt::format("install {} on this machine", what));
  }
  if (!with_conda.packages.empty() && !situation.kind.builds_for_site) {
    const RecipeLine line = recipe_lines({.packages = with_conda.packages}, situation.step).at(0);
    sentences.push_back(fmt::format(
        "or build with conda-forge's tools, by environment.kind = \"conda\" and {}.{} = {}",
        line.table, line.key, line.value));
  }
  return {join(sentences, next_line), {}};
}

}  // namespace

Advice advise(const std::vector<Need>& needs, const Situation& situation) {
  if (situation.kind.installs_tools) return advise_for_conda(needs, situation);
  return advise_for_system(needs, situation);
}

std::string describe(const std::vector<Need>& needs) {
  Strings parts;
  for (const Need& need : needs) parts.push_back(describe(need));
  return in_a_sentence(parts);
}

}  // namespace felloe::missing

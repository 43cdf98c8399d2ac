#include "wrapper/rustc_call.hpp"

#include "base/file.hpp"

namespace felloe::wrapper {
namespace {

struct RustcOption {
  std::string name, value;
  std::size_t count = 1;  // of words
};

// An option that does not matter here has no name.
RustcOption option_at(const Strings& words, std::size_t index) {
  static const Strings names = split_words(
      "--crate-name --crate-type --out-dir --extern --target --cap-lints --json --codegen --cfg "
      "--check-cfg -C -L -l");
  const std::string& word = words[index];
  for (const std::string& name : names) {
    if (word == name && index + 1 < words.size()) return {name, words[index + 1], 2};
    const std::string joined = name.starts_with("--") ? name + "=" : name;
    if (word.starts_with(joined)) return {name, word.substr(joined.size())};
  }
  return {};
}

// Returns whether the option stays.
bool read_codegen_option(const std::string& text, RustcCall& call) {
  const auto [spelled, value] = split_once(text, "=").value_or(std::pair("", ""));
  const std::string name = replace_all(spelled, "_", "-");
  if (name == "extra-filename") call.extra_filename = value;
  if (name == "link-arg" || name == "link-args") call.has_linker_inputs = true;
  if (name == "target-cpu" && value == "native") {
    call.asked_for_native_cpu = true;
    return false;
  }
  if (name == "target-cpu" || name == "target-feature") call.cpu_flags.push_back("-C" + text);
  return true;
}

bool read_option(const RustcOption& option, RustcCall& call) {
  const std::string& name = option.name;
  const std::string& value = option.value;
  if (name == "-C" || name == "--codegen") return read_codegen_option(value, call);
  if (name == "--crate-name") call.crate_name = value;
  if (name == "--crate-type") extend(call.crate_types, split(value, ","));
  if (name == "--out-dir") call.out_folder = value;
  if (name == "--target") call.target = value;
  if (name == "--cap-lints") call.caps_lints = true;
  if (name == "--json" && has(split(value, ","), "artifacts")) call.announces_artifacts = true;
  if (name == "-l") call.names_native_library = true;
  if (name == "-L" && !value.starts_with("dependency=")) call.has_linker_inputs = true;
  if (const auto parts = split_once(value, "="); parts && name == "--extern")
    call.externs.emplace_back(std::string(parts->second));
  return true;
}

std::string escape_value(std::string_view value) {
  return replace_all(replace_all(replace_all(value, "\\", "\\\\"), "\n", "\\n"), "\r", "\\r");
}

fs::path notes_folder(const fs::path& work_folder) {
  return work_folder / "tmp/compiled-crates";
}

}  // namespace

bool RustcCall::is_cacheable() const {
  if (names_native_library) return false;
  if (crate_types == Strings{"lib"} || crate_types == Strings{"rlib"}) return true;
  return !has_linker_inputs && (crate_types == Strings{"proc-macro"} || is_build_script());
}

RustcCall read_rustc_call(const Strings& arguments) {
  RustcCall call;
  for (std::size_t index = 0; index < arguments.size();) {
    const RustcOption option = option_at(arguments, index);
    const bool stays = read_option(option, call);
    for (const std::size_t end = index + option.count; index < end; ++index) {
      if (stays) call.arguments.push_back(arguments[index]);
    }
  }
  return call;
}

// After the rules for the outputs, each file that was read has a line "FILE:" of its own.
DepInfo parse_dep_info(std::string_view text) {
  constexpr std::string_view variable_mark = "# env-dep:";
  DepInfo info;
  for (const std::string& line : split_lines(text)) {
    if (line.starts_with(variable_mark)) {
      info.variables.push_back(line.substr(0, line.find('=')).substr(variable_mark.size()));
    } else if (line.ends_with(':')) {
      info.files.push_back(replace_all(line.substr(0, line.size() - 1), "\\ ", " "));
    }
  }
  return info;
}

std::string dep_info_text(const fs::path& target, const DepInfo& info, const Variables& values) {
  Strings files;
  for (const std::string& file : info.files) files.push_back(replace_all(file, " ", "\\ "));
  std::string text = fmt::format("{}: {}\n\n", target, join(files, " "));
  for (const std::string& file : files) text += file + ":\n";
  for (const std::string& name : info.variables) {
    text += fmt::format("# env-dep:{}{}\n", name,
                        values.contains(name) ? "=" + escape_value(values.at(name)) : "");
  }
  return text;
}

CompiledCrate describe_crate(const RustcCall& call, Variables variables) {
  const bool is_primary = variables.contains("CARGO_PRIMARY_PACKAGE");
  const auto makes = [&](const char* type) { return has(call.crate_types, type); };
  // A program with capped lints is a tool that `cargo install` builds.
  const bool is_own_program = makes("bin") && !call.is_build_script() && !call.caps_lints;
  CompiledCrate crate{.name = variables["CARGO_PKG_NAME"],
                      .version = variables["CARGO_PKG_VERSION"],
                      .licence = variables["CARGO_PKG_LICENSE"],
                      .licence_file = variables["CARGO_PKG_LICENSE_FILE"],
                      .url = variables["CARGO_PKG_REPOSITORY"],
                      .folder = variables["CARGO_MANIFEST_DIR"],
                      .is_foreign = call.caps_lints && !is_primary,
                      .is_product = is_primary && (makes("cdylib") || makes("dylib") ||
                                                   makes("staticlib") || is_own_program),
                      .stem = call.stem(),
                      .asked_for_native_cpu = call.asked_for_native_cpu};
  for (const fs::path& file : call.externs) {
    const std::string stem = file.stem().string();
    if (has({".rlib", ".rmeta"}, file.extension().string()) && stem.starts_with("lib"))
      crate.linked_stems.push_back(stem.substr(3));
  }
  return crate;
}

void note_compiled_crate(const fs::path& work_folder, const CompiledCrate& crate) {
  write_file(notes_folder(work_folder) / (unique_name() + ".json"), compact_json(crate));
}

std::vector<CompiledCrate> read_compiled_crates(const fs::path& work_folder) {
  std::vector<CompiledCrate> crates;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(notes_folder(work_folder), absent)) {
    if (entry.path().extension() == ".json")
      crates.push_back(read_json(entry.path()).get<CompiledCrate>());
  }
  return crates;
}

}  // namespace felloe::wrapper

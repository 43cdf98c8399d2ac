#include "wrapper/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "wrapper/command_line.hpp"
#include "wrapper/nvcc_names.hpp"

namespace felloe::wrapper {
namespace {

enum class Link { program, library, other };

bool is_library(const std::string& file_name) {
  return file_name.ends_with(".so") || file_name.ends_with(".a") || file_name.ends_with(".dylib") ||
         (contains(file_name, ".so.") && glob_match("*.so.[0-9]*", file_name));
}

// The language that a compiler takes from a file's name. It is empty for a file of the linker.
std::string language_by_name(const fs::path& file) {
  static const Strings headers = split_words(".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc");
  static const Strings sources = split_words(
      ".c .i .ii .cc .cp .cxx .cpp .CPP .c++ .C .cppm .ixx .m .mm .cu .hip .f .for .ftn .fpp .f90 "
      ".f95 .f03 .f08 .F .FOR .FTN .FPP .F90 .F95 .F03 .F08");
  const std::string extension = file.extension().string();
  if (extension == ".s" || extension == ".S" || extension == ".sx") return "assembler";
  if (has(headers, extension)) return "c-header";
  return has(sources, extension) ? "source" : "";
}

// Checks of the configuration run in folders with random names, and would never hit in ccache.
bool is_configuration_check(const fs::path& folder) {
  const std::string text = folder.string();
  return contains(text, "/CMakeScratch/") || contains(text, "/CMakeFiles/") ||
         contains(text, "/meson-private");
}

// As autoconf and libtool name the files of their checks.
bool is_autoconf_file(const std::string& name) {
  return fs::path(name).stem() == "conftest";
}

// Whether a flag makes the compiler ask which CPU this machine has.
bool is_native_flag(const std::string& flag) {
  return glob_match("-m*=native*", flag) || to_lower(flag) == "-xhost";
}

Strings expand_nvcc_files(const Strings& words, const ReadFile& read, int depth = 0) {
  constexpr int deepest_nesting = 16;
  Strings expanded;
  for (const Option& option : read_options(words, Grammar::nvcc)) {
    if (option.meaning != Meaning::options_file) {
      for (std::size_t i = 0; i < option.count; ++i) expanded.push_back(words[option.first + i]);
      continue;
    }
    for (const std::string& file : split(option.value, ",")) {
      const auto text = read(file);
      if (!text) fail("cannot read the options file {}", file);
      if (depth == deepest_nesting) fail("the options file {} includes itself", file);
      extend(expanded, expand_nvcc_files(split_response_file(*text), read, depth + 1));
    }
  }
  return expanded;
}

class Planner {
 public:
  Planner(const Settings& settings, const Surroundings& surroundings)
      : settings_(settings), surroundings_(surroundings), paths_(settings, surroundings) {}

  Call plan(const Strings& arguments) {
    const ReadFile read = [&](const std::string& name) {
      auto text = surroundings_.read(name);
      if (text) paths_.note(Use::input, name);
      return text;
    };
    const bool is_nvcc = settings_.driver == Driver::nvcc;
    const Strings expanded =
        is_nvcc ? expand_nvcc_files(arguments, read) : expand_response_files(arguments, read);
    bool reads_further_files = false;
    const Strings edited = edit_command_line(
        expanded, is_nvcc ? Grammar::nvcc : Grammar::compiler,
        [&](const std::string& name) {
          reads_further_files = true;
          return read(name);
        },
        [&](const Option& option) { return edit(option); });

    call_.arguments = edited == expanded ? arguments : edited;
    call_.has_expanded_files = edited != expanded && (expanded != arguments || reads_further_files);
    if (settings_.driver == Driver::gcc) {
      add_compiler_flags();
    } else if (settings_.driver != Driver::intel && !asks_version_) {
      add_gpu_flags();
    }
    call_.used = paths_.used();
    call_.product = product();
    extend(call_.before, reproducible_nvcc_flags(settings_, call_, surroundings_));
    call_.is_check = is_configuration_check(surroundings_.current_folder) ||
                     is_autoconf_file(call_.output) ||
                     std::ranges::any_of(call_.sources, is_autoconf_file);
    call_.is_cacheable = (is_nvcc || !links()) && !call_.sources.empty() && !has_unseen_input_ &&
                         !reads_further_files &&
                         !is_configuration_check(surroundings_.current_folder);
    call_.is_repeatable_check = is_configuration_check(surroundings_.current_folder) &&
                                call_.product != Product::nothing && !has_unseen_input_ &&
                                !reads_standard_input_ && !reads_further_files &&
                                expanded == arguments;
    return call_;
  }

 private:
  using Edited = std::optional<std::string>;

  static Edited keep_if(bool keep, const Option& option) {
    return keep ? Edited(option.value) : std::nullopt;
  }

  Edited edit(const Option& option) {
    const std::string& value = option.value;
    switch (option.meaning) {
      case Meaning::input:
        if (value == "-") reads_standard_input_ = true;
        return edit_input(value);
      case Meaning::strip:
        return keep_if(!settings_.keep_symbols, option);
      case Meaning::static_runtime:
        // A private C++ runtime breaks exceptions between libraries; the hybrid does its job.
        return keep_if(!settings_.hermetic, option);
      case Meaning::header_folder:
        call_.header_folders.push_back(value);
        return edit_folders(Use::input, value);
      case Meaning::library_folder:
        return edit_folders(Use::library_folder, value);
      case Meaning::needed_library_folders:
        return edit_folder_list(Use::input, value, ":");
      case Meaning::prefixed_header_folder:
        return keep_if(
            header_prefix_.empty() || paths_.allow_folder(Use::input, header_prefix_ + value),
            option);
      case Meaning::program_folder:
        if (!paths_.allow_folder(Use::input, value)) return std::nullopt;
        call_.program_folders.push_back(value);
        return value;
      case Meaning::system_root:
        return keep_if(
            !paths_.is_kept_out(value + "/usr/include") && paths_.allow_folder(Use::input, value),
            option);
      case Meaning::gpu_target:
        // The build machine's own GPU, if it has one, is not what the wheel is for.
        if (value == "native" && !settings_.flags.gpu_targets.empty()) return std::nullopt;
        if (value == "native") call_.code.gpu = GpuChoice::native;
        names_gpu_target_ = true;
        return value;
      case Meaning::cpu:
        return keep_if(allow_cpu_flag("-m" + value), option);
      case Meaning::language:
        // Intel's compilers spell processors with a capital, as in -xHost and -xCORE-AVX2.
        if (settings_.driver == Driver::intel &&
            (is_native_flag("-x" + value) || value != to_lower(value)))
          return keep_if(allow_cpu_flag("-x" + value), option);
        language_ = value == "none" ? "" : value;
        return value;
      case Meaning::host_options:
        return edit_host_options(value);
      case Meaning::standard:
        // nvcc cannot read GCC 14's standard headers as C++11.
        return value == "c++11" && !settings_.host_compiler.empty() ? "c++14" : value;
      default:
        observe(option);
        return value;
    }
  }

  // For the options that always stay as they are.
  void observe(const Option& option) {
    const std::string& value = option.value;
    switch (option.meaning) {
      case Meaning::output:
        call_.output = value;
        if (is_library(fs::path(value).filename().string())) paths_.note(Use::made_library, value);
        break;
      case Meaning::library:
        extend(call_.libraries, items_of(value));
        has_linker_input_ = true;
        break;
      case Meaning::linker_list:
      case Meaning::linker_word:
        has_linker_input_ = true;
        break;
      case Meaning::incomplete:
        is_incomplete_ = true;
        break;
      case Meaning::object_only:
        stops_before_link_ = true;
        break;
      case Meaning::no_link:
        stops_before_link_ = true;
        stops_before_object_ = true;
        break;
      case Meaning::shared:
        link_ = Link::library;
        break;
      case Meaning::no_dynamic_link:
        link_ = Link::other;
        break;
      case Meaning::header_prefix:
        header_prefix_ = value;
        break;
      case Meaning::header:
        for (const std::string& header : items_of(value)) {
          paths_.require_allowed(header);
          paths_.note_source(header);
        }
        break;
      case Meaning::linker_file:
        paths_.require_allowed(value);
        paths_.note(Use::input, value);
        break;
      case Meaning::unseen_input:
        paths_.note(Use::input, value);
        has_unseen_input_ = true;
        break;
      case Meaning::uncacheable:
        has_unseen_input_ = true;
        break;
      case Meaning::link_time_optimisation:
        names_lto_ = true;
        break;
      case Meaning::optimisation:
        names_optimisation_ = true;
        call_.code.is_unoptimised = value == "0";
        break;
      case Meaning::architecture:
        names_architecture_ = true;
        break;
      case Meaning::host_compiler:
        names_host_compiler_ = true;
        break;
      case Meaning::version:
        asks_version_ = true;
        break;
      default:
        break;
    }
  }

  // Notes the flag, and says whether it stays.
  bool allow_cpu_flag(const std::string& flag) {
    const bool is_native = is_native_flag(flag);
    if (is_native && settings_.portable) {
      // Tuning uses no other instructions. It goes only so that each machine makes the same code.
      if (!flag.starts_with("-mtune=")) call_.code.native_flags.push_back(flag);
      return false;
    }
    if (is_native) has_unseen_input_ = true;
    call_.code.cpu_flags.push_back(flag);
    return true;
  }

  // The wrapper of the host's compiler does not see these where ccache answers for nvcc.
  Edited edit_host_options(const std::string& value) {
    const Strings given = split_lists({value});
    Strings kept;
    for (const std::string& flag : given) {
      if (flag.starts_with("-O")) call_.code.is_unoptimised = flag == "-O0";
      if (!flag.starts_with("-m") || allow_cpu_flag(flag)) kept.push_back(flag);
    }
    if (kept == given) return value;
    return kept.empty() ? std::nullopt : Edited(join(kept, ","));
  }

  Strings items_of(const std::string& value) const {
    return settings_.driver == Driver::nvcc ? split(value, ",") : Strings{value};
  }

  Edited edit_folders(Use use, const std::string& value) {
    if (settings_.driver == Driver::nvcc) return edit_folder_list(use, value, ",");
    return paths_.allow_folder(use, value) ? Edited(value) : std::nullopt;
  }

  Edited edit_folder_list(Use use, const std::string& value, std::string_view separator) {
    Strings kept;
    for (const std::string& folder : split(value, separator)) {
      if (paths_.allow_folder(use, folder)) kept.push_back(folder);
    }
    return kept.empty() && !value.empty() ? std::nullopt : Edited(join(kept, separator));
  }

  std::string edit_input(const std::string& name) {
    const std::string file_name = fs::path(name).filename().string();
    const std::string language = language_.empty() ? language_by_name(file_name) : language_;
    if (language.empty() || is_library(file_name)) return edit_linker_input(name, file_name);

    // A header is only precompiled.
    if (!language.ends_with("-header")) has_linker_input_ = true;
    // The assembler reads the files of `.include` and `.incbin` after the preprocessor has run.
    if (language.starts_with("assembler")) has_unseen_input_ = true;
    has_source_ = true;
    if (name == "-") return name;
    call_.sources.push_back(name);
    paths_.note_source(name);
    return name;
  }

  std::string edit_linker_input(const std::string& name, const std::string& file_name) {
    has_linker_input_ = true;
    if (name == "-") return name;
    if (settings_.hermetic && name != file_name) {
      if (has({"libstdc++.so", "libstdc++.so.6"}, file_name)) return "-lstdc++";
      if (has({"libgcc_s.so", "libgcc_s.so.1"}, file_name)) return "-lgcc_s";
    }
    paths_.require_allowed(name);
    call_.linked_files.push_back(name);
    paths_.note(is_library(file_name) ? Use::library : Use::input, name);
    return name;
  }

  bool links() const { return has_linker_input_ && !stops_before_link_; }

  // A program that asks for libdl means to load other libraries.
  bool is_self_contained() const {
    const auto is_of_system = [](const std::string& name) {
      return has({"c", "m", "pthread", "rt", "util", "stdc++", "c++", "atomic"}, name);
    };
    const auto is_shared = [](const std::string& file) {
      return is_library(file) && !file.ends_with(".a");
    };
    return link_ == Link::program && std::ranges::all_of(call_.libraries, is_of_system) &&
           std::ranges::none_of(call_.linked_files, is_shared);
  }

  Product product() const {
    if (!has_linker_input_ || stops_before_object_ || is_incomplete_) return Product::nothing;
    if (stops_before_link_) return Product::object;
    return link_ == Link::library ? Product::library : Product::program;
  }

  void add_compiler_flags() {
    const Flags& flags = settings_.flags;
    // A question, such as --version, gets only the first flags. So does a command whose last option
    // would take the next flag as its value.
    const bool works = (has_source_ || has_linker_input_) && !is_incomplete_;
    const bool is_link = works && links();
    call_.before = flags.first;
    if (has_source_ && !names_optimisation_) extend(call_.before, flags.optimisation);
    if (is_link) extend(call_.before, flags.link_first);
    if (is_link && names_lto_) extend(call_.before, flags.lto_link_first);
    if (is_link && link_ == Link::library) extend(call_.before, flags.library_first);
    if (is_link && is_self_contained()) extend(call_.before, flags.self_contained_first);
    // The preprocessor cannot write its text for two architectures.
    if (product() != Product::nothing && !names_architecture_)
      extend(call_.before, flags.architectures);
    if (is_link && !flags.before_work_folder.empty() && !surroundings_.work_folder.empty()) {
      extend(call_.before, flags.before_work_folder);
      call_.before.push_back(surroundings_.work_folder.string() + "/");
    }
    if (!surroundings_.work_folder.empty()) {
      call_.before.push_back(fmt::format("-ffile-prefix-map={}={}",
                                         surroundings_.work_folder.string(), recorded_work_folder));
    }

    if (is_link && glob_match("*.cp3*-win_amd64.pyd", call_.output)) {
      call_.after = flags.exact_python;
    } else if (is_link && link_ == Link::library) {
      call_.after = flags.any_python;
    }
    if (works) extend(call_.after, flags.last);
    if (is_link && link_ != Link::other) extend(call_.after, flags.link_last);
    if (is_link && link_ == Link::program) extend(call_.after, flags.program_last);
    if (works && !surroundings_.own_usr_local.empty()) add_own_usr_local(is_link);
  }

  // A system's compiler and loader search /usr/local unasked, and hooks count on that.
  void add_own_usr_local(bool is_link) {
    const fs::path& prefix = surroundings_.own_usr_local;
    extend(call_.after, {"-isystem", (prefix / "include").string()});
    if (!is_link) return;
    for (const char* name : {"lib", "lib64"}) {
      const std::string folder = (prefix / name).string();
      paths_.note(Use::library_folder, folder);
      extend(call_.after, {"-L" + folder, "-Xlinker", "-rpath-link", "-Xlinker", folder});
      if (link_ == Link::program) extend(call_.after, {"-Xlinker", "-rpath", "-Xlinker", folder});
    }
  }

  // hipcc compiles any source for the GPU.
  bool has_device_source() const {
    return std::ranges::any_of(call_.sources, [&](const std::string& source) {
      return settings_.driver == Driver::hipcc || source.ends_with(".cu");
    });
  }

  void add_gpu_flags() {
    call_.before = settings_.flags.first;
    if (!names_gpu_target_) extend(call_.before, settings_.flags.gpu_targets);
    if (!names_gpu_target_ && settings_.flags.gpu_targets.empty() && has_device_source())
      call_.code.gpu = GpuChoice::compilers_default;
    if (!names_host_compiler_ && !settings_.host_compiler.empty())
      extend(call_.before, {"-ccbin", settings_.host_compiler.string()});
  }

  const Settings& settings_;
  const Surroundings& surroundings_;
  Paths paths_;
  Call call_;

  Link link_ = Link::program;
  std::string language_, header_prefix_;
  bool has_source_ = false, has_linker_input_ = false, has_unseen_input_ = false;
  bool stops_before_link_ = false, stops_before_object_ = false;
  bool is_incomplete_ = false, asks_version_ = false, reads_standard_input_ = false;
  bool names_lto_ = false, names_architecture_ = false;
  bool names_optimisation_ = false, names_gpu_target_ = false, names_host_compiler_ = false;
};

}  // namespace

Call plan_call(const Settings& settings, const Strings& arguments,
               const Surroundings& surroundings) {
  return Planner(settings, surroundings).plan(arguments);
}

}  // namespace felloe::wrapper

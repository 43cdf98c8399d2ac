#include "wrapper/options.hpp"

#include <span>

namespace felloe::wrapper {
namespace {

enum class Form {
  flag,      // -c
  joined,    // -Wl,VALUE
  attached,  // -IVALUE or -I VALUE
  named,     // --sysroot=VALUE or --sysroot VALUE
};

struct Row {
  Meaning meaning;
  Form form;
  std::string_view names;  // with a space after each
};

using enum Form;
using M = Meaning;

// GCC and Clang, and their preprocessors.
constexpr Row compiler_rows[] = {
    {M::output, attached, "-o "},
    {M::output, named, "--output "},
    {M::language, attached, "-x "},
    {M::language, named, "--language "},
    {M::library, attached, "-l "},
    {M::object_only, flag, "-c --compile "},
    {M::no_link, flag,
     "-S -E -M -MM -fsyntax-only --assemble --preprocess --dependencies "
     "--user-dependencies --precompile "},
    {M::shared, flag, "-shared --shared -bundle -dynamiclib "},
    {M::architecture, named, "-arch -target --target "},
    {M::no_dynamic_link, flag, "-r -static --static -static-pie --static-pie "},
    {M::strip, flag, "-s "},
    {M::static_runtime, flag, "-static-libstdc++ -static-libgcc "},
    {M::header_folder, attached,
     "-I -iquote -isystem -idirafter -isystem-after -cxx-isystem -stdlib++-isystem "},
    {M::header_folder, named, "--include-directory --include-directory-after "},
    {M::header_prefix, attached, "-iprefix "},
    {M::header_prefix, named, "--include-prefix "},
    {M::prefixed_header_folder, attached, "-iwithprefix -iwithprefixbefore "},
    {M::prefixed_header_folder, named,
     "--include-with-prefix --include-with-prefix-after --include-with-prefix-before "},
    {M::library_folder, attached, "-L "},
    {M::library_folder, named, "--library-directory "},
    {M::program_folder, attached, "-B "},
    {M::program_folder, named, "--prefix "},
    {M::system_root, attached, "-isysroot "},
    {M::system_root, named, "--sysroot "},
    {M::header, attached, "-include -imacros "},
    {M::header, named, "--include --imacros "},
    {M::linker_file, attached, "-T "},
    {M::unseen_input, named, "-specs --specs --config -include-pch -load -ivfsoverlay "},
    {M::unseen_input, joined,
     "-fplugin= -fpass-plugin= -iplugindir= -fprofile-use= -fprofile-instr-use= -fauto-profile= "
     "-fprofile-sample-use= -fprofile-list= -fsanitize-ignorelist= -fsanitize-blacklist= "
     "-fmodule-map-file= -fprebuilt-module-path= "},
    {M::uncacheable, named, "-wrapper "},
    {M::linker_list, joined, "-Wl, "},
    {M::linker_word, named, "-Xlinker --for-linker "},
    {M::preprocessor_list, joined, "-Wp, "},
    {M::preprocessor_word, named, "-Xpreprocessor "},
    {M::assembler_list, joined, "-Wa, "},
    {M::assembler_word, named, "-Xassembler --for-assembler "},
    {M::clang_word, named, "-Xclang "},
    {M::cpu, joined, "-m "},
    {M::optimisation, joined, "-O --optimize= "},
    {M::link_time_optimisation, flag, "-flto "},
    {M::link_time_optimisation, joined, "-flto= "},
    {M::gpu_target, joined, "--offload-arch= --amdgpu-target= "},
    {M::version, flag, "--version "},
    {M::other, flag, "-I- -undef "},
    {M::other, attached, "-D -U -A -F -J -MF -MT -MQ -MJ -u -z -imultilib -iwithsysroot "},
    {M::other, named,
     "-e -G -Tbss -Tdata -Ttext -aux-info -dumpbase -dumpbase-ext -dumpdir -imultiarch "
     "-mllvm -rpath -framework -resource-dir -dependency-file -serialize-diagnostics "
     "-fintrinsic-modules-path -Xanalyzer -Xarch_device -Xarch_host -Xcuda-fatbinary -Xcuda-ptxas "
     "-Xflang -Xoffload-linker -Xopenmp-target --assert --define-macro --dump --dumpbase "
     "--dumpbase-ext --dumpdir --entry --force-link --param --print-file-name --print-prog-name "
     "--serialize-diagnostics --std --undefine-macro "},
    // Those that Clang passes on to Apple's linker.
    {M::linker_file, named, "-exported_symbols_list -unexported_symbols_list "},
    {M::other, named,
     "-undefined -install_name -compatibility_version -current_version -bundle_loader "
     "-weak_framework -Xarch_arm64 -Xarch_x86_64 "},
};

// GNU ld, gold and lld. A long name may also have two dashes.
constexpr Row linker_rows[] = {
    {M::library, attached, "-l "},
    {M::library, named, "-library "},
    {M::no_dynamic_link, flag, "-r -i -relocatable "},
    {M::strip, flag, "-s -S -strip-all -strip-debug "},
    {M::library_folder, attached, "-L "},
    {M::library_folder, named, "-library-path "},
    {M::needed_library_folders, named, "-rpath-link "},
    {M::system_root, named, "-sysroot "},
    {M::linker_file, attached, "-T "},
    {M::linker_file, named,
     "-script -dT -default-script -version-script -dynamic-list -retain-symbols-file "
     "-export-dynamic-symbol-list -just-symbols -symbol-ordering-file -section-ordering-file "},
    {M::other, named,
     "-A -F -G -I -O -P -R -Y -a -b -e -f -h -m -o -u -y -z -Map -Tbss -Tdata -Ttext "
     "-Ttext-segment -Trodata-segment -Tldata-segment -audit -auxiliary -defsym -depaudit "
     "-dependency-file -dynamic-linker -entry -exclude-libs -exclude-symbols "
     "-export-dynamic-symbol -filter -fini -format -hash-style -heap -image-base -init -mllvm "
     "-oformat -out-implib -output -output-def -plugin -plugin-opt -require-defined -rpath "
     "-section-start -soname -stack -subsystem -trace-symbol -undefined -wrap "},
    // Apple's linker.
    {M::linker_file, named, "-exported_symbols_list -unexported_symbols_list "},
    {M::other, named,
     "-U -install_name -compatibility_version -current_version -framework -exported_symbol "},
};

constexpr Row assembler_rows[] = {
    {M::unseen_input, attached, "-I "},
    {M::other, named, "-o --defsym --MD --debug-prefix-map "},
};

// The values of its options for files and folders are lists with commas.
constexpr Row nvcc_rows[] = {
    {M::output, named, "-o --output-file "},
    {M::object_only, flag, "-c --compile -dc --device-c -dw --device-w -dlink --device-link "},
    {M::no_link, flag, "-E -M -MM --preprocess -ptx --ptx -cubin --cubin -fatbin --fatbin "},
    {M::shared, flag, "-shared --shared "},
    {M::library, attached, "-l "},
    {M::library, named, "--library "},
    {M::host_options, named, "-Xcompiler --compiler-options "},
    {M::header_folder, attached, "-I "},
    {M::header_folder, named, "--include-path -isystem --system-include "},
    {M::header, named, "-include --pre-include "},
    {M::library_folder, attached, "-L "},
    {M::library_folder, named, "--library-path "},
    {M::gpu_target, named, "-arch --gpu-architecture -gencode --generate-code "},
    {M::standard, named, "-std --std "},
    {M::host_compiler, named, "-ccbin --compiler-bindir "},
    {M::options_file, named, "-optf --options-file "},
    {M::version, flag, "-V --version "},
    {M::other, flag, "-lineinfo -lib -link "},
    {M::other, named,
     "-x --x -D --define-macro -U --undefine-macro -MF "
     "--dependency-output -MT --dependency-target-name -odir --output-directory -code --gpu-code "
     "-Xlinker --linker-options -Xarchive --archive-options -Xptxas "
     "--ptxas-options -Xnvlink --nvlink-options -Xcudafe -Xfatbin -t --threads -rdc -cudart "
     "--cudart -keep-dir --keep-dir -Werror --Werror "},
};

std::span<const Row> rows_of(Grammar grammar) {
  switch (grammar) {
    case Grammar::linker:
      return linker_rows;
    case Grammar::assembler:
      return assembler_rows;
    case Grammar::nvcc:
      return nvcc_rows;
    case Grammar::compiler:
    case Grammar::preprocessor:
      break;
  }
  return compiler_rows;
}

struct Spelling {
  std::string_view name;
  Form form = flag;
  Meaning meaning = M::other;

  bool matches(std::string_view word) const {
    if (!word.starts_with(name)) return false;
    if (word.size() == name.size() || form == joined || form == attached) return true;
    return form == named && word[name.size()] == '=';
  }
};

// The preprocessor shares the compiler's options, but has no say in what is made or linked.
Meaning meaning_in(Grammar grammar, Meaning meaning) {
  if (grammar != Grammar::preprocessor) return meaning;
  for (const Meaning own : {M::header_folder, M::header_prefix, M::prefixed_header_folder,
                            M::system_root, M::header, M::unseen_input}) {
    if (meaning == own) return meaning;
  }
  return M::other;
}

std::vector<Spelling> spellings_of(Grammar grammar) {
  std::vector<Spelling> spellings;
  for (const Row& row : rows_of(grammar)) {
    for (std::string_view names = row.names; !names.empty();) {
      const std::size_t space = names.find(' ');
      spellings.push_back({names.substr(0, space), row.form, row.meaning});
      names.remove_prefix(space + 1);
    }
  }
  return spellings;
}

Option read_option(const Strings& words, std::size_t index, Grammar grammar,
                   const std::vector<Spelling>& spellings) {
  std::string_view word = words[index];
  if (!word.starts_with('-') || word == "-") return {M::input, index, 1, words[index]};
  const bool is_long = grammar == Grammar::linker && word.starts_with("--");
  if (is_long) word.remove_prefix(1);

  // The longest name wins, so that -include-pch is not -include with the value "-pch".
  Spelling found;
  for (const Spelling& spelling : spellings) {
    if (is_long && spelling.name.size() == 2) continue;
    if (spelling.name.size() > found.name.size() && spelling.matches(word)) found = spelling;
  }
  if (found.form == flag) return {found.meaning, index, 1, ""};
  if (found.form == joined || word.size() > found.name.size()) {
    word.remove_prefix(found.name.size() + (found.form == named ? 1 : 0));
    return {found.meaning, index, 1, std::string(word)};
  }
  if (index + 1 == words.size()) return {M::incomplete, index, 1, ""};
  return {found.meaning, index, 2, words[index + 1]};
}

}  // namespace

std::vector<Option> read_options(const Strings& words, Grammar grammar) {
  std::vector<Option> options;
  if (words.empty()) return options;
  const std::vector<Spelling> spellings = spellings_of(grammar);
  for (std::size_t index = 0; index < words.size(); index += options.back().count) {
    options.push_back(read_option(words, index, grammar, spellings));
    options.back().meaning = meaning_in(grammar, options.back().meaning);
  }
  return options;
}

}  // namespace felloe::wrapper

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "wrapper/call.hpp"
#include "wrapper/ccache.hpp"

namespace felloe::wrapper {
namespace {

class WrapperTest : public testing::Test {
 protected:
  Call plan(std::string_view command) const {
    const auto read = [&](const std::string& name) -> std::optional<std::string> {
      if (!files.contains(name)) return std::nullopt;
      return files.at(name);
    };
    const auto follow = [&](const fs::path& path) {
      return links.contains(path) ? fs::path(links.at(path)) : path.lexically_normal();
    };
    return plan_call(settings, split_response_file(command), {folder, work, read, follow});
  }

  std::string passed(std::string_view command) const { return join(plan(command).arguments, " "); }

  std::string added(std::string_view command) const {
    const Call call = plan(command);
    Strings words = call.before;
    std::erase(words, "-ffile-prefix-map=/cache/work/1=/usr/src/felloe");
    words.emplace_back("|");
    extend(words, call.after);
    return join(words, " ");
  }

  std::string used(std::string_view command) const {
    return join(split_lines(used_paths_text(plan(command).used)), ", ");
  }

  Settings settings{.cache = "/cache",
                    .hermetic = true,
                    .keep_symbols = true,
                    .flags = {.first = {"first"},
                              .last = {"last"},
                              .link_first = {"link-first"},
                              .link_last = {"link-last"},
                              .library_first = {"library"},
                              .program_last = {"program"}}};
  fs::path work = "/cache/work/1";
  fs::path folder = "/cache/work/1/source";
  Variables files, links;
};

TEST(ResponseFiles, AreSplitAsByGcc) {
  EXPECT_EQ(split_response_file(" a\t'b c'\r\n\"d'e\" f\\ g h\"i j\"k '' 'l\\'m'"),
            (Strings{"a", "b c", "d'e", "f g", "hi jk", "", "l'm"}));
  EXPECT_EQ(split_response_file(" \n"), Strings{});
}

TEST(ResponseFiles, KeepAnyWord) {
  const Strings words{"", "a b", "\"", "\\", "'", "c\nd", R"(-DX="\n")"};
  EXPECT_EQ(split_response_file(response_file_text(words)), words);
}

TEST_F(WrapperTest, SettingsSurviveAsWords) {
  settings.driver = Driver::nvcc;
  settings.flags.first = {"--", "a=b", ""};
  Strings words = settings_words(settings);
  extend(words, {"-c", "--"});
  EXPECT_EQ(settings_words(take_settings(words)), settings_words(settings));
  EXPECT_EQ(words, (Strings{"-c", "--"}));
  words = {"unknown", "--"};
  EXPECT_THROW(take_settings(words), Error);
}

TEST_F(WrapperTest, FlagsSuitWhatIsMade) {
  for (const char* question : {"--version", "-v", "-print-prog-name=ld", "-o x", "a.c -o"})
    EXPECT_EQ(added(question), "first |") << question;
  for (const char* compile : {"-c a.c", "-E -", "--compile a.c", "-x c++-header a", "a.hpp"})
    EXPECT_EQ(added(compile), "first | last") << compile;
  for (const char* program :
       {"a.o", "a.c -o -c", "a.o -Xlinker -E", "a.c -MF -S", "-Wl,-v", "a.c -Wp,-M"})
    EXPECT_EQ(added(program), "first link-first | last link-last program") << program;
  EXPECT_EQ(added("-shared a.o"), "first link-first library | last link-last");
  for (const char* other : {"-r a.o", "-static a.o", "a.o -Xlinker --relocatable"})
    EXPECT_EQ(added(other), "first link-first | last") << other;
}

TEST_F(WrapperTest, EverySpellingOfStripGoes) {
  for (const char* strip : {"-s", "-Wl,-s", "-Wl,-S", "-Xlinker -s", "-Xlinker --strip-all",
                            "--for-linker=-strip-debug", "--for-linker -s", "-Wl,-s,-S"})
    EXPECT_EQ(passed(fmt::format("a.o {} -o m.so", strip)), "a.o -o m.so") << strip;
  EXPECT_EQ(passed("-Wl,-O1,-s,-x"), "-Xlinker -O1 -Xlinker -x");
  settings.keep_symbols = false;
  EXPECT_EQ(passed("-s -Wl,-O1,-s"), "-s -Wl,-O1,-s");
}

TEST_F(WrapperTest, ValuesAreNotOptions) {
  for (const char* command :
       {"-o -s", "-MT -I/usr/include", "-D -s", "-Wl,-soname,-s", "-Xlinker -h -Wl,-s",
        "-Xassembler -s", "-Xclang -s", "-Wp,-MT,-s", "-mllvm -s", "-o /usr/lib/libm.so",
        "-Wl,-rpath,/usr/lib", "-Wl,-dynamic-linker,/lib64/ld-linux-x86-64.so.2",
        "-Wl,--sort-common -I- -I=/usr/include"})
    EXPECT_EQ(passed(command), command);
}

TEST_F(WrapperTest, EverySpellingOfAHostFolderGoes) {
  links["/cache/work/1/source/system"] = "/usr/include";
  for (const char* option : {"-I/usr/include",
                             "-I /usr/include/",
                             "-I//usr/./include",
                             "-I/opt/../usr/include",
                             "-I../../../../usr/include",
                             "-Isystem",
                             "-iquote/usr/include",
                             "-iquote /usr/include",
                             "-isystem /usr/local/include",
                             "-idirafter/usr/include",
                             "--include-directory=/usr/include",
                             "--include-directory-after /usr/include",
                             "-Wp,-I/usr/include",
                             "-Wp,-I,/usr/include",
                             "-Xpreprocessor -I -Xpreprocessor /usr/include",
                             "-Xclang -isystem -Xclang /usr/include",
                             "-L/usr/lib",
                             "-L /lib64",
                             "--library-directory=/usr/lib",
                             "-Wl,-L/usr/lib",
                             "-Wl,-L,/usr/lib",
                             "-Wl,-L -Wl,/usr/lib",
                             "-Xlinker -L -Xlinker /usr/lib",
                             "-Wl,--library-path=/usr/lib",
                             "-Wl,-rpath-link,/usr/lib",
                             "-B/usr/lib/gcc",
                             "--sysroot=/",
                             "-static-libstdc++"})
    EXPECT_EQ(passed(fmt::format("-O2 {} a.c", option)), "-O2 a.c") << option;
  EXPECT_EQ(passed("-Wl,--rpath-link=/a:/usr/lib:/b"), "-Xlinker --rpath-link=/a:/b");
  EXPECT_EQ(passed("-Wl,-L -O2 -Xlinker /usr/lib"), "-O2");
  EXPECT_EQ(passed("-iprefix /usr/ -iwithprefix include"), "-iprefix /usr/");
  EXPECT_EQ(passed("-I/usr/includes -L/usr/library"), "-I/usr/includes -L/usr/library");
}

TEST_F(WrapperTest, FilesOfTheHostAreRefused) {
  const Strings commands{"/usr/lib/libz.so.1",    "-Wl,-Bstatic,/usr/lib/libz.a",
                         "/usr/lib/crt1.o",       "-include /usr/include/zlib.h",
                         "-Wl,-T,/usr/lib/x.lds", "--imacros=/usr/include/zlib.h"};
  for (const std::string& command : commands) EXPECT_THROW(plan(command), Error) << command;
  EXPECT_EQ(passed("/usr/lib/libstdc++.so.6 -Wl,/x/libgcc_s.so"), "-lstdc++ -Xlinker -lgcc_s");
  settings.hermetic = false;
  for (const std::string& command : commands) EXPECT_EQ(passed(command), command);
}

TEST_F(WrapperTest, ACacheInAHostFolderIsNotTheHosts) {
  settings.cache = "/usr/local/lib/cache";
  EXPECT_EQ(passed("-I/usr/local/lib/cache/x"), "-I/usr/local/lib/cache/x");
}

TEST_F(WrapperTest, OutsideInputsAreNoted) {
  for (const char* option : {"-I/x/", "-iquote /x", "-idirafter/x", "--include-directory=/x",
                             "-Wp,-isystem,/x", "-I../../../../x", "-B /x", "-Wa,-I/x", "-T/x",
                             "-Wl,--version-script=/x", "-Xlinker --script -Xlinker /x", "/x",
                             "-specs=/x", "-fplugin=/x", "-Wl,-rpath-link,/x", "-include-pch /x"})
    EXPECT_EQ(used(option), "I /x") << option;
  for (const char* option : {"-include /x/a.c", "--include=/x/a.c", "-imacros/x/a.c", "/x/a.c"})
    EXPECT_EQ(used(option), "I /x/a.c, I /x") << option;
  EXPECT_EQ(used("-Wl,-L,/x -Llib /y/libz.a -o /z/m.so"),
            "L /x, L /cache/work/1/source/lib, F /y/libz.a, O /z/m.so");
  EXPECT_EQ(used("-Ia -I/cache/b a.c b.o -x c /dev/null -o /x/a.o -MF /x/a.d -Wp,-MD,/x/a.d"), "");
  links["/cache/work/1/source/link"] = "/x";
  EXPECT_EQ(used("-Ilink"), "I /x");
}

TEST(UsedPaths, AreReadOnceEach) {
  const std::string text = used_paths_text(
      {{Use::library, "/a b.so"}, {Use::library_folder, "/c/d\ne"}, {Use::library, "/a b.so"}});
  EXPECT_EQ(parse_used_paths(text),
            (std::vector<UsedPath>{{Use::library, "/a b.so"}, {Use::input, "/c"}}));
}

TEST_F(WrapperTest, ResponseFilesAreRead) {
  files = {{"outer", "-c @/x/inner"},
           {"/x/inner", "'-I/y z' a.c"},
           {"loop", "@loop"},
           {"bad", "-s -O2"},
           {"linker", "-s a,b.o"}};
  EXPECT_EQ(passed("@outer @absent"), "@outer @absent");
  EXPECT_EQ(added("@outer"), "first | last");
  EXPECT_EQ(used("@outer"), "I /x/inner, I /y z");
  EXPECT_EQ(passed("@bad a.o"), "-O2 a.o");
  EXPECT_TRUE(plan("@bad a.o").has_expanded_files);
  EXPECT_EQ(passed("-Wl,@linker"), "-Xlinker a,b.o");
  EXPECT_THROW(plan("@loop"), Error);
}

TEST_F(WrapperTest, OnlyWhatCcacheSeesWholeIsCached) {
  EXPECT_TRUE(plan("-c a.c -march=haswell").is_cacheable);
  for (const char* command :
       {"a.c", "-c a.s", "-c -x assembler-with-cpp a", "-c a.c -fplugin=p.so", "-c a.c --specs s",
        "-c a.c -march=native", "-c a.c -Xclang -load -Xclang p.so", "-c a.c -Wa,-Ix"})
    EXPECT_FALSE(plan(command).is_cacheable) << command;
  folder /= "CMakeFiles/CMakeScratch/TryCompile-1";
  EXPECT_FALSE(plan("-c a.c").is_cacheable);
}

TEST(Ccache, SettingsThatGiveOldObjectsAreOverridden) {
  Variables variables{
      {"CCACHE_DIRECT", "1"}, {"CCACHE_SLOPPINESS", "time_macros"}, {"CCACHE_DIR", "/own"}};
  make_ccache_exact(variables);
  EXPECT_FALSE(variables.contains("CCACHE_DIRECT"));
  EXPECT_EQ(variables["CCACHE_NODIRECT"], "1");
  EXPECT_EQ(variables["CCACHE_SLOPPINESS"], "include_file_ctime");
  EXPECT_EQ(variables["CCACHE_DIR"], "/own");
}

TEST(Ccache, OnlyFelloesOwnSwitchIsTakenBack) {
  Variables variables;
  leave_ccache_to_wrappers(variables);
  EXPECT_TRUE(variables.contains("CCACHE_DISABLE"));
  allow_any_ccache(variables);
  EXPECT_TRUE(variables.empty());

  variables["CCACHE_DISABLE"] = "1";
  leave_ccache_to_wrappers(variables);
  allow_any_ccache(variables);
  EXPECT_EQ(variables, (Variables{{"CCACHE_DISABLE", "1"}}));
}

TEST_F(WrapperTest, APortableBuildLosesNativeFlags) {
  const char* command = "-c a.c -march=native -mtune=native -mcpu=native+crc -mavx2 -mllvm -x";
  EXPECT_EQ(passed(command), command);
  settings.portable = true;
  EXPECT_EQ(passed(command), "-c a.c -mavx2 -mllvm -x");
  EXPECT_EQ(plan(command).code.native_flags, (Strings{"-march=native", "-mcpu=native+crc"}));
  EXPECT_EQ(plan(command).code.cpu_flags, Strings{"-mavx2"});
  EXPECT_TRUE(plan(command).is_cacheable);

  settings.driver = Driver::intel;
  EXPECT_EQ(passed("-xHost -xCORE-AVX2 -x c -c a"), "-xCORE-AVX2 -x c -c a");
  EXPECT_EQ(plan("-xCORE-AVX2 -c a.c").code.cpu_flags, Strings{"-xCORE-AVX2"});
  EXPECT_EQ(added("-c a.c"), "|");

  settings.driver = Driver::nvcc;
  EXPECT_EQ(passed("-Xcompiler '-fPIC -march=native,-O0' --compiler-options=-march=native a.cu"),
            "-Xcompiler -fPIC,-O0 a.cu");
}

TEST_F(WrapperTest, ACompileThatNamesNoLevelIsOptimised) {
  settings.flags = {.optimisation = {"-O2"}};
  EXPECT_EQ(added("-c a.c -Wl,-O1"), "-O2 |");
  for (const char* command : {"-c a.c -O", "-c a.c -O0", "-c a.c -Os", "a.o", "--version"})
    EXPECT_EQ(added(command), "|") << command;
  EXPECT_TRUE(plan("-c a.c -O3 -O0").code.is_unoptimised);
  EXPECT_FALSE(plan("-c a.c -O0 -O3").code.is_unoptimised);
}

TEST_F(WrapperTest, ACallSaysWhatItMakes) {
  EXPECT_EQ(plan("-c a.c").product, Product::object);
  EXPECT_EQ(plan("-shared a.o").product, Product::library);
  EXPECT_EQ(plan("a.c").product, Product::program);
  for (const char* command : {"-E a.c", "-c -M a.c", "--version"})
    EXPECT_EQ(plan(command).product, Product::nothing) << command;

  const Call link = plan("a.o -Wl,--whole-archive,b.a -lc -Wl,-ld -o m.so");
  EXPECT_EQ(link.linked_files, (Strings{"a.o", "b.a"}));
  EXPECT_EQ(link.libraries, (Strings{"c", "d"}));
  EXPECT_FALSE(link.is_check);
  EXPECT_TRUE(plan("-c conftest.c").is_check);
}

TEST_F(WrapperTest, ACallSaysHowItChoseItsGpu) {
  settings = {.driver = Driver::nvcc};
  EXPECT_EQ(plan("-c a.cu -arch=native").code.gpu, GpuChoice::native);
  EXPECT_EQ(plan("-c a.cu").code.gpu, GpuChoice::compilers_default);
  for (const char* command : {"-c a.cu -arch=sm_80", "-c a.cpp", "-dlink a.o"})
    EXPECT_EQ(plan(command).code.gpu, GpuChoice::named) << command;
  settings.flags.gpu_targets = {"sm"};
  EXPECT_EQ(plan("-c a.cu -arch=native").code.gpu, GpuChoice::named);
}

TEST_F(WrapperTest, WindowsModulesLinkToPython) {
  settings.flags = {.exact_python = {"exact"}, .any_python = {"any"}};
  files["link"] = "-shared a.o -o m.cp312-win_amd64.pyd";
  EXPECT_EQ(added("@link"), "| exact");
  EXPECT_EQ(added("-shared a.o -o m.pyd"), "| any");
  EXPECT_EQ(added("a.o -o m.exe"), "|");
}

TEST_F(WrapperTest, NvccGetsTargetsAndAHostCompiler) {
  settings = {.driver = Driver::nvcc, .host_compiler = "g++", .flags = {.gpu_targets = {"sm"}}};
  files["options"] = "-arch sm_80 -I/x,/y";
  EXPECT_EQ(added("-arch native a.cu"), "sm -ccbin g++ |");
  EXPECT_EQ(passed("-arch=native -std c++11 --std=c++11"), "-std c++14 --std=c++14");
  EXPECT_EQ(added("-Xptxas -arch -ccbin=own"), "sm |");
  EXPECT_EQ(added("--options-file options"), "-ccbin g++ |");
  EXPECT_EQ(used("-optf=options"), "I /x, I /y");
  EXPECT_EQ(added("-V"), "|");
}

TEST_F(WrapperTest, NvccNamesFollowTheSourceAndItsDefinitions) {
  settings = {.driver = Driver::nvcc, .takes_source_path = true, .takes_seed = true};
  const std::string flags = added("-c a.cu -o one.o");
  EXPECT_TRUE(contains(flags, "--frandom-seed=0x") && contains(flags, "--objdir-as-tempdir"));
  EXPECT_EQ(added("-c ./a.cu -o two.o"), flags);
  EXPECT_NE(added("-c b/a.cu -o one.o"), flags);
  EXPECT_NE(added("-c a.cu -o one.o -DWIDE"), flags);
  EXPECT_FALSE(contains(added("-c a.cu -o one.o --frandom-seed=1"), "seed"));
  EXPECT_FALSE(contains(added("-c a.cu -o /dev/null"), "objdir"));
  EXPECT_EQ(added("-dlink a.o -o b.o"), "|");
}

TEST_F(WrapperTest, HipccGetsTargets) {
  settings = {.driver = Driver::hipcc, .flags = {.first = {"first"}, .gpu_targets = {"gfx"}}};
  EXPECT_EQ(added("--offload-arch=native a.hip"), "first gfx |");
  EXPECT_EQ(passed("--offload-arch=native -std=c++11"), "-std=c++11");
  EXPECT_EQ(added("--offload-arch=gfx90a a.hip"), "first |");
}

}  // namespace
}  // namespace felloe::wrapper

#include "repair/prefix_paths.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"

namespace felloe::repair {
namespace {

// Strings as conda's installer leaves them. An @ stands for the prefix.
std::string installed(const Strings& strings, const fs::path& prefix) {
  std::string bytes;
  for (const std::string& text : strings) {
    const std::size_t count = split(text, "@").size() - 1;
    bytes += replace_all(text, "@", prefix.string());
    bytes.append(count * (255 - prefix.string().size()) + 1, '\0');
  }
  return bytes;
}

std::string rewritten(const std::string& bytes, const fs::path& prefix) {
  const Bytes copy = edited_copy(
      ByteView(bytes), plan_prefix_paths(ByteView(bytes), prefix, {}, Padding::nuls).edit());
  return {copy.begin(), copy.end()};
}

PrefixPaths plan(const Strings& strings, const fs::path& prefix,
                 const std::vector<BundledData>& data = {}) {
  return plan_prefix_paths(ByteView(installed(strings, prefix)), prefix, data, Padding::nuls);
}

TEST(PrefixPaths, TheResultDoesNotDependOnThePrefix) {
  const Strings strings{"/etc/a.conf:@/etc/a.conf", "-I@/include -L@/lib", "@"};
  const std::string bytes = rewritten(installed(strings, "/c/p"), "/c/p");
  EXPECT_EQ(bytes, rewritten(installed(strings, "/another/cache/p"), "/another/cache/p"));
  EXPECT_EQ(
      split_lists({bytes}, std::string_view("\0", 1)),
      (Strings{"/etc/a.conf:/etc/a.conf", "-I/usr/include", "-L/usr/local/lib", "/usr/local"}));
}

TEST(PrefixPaths, AStringWithNoPaddingIsLeftAlone) {
  const std::string bytes = std::string("/c/p/share/data") + '\0' + std::string(300, 'x');
  EXPECT_EQ(rewritten(bytes, "/c/p"), bytes);
}

TEST(PrefixPaths, APathInCxxCodeKeepsItsOriginalLength) {
  const std::string bytes = installed({"@/share/a"}, "/c/p");
  const PrefixPaths paths = plan_prefix_paths(ByteView(bytes), "/c/p", {}, Padding::slashes);
  EXPECT_EQ(paths.strings.at(0).text, std::string(251, '/') + "/usr/share/a");
}

TEST(PrefixPaths, CertificatesAreLookedForWhereEachSystemHasThem) {
  const PrefixString string = plan({"@/ssl/cacert.pem"}, "/c/p").strings.at(0);
  EXPECT_EQ(string.text, "/etc/ssl/certs/ca-certificates.crt");
  EXPECT_EQ(string.choices.at(1).probe, "/etc/pki/tls/certs/ca-bundle.crt");
  EXPECT_EQ(string.choices.at(1).text, string.choices.at(1).probe);
}

TEST(PrefixPaths, OnlyDataThatThePrefixHasIsLost) {
  const TempDir folder;
  const fs::path prefix = folder.path().generic_string();
  for (const char* name : {"share/misc/magic.mgc", "share/locale/de", "share/told/x", "lib/a.so"})
    write_file(prefix / name, "");
  const PrefixPaths paths = plan({"@/share/misc/magic", "@/share/locale", "@/share/absent", "@/lib",
                                  "built with @/share/told"},
                                 prefix);
  ASSERT_EQ(paths.lost.size(), 1U);
  EXPECT_EQ(paths.lost[0].path, "share/misc/magic.mgc");
  EXPECT_EQ(paths.lost[0].system, "/usr/share/misc/magic");
}

TEST(PrefixPaths, BundledDataIsFoundFromTheFolderOfLibraries) {
  const PrefixPaths paths =
      plan({"@/share/misc/magic", "@/share/proj/proj.db", "@/share/pro", "@/share"}, "/c/p",
           {{"share/misc/magic.mgc", "share/misc/magic.mgc"}, {"share/proj", "../demo/proj"}});
  EXPECT_EQ(paths.strings.at(0).choices.at(0).text, "\1/share/misc/magic");
  EXPECT_EQ(paths.strings.at(1).choices.at(0).text, "\1/../demo/proj/proj.db");
  EXPECT_TRUE(paths.strings.at(2).choices.empty());
  EXPECT_TRUE(paths.strings.at(3).choices.empty());
  EXPECT_EQ(paths.used_data, (Strings{"share/misc/magic.mgc", "share/proj"}));
}

}  // namespace
}  // namespace felloe::repair

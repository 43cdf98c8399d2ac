#include "base/error.hpp"
#include "sample_wheel.hpp"
#include "sbom/sbom.hpp"
#include "sbom/spdx.hpp"

namespace felloe::sbom {
namespace {

TEST(LicenceForm, OneKnownNameIsAnId) {
  EXPECT_EQ(licence_form("MIT"), LicenceForm::id);
}

TEST(LicenceForm, KnownNamesWithOperatorsAreAnExpression) {
  EXPECT_EQ(licence_form("MIT OR (GPL-3.0-only WITH GCC-exception-3.1)"), LicenceForm::expression);
}

TEST(LicenceForm, AnythingMalformedIsOnlyAName) {
  for (const char* text : {"MIT OR", "(MIT", "MIT)", "MIT WITH MIT", "GCC-exception-3.1", "Mine"})
    EXPECT_EQ(licence_form(text), LicenceForm::name) << text;
}

TEST(DebianLicence, BecomesSpdx) {
  EXPECT_EQ(spdx_from_debian("GPL-2+ or Expat"), "GPL-2.0-or-later OR MIT");
}

TEST(DebianLicence, StaysAsItIsWhereAPartIsUnknown) {
  EXPECT_EQ(spdx_from_debian("GPL-2 or custom"), "GPL-2 or custom");
}

TEST(DeclaredLibrary, NeedsFilesAndKnownKeys) {
  EXPECT_THROW(parse_declared_library("name=foo", "."), Error);
  EXPECT_THROW(parse_declared_library("files=a;colour=red", "."), Error);
}

class SbomTest : public SampleWheelTest {
 protected:
  SbomResult add(const std::map<std::string, std::string>& members, const Strings& declared) {
    SbomOptions options{.sysroot = at("")};
    for (const std::string& text : declared)
      options.declared.push_back(parse_declared_library(text, at("")));
    wheel_ = open_wheel(members);
    return add_sbom(*wheel_, options);
  }

  std::optional<wheel::Wheel> wheel_;
};

TEST_F(SbomTest, ADeclarationMatchesTheNameWithoutItsHash) {
  write_file(at("COPYING"), "terms");
  const SbomResult result = add({{"demo/libfoo-0123abcd.so.1", sample_library()}},
                                {"files=libfoo.so*;name=foo;license=MIT;license-file=COPYING"});
  EXPECT_EQ(render(result), "demo/libfoo-0123abcd.so.1 is foo (declared): MIT\n");
  EXPECT_EQ(wheel_->content("demo-1.0.dist-info/licenses/bundled/declared-foo/COPYING").text(),
            "terms");
}

TEST_F(SbomTest, OnlyBundledBinariesAreListed) {
  const SbomResult result = add({{"demo/core.so", sample_library()},
                                 {"demo.libs/notes.txt", "text"},
                                 {"demo.libs/libfoo.so", sample_library()}},
                                {});
  EXPECT_EQ(result.warnings, Strings{"the licence of demo.libs/libfoo.so is unknown; declare it"});
}

TEST_F(SbomTest, ADeclarationThatMatchesNothingIsAWarning) {
  EXPECT_EQ(add({}, {"files=libbar.so"}).warnings,
            Strings{"libbar.so is declared, but matches no library"});
}

}  // namespace
}  // namespace felloe::sbom

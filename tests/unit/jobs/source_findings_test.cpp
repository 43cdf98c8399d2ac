#include "jobs/source_findings.hpp"

#include "base/hash.hpp"
#include "sample_wheel.hpp"

namespace felloe::jobs {
namespace {

class SourceFindingsTest : public SampleWheelTest {
 protected:
  // The paths of the findings. Each file's content is its own name, less its folder.
  Strings compare(const Strings& members, const Strings& source,
                  const std::string& project = "") const {
    std::map<std::string, std::string> contents;
    for (const std::string& name : members) contents[name] = fs::path(name).filename().string();
    store::Tree tree;
    for (const std::string& name : source)
      tree[name].content = sha256(fs::path(name).filename().string()).hex();
    Strings paths;
    for (const scan::Finding& finding : compare_with_source(open_wheel(contents), tree, project))
      paths.push_back(finding.path);
    return paths;
  }
};

TEST_F(SourceFindingsTest, APackageWithoutItsInitFileIsFoundInEveryLayout) {
  const Strings lost{"demo/__init__.py"};
  EXPECT_EQ(compare({"demo/core.abi3.so"}, {"demo/__init__.py"}), lost);
  EXPECT_EQ(compare({"demo/core.abi3.so"}, {"py/src/demo/__init__.py"}, "py"), lost);
  EXPECT_EQ(compare({"demo/util.py"}, {"bindings/demo/__init__.py", "bindings/demo/util.py"}),
            lost);
  EXPECT_EQ(compare({"demo-1.0.data/platlib/demo/util.py"}, {"demo/__init__.py"}), lost);
  EXPECT_EQ(compare({"demo/sub/__init__.py"}, {"demo/__init__.py", "demo/api.py"}), lost);
}

TEST_F(SourceFindingsTest, NamespacesAndFoldersOfTheSameNameAreNoLostPackages) {
  EXPECT_EQ(compare({"space/demo/__init__.py"}, {"space/__init__.py", "space/demo/__init__.py"}),
            Strings{});
  EXPECT_EQ(compare({"demo/util.py"}, {"tests/demo/__init__.py", "tests/demo/test_util.py"}),
            Strings{});
  EXPECT_EQ(compare({"demo/__init__.abi3.so"}, {"demo/__init__.py"}), Strings{});
}

TEST_F(SourceFindingsTest, OnlyAnExtensionModuleWithTheSourcesBytesIsACopy) {
  EXPECT_EQ(compare({"core.abi3.so", "new.abi3.so", "libvendor.so"},
                    {"old/core.abi3.so", "libvendor.so"}),
            Strings{"core.abi3.so"});
}

}  // namespace
}  // namespace felloe::jobs

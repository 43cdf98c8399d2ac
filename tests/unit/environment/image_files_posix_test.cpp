#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "environment/image_files.hpp"

namespace felloe::environment {
namespace {

class ImageFiles : public testing::Test {
 protected:
  ImageFiles() {
    fs::create_directories(root);
    fs::create_directories(layer);
  }

  TempDir scratch;
  fs::path root = scratch.path() / "root";
  fs::path layer = scratch.path() / "layer";
};

TEST_F(ImageFiles, WhiteoutsRemoveOnlyWhatLiesBelow) {
  for (const char* name : {"kept", "gone/file", "replaced/old"}) write_file(root / name, "old");
  for (const char* name : {".wh.gone", "replaced/.wh..wh..opq", "replaced/new"})
    write_file(layer / name, "");
  apply_layer(layer, root);
  for (const char* name : {"kept", "replaced/new"}) EXPECT_TRUE(fs::exists(root / name)) << name;
  for (const char* name : {"gone", ".wh.gone", "replaced/old", "replaced/.wh..wh..opq"})
    EXPECT_FALSE(fs::exists(root / name)) << name;
}

TEST_F(ImageFiles, AFolderReplacesALinkAndIsNotWrittenThroughIt) {
  write_file(scratch.path() / "outside/file", "mine");
  fs::create_symlink(scratch.path() / "outside", root / "link");
  write_file(layer / "link/file", "the layer's");
  apply_layer(layer, root);
  EXPECT_EQ(read_file(scratch.path() / "outside/file"), "mine");
  EXPECT_EQ(read_file(root / "link/file"), "the layer's");
}

TEST_F(ImageFiles, AWhiteoutOfTheParentIsRefused) {
  write_file(layer / ".wh...", "");
  EXPECT_THROW(apply_layer(layer, root), Error);
  EXPECT_TRUE(fs::exists(root));
}

TEST_F(ImageFiles, TheOwnerCanReadAllAndNothingIsSetId) {
  write_file(root / "program", "");
  fs::permissions(root / "program", fs::perms::set_uid | fs::perms::owner_exec);
  open_to_owner(root);
  EXPECT_EQ(fs::status(root / "program").permissions(),
            fs::perms::owner_read | fs::perms::owner_exec);
}

TEST_F(ImageFiles, LinksAreResolvedInTheImageAndItsMounts) {
  fs::create_symlink("/etc/pki", root / "certs");
  fs::create_symlink("old", root / "moved");
  fs::create_symlink("../../new", layer / "moved");
  fs::create_symlink("loop", root / "loop");
  fs::create_directories(scratch.path() / "mounted");
  fs::create_symlink("/certs/bundle", scratch.path() / "mounted/link");
  const std::vector<Mount> mounts{{scratch.path() / "mounted", "/mnt", "ro"}};

  EXPECT_EQ(resolve_inside("/certs/a", {layer, root}, mounts), "/etc/pki/a");
  EXPECT_EQ(resolve_inside("/moved", {layer, root}, mounts), "/new");
  EXPECT_EQ(resolve_inside("/mnt/link", {layer, root}, mounts), "/etc/pki/bundle");
  EXPECT_THROW(resolve_inside("/loop", {root}, {}), Error);
}

}  // namespace
}  // namespace felloe::environment

#include "codesign/code_signer.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace felloe::codesign {
namespace {

TEST(CodeSigner, ASystemWithoutSigningIgnoresTheOptions) {
  const auto signer = code_signer(Os::linux, {{.key = "absent.pem", .command = "sign"}, "sign"});
  EXPECT_NO_THROW(signer->check_options());
  EXPECT_FALSE(signer->is_enabled());
  EXPECT_TRUE(signer->key_files().empty());
}

TEST(CodeSigner, WindowsRefusesBothAKeyAndACommand) {
  EXPECT_THROW(
      code_signer(Os::windows, {.windows = {.key = "a.pem", .command = "sign"}})->check_options(),
      Error);
}

TEST(CodeSigner, WindowsSignsOnlyWithAKeyOrACommand) {
  EXPECT_FALSE(code_signer(Os::windows, {})->is_enabled());
  EXPECT_TRUE(code_signer(Os::windows, {.windows = {.command = "sign"}})->is_enabled());
}

TEST(CodeSigner, MacosSignsOnlyWithItsOwnCommand) {
  EXPECT_FALSE(code_signer(Os::macos, {.windows = {.command = "sign"}})->is_enabled());
  EXPECT_TRUE(code_signer(Os::macos, {.macos_command = "codesign {files}"})->is_enabled());
}

}  // namespace
}  // namespace felloe::codesign

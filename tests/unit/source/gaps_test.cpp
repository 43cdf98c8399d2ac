#include "source/gaps.hpp"

#include <gtest/gtest.h>

namespace felloe::source {
namespace {

TEST(ChosenSubmodule, BringsThoseInsideItAndThoseAroundIt) {
  EXPECT_TRUE(is_chosen_submodule({"third/onnx"}, "third/onnx/bench"));
  EXPECT_TRUE(is_chosen_submodule({"third/onnx/bench"}, "third/onnx"));
  EXPECT_FALSE(is_chosen_submodule({"third/onnx"}, "third/onnx2"));
}

TEST(ChosenSubmodule, AnEmptyListChoosesNoneAndANegationAloneAllOthers) {
  EXPECT_FALSE(is_chosen_submodule({}, "docs"));
  EXPECT_FALSE(is_chosen_submodule({"!docs"}, "docs"));
  EXPECT_TRUE(is_chosen_submodule({"!docs"}, "third/onnx"));
}

}  // namespace
}  // namespace felloe::source

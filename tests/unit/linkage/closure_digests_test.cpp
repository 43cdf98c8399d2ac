#include "linkage/closure_digests.hpp"

#include <gtest/gtest.h>

namespace felloe::linkage {
namespace {

// Each file's content is its `found_at`.
Load load_of(const Strings& contents,
             const std::vector<std::pair<std::size_t, std::size_t>>& links) {
  Load load;
  for (const std::string& content : contents) load.objects.push_back({.found_at = content});
  for (const auto& [from, to] : links)
    load.objects[from].links.push_back({.source = Source::outside, .object = to});
  return load;
}

Digest content_of(const Object& object) {
  return sha256(object.found_at.string());
}

Digest digest_of(const Load& load, std::size_t object) {
  return ClosureDigests(load, content_of).of(object);
}

TEST(ClosureDigests, CoverWhatIsBelowAndNothingAbove) {
  const Load one = load_of({"a", "b", "c"}, {{0, 1}, {1, 2}});
  EXPECT_EQ(digest_of(one, 2), content_of(one.objects[2]));
  EXPECT_NE(digest_of(one, 0), digest_of(load_of({"a", "b", "new"}, {{0, 1}, {1, 2}}), 0));
  EXPECT_EQ(digest_of(one, 1), digest_of(load_of({"new", "b", "c"}, {{0, 1}, {1, 2}}), 1));
}

TEST(ClosureDigests, ACycleIsCoveredWholeFromAnyEntry) {
  const std::vector<std::pair<std::size_t, std::size_t>> links{{0, 1}, {1, 2}, {2, 0}, {0, 3}};
  const Load load = load_of({"a", "b", "c", "d"}, links);
  ClosureDigests from_first(load, content_of);
  EXPECT_NE(from_first.of(0), digest_of(load, 1));
  EXPECT_EQ(from_first.of(1), digest_of(load, 1));
  EXPECT_NE(digest_of(load, 1), digest_of(load_of({"a", "b", "c", "new"}, links), 1));
}

TEST(ClosureDigests, EachFileOfAChainIsAskedForOnce) {
  constexpr std::size_t length = 500;
  std::vector<std::pair<std::size_t, std::size_t>> links;
  for (std::size_t i = 1; i < length; ++i) links.emplace_back(i - 1, i);
  const Load load = load_of(Strings(length, "same"), links);
  std::size_t asked = 0;
  ClosureDigests digests(load, [&](const Object& object) {
    ++asked;
    return content_of(object);
  });
  for (std::size_t i = 0; i < length; ++i) digests.of(i);
  EXPECT_EQ(asked, length);
}

}  // namespace
}  // namespace felloe::linkage

#include "base/named_secrets.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/secret.hpp"
#include "base/url_login.hpp"

namespace felloe {
namespace {

std::string reference(const std::string& name) {
  return '\0' + name + '\0';
}

std::string revealed(const std::string& text, IfUnknown if_unknown = IfUnknown::fail) {
  return reveal_secrets_in(text, if_unknown).text();
}

TEST(NamedSecrets, HidingCanBeRepeatedAndUndone) {
  add_named_secret("WOMBAT", "wombat-one");
  add_named_secret("WOMBAT", "wombat-one-more");
  add_named_secret("SAME_AS_A_NAME", "WOMBAT");
  const std::string text = "wombat-one-more, wombat-one";
  const std::string hidden = hide_secrets(text);
  EXPECT_EQ(hidden, reference("WOMBAT#2") + ", " + reference("WOMBAT"));
  EXPECT_EQ(hide_secrets(hidden), hidden);
  EXPECT_EQ(revealed(hidden), text);
}

TEST(NamedSecrets, AnUnknownOneComesFromItsVariable) {
  EXPECT_THROW(revealed(reference("BILBY")), Error);
  EXPECT_EQ(revealed(reference("BILBY"), IfUnknown::keep), reference("BILBY"));
  set_variable("BILBY", "bilby-here");
  EXPECT_EQ(revealed(reference("BILBY")), "bilby-here");
  EXPECT_EQ(mask_secrets("bilby-here"), "***");
}

TEST(NamedSecrets, ALoginIsNamedAfterItsHost) {
  const std::string others = " ssh://git@b.example/ https://me:{env:A}@c.example https://me:$A@d/";
  add_logins("https://me:dunnart-password@a.example:8/x" + others);
  EXPECT_EQ(hide_secrets("https://me:dunnart-password@a.example:8/x" + others),
            "https://" + reference("FELLOE_LOGIN_A_EXAMPLE") + "@a.example:8/x" + others);
  EXPECT_EQ(secrets_to_search_for({}).at("FELLOE_LOGIN_A_EXAMPLE"), "dunnart-password");
}

TEST(NamedSecrets, PrivateTextIsHiddenOnlyAsAWhole) {
  add_private_text("POTOROO", "potoroo");
  EXPECT_EQ(hide_secrets("potoroo"), reference("POTOROO"));
  EXPECT_EQ(hide_secrets("a potoroo"), "a potoroo");
  EXPECT_FALSE(secrets_to_search_for({"*"}).contains("POTOROO"));
}

TEST(UrlLogin, IsDecoded) {
  const UrlLogin url = find_logins("x @ git+https://a%40b:c%3Ad%zz%21@host:1/p@v1").at(0);
  EXPECT_EQ((Strings{url.scheme, url.user(), url.password(), url.host}),
            (Strings{"git+https", "a@b", "c:d%zz!", "host:1"}));
}

}  // namespace
}  // namespace felloe

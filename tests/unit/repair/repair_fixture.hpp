// A fixture that repairs a sample wheel, with the machine's libraries in the folder "lib".
#pragma once

#include "error_message.hpp"
#include "linkage/sample_binaries.hpp"
#include "repair/repair.hpp"
#include "sample_wheel.hpp"

namespace felloe::repair {

class RepairTest : public SampleWheelTest {
 protected:
  explicit RepairTest(std::string tag) : tag_(std::move(tag)) {
    options_.sysroot = at("");
    options_.library_path = {at("lib")};
  }

  void run() {
    wheel_.emplace(open_wheel(members_, tag_));
    result_ = repair(*wheel_, options_);
  }

  // The error, without the wheel's name.
  std::string refusal() {
    const std::string message = error_message([&] { run(); });
    return replace_all(message, "error: demo-1.0-" + tag_ + ".whl: ", "");
  }

  Strings members_matching(const std::string& pattern) const {
    Strings names;
    for (const wheel::Member& member : wheel_->members()) {
      if (glob_match(pattern, member.name)) names.push_back(member.name);
    }
    return names;
  }

  std::string text_of(const std::string& member) const {
    return std::string(wheel_->content(member).text());
  }

  std::string tag_;
  std::map<std::string, std::string> members_{{"demo/__init__.py", ""}};
  RepairOptions options_;
  std::optional<wheel::Wheel> wheel_;
  RepairResult result_;
};

}  // namespace felloe::repair

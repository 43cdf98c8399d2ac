// A fixture that resolves a sample wheel, with a folder that stands for the machine's root.
#pragma once

#include "base/error.hpp"
#include "linkage/format.hpp"
#include "linkage/sample_binaries.hpp"
#include "linkage/wheel_linkage.hpp"
#include "sample_wheel.hpp"

namespace felloe::linkage {

class GraphTest : public SampleWheelTest {
 protected:
  GraphTest() {
    options_.purpose = Purpose::repair;
    options_.search.sysroot = at("");
  }

  template <typename Sample>
  void put(const std::string& path, const Sample& sample) const {
    write_file(at(path), sample.bytes());
  }

  void resolve_wheel(const std::map<std::string, std::string>& members, const std::string& tag) {
    const wheel::Wheel& wheel = wheel_.emplace(open_wheel(members, tag));
    links_ = format_of_wheel(wheel.name()).open(wheel, options_);
    if (other_) links_->add_distribution(*other_);
    graph_ = &links_->resolve();
  }

  // Installs the distribution "other" with one file.
  void install_other(const std::string& member, const std::string& bytes) {
    write_file(at("site") / member, bytes);
    write_file(at("site/other-2.0.dist-info/RECORD"), member + ",,\n");
    other_.emplace(at("site/other-2.0.dist-info"));
  }

  // The first link of this name in one load.
  const Link& link(const std::string& name, std::size_t load = 0) const {
    for (const Object& object : graph_->loads.at(load).objects) {
      for (const Link& found : object.links) {
        if (found.name == name) return found;
      }
    }
    fail("nothing links to {}", name);
  }

  // The member that the name leads to, or its path below the root, or who supplies it.
  std::string place_of(const std::string& name, std::size_t load = 0) const {
    const Link& found = link(name, load);
    const Object* target = graph_->loads.at(load).target(found);
    if (target == nullptr) return name_of(found.source);
    if (!target->binary->member.empty()) return target->binary->member;
    return fs::canonical(target->binary->file)
        .lexically_relative(fs::canonical(at("")))
        .generic_string();
  }

  OpenOptions options_;
  std::optional<wheel::Wheel> wheel_;
  std::optional<Distribution> other_;
  std::unique_ptr<WheelLinkage> links_;
  const Graph* graph_ = nullptr;
};

}  // namespace felloe::linkage

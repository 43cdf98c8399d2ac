// One wheel's binaries, as the loader of their system sees them. Format::open() makes one.
//
// Its methods are steps, called in the order in which they stand here. An audit ends with assess(),
// and a repair skips that and goes on.
#pragma once

#include <memory>

#include "linkage/assessment.hpp"
#include "linkage/distribution.hpp"
#include "linkage/graph.hpp"
#include "linkage/inclusion.hpp"
#include "linkage/options.hpp"

namespace felloe::linkage {

struct ChosenTags {
  Strings platforms;   // empty where the wheel's tags stay as they are
  std::string oldest;  // the most portable one, never an alias
};

class WheelLinkage {
 public:
  virtual ~WheelLinkage() = default;

  // The system that the binaries are for. It names no oldest C library.
  virtual Target target() const = 0;
  // The wheel's own libraries and programs for that target, sorted by member.
  virtual std::vector<const Binary*> binaries() const = 0;
  virtual Strings members_to_strip() const = 0;

  // Where the build found its libraries, and so where other distributions are likely to be.
  virtual std::vector<fs::path> build_folders() const = 0;
  // Lets another distribution supply libraries. It must outlive this object.
  virtual void add_distribution(const Distribution& distribution) = 0;
  // `wheel` is the one that was opened, here and below.
  virtual std::unique_ptr<Inclusion> start_including(wheel::Wheel& wheel,
                                                     const RepairRules& rules) = 0;

  // Follows every link. Call it once; the graph lasts as long as this object.
  virtual const Graph& resolve() = 0;

  // `cpu_level` is the highest that does not cost the tag.
  virtual Assessment assess(unsigned cpu_level) = 0;

  // Throws if the wheel would not load even with its libraries bundled.
  virtual void check_loading(Report& report) = 0;
  // Warns of a doubtful library, or refuses it. It is called once for each that has a file.
  virtual void check_library(const Link& link, const Binary& library, Report& report) const = 0;
  // Throws if the binaries need more than the tag that was asked for can promise.
  virtual ChosenTags choose_tags(const RepairRules& rules, Report& report) = 0;
  // Adds the edits that bundle the outside libraries and point every binary at what it needs.
  virtual void relink(wheel::Wheel& wheel, const RepairRules& rules, Report& report) = 0;
};

}  // namespace felloe::linkage

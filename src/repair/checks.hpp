// What a repair notes, warns of and refuses, whatever the format.
#pragma once

#include "linkage/format.hpp"
#include "linkage/wheel_linkage.hpp"

namespace felloe::repair {

// `warnings` say which members were passed over.
[[noreturn]] void refuse_pure_wheel(const linkage::Format& format, const Strings& warnings);

// Lists the libraries that stay outside the wheel, and warns of doubtful ones that go into it.
// `includes` says that the user has named files to include, and so needs no reminder of that.
void note_libraries(const linkage::Format& format, const linkage::WheelLinkage& links,
                    const linkage::Graph& graph, bool includes, linkage::Report& report);

// RepairResult explains these.
struct GpuUse {
  Strings targets;
  bool links_gpu = false;
  bool links_driver = false;
};

// Throws if the code for one of the `wanted` targets is missing.
GpuUse check_gpu_use(const linkage::Format& format, const linkage::Graph& graph,
                     const Strings& wanted, Strings& warnings);

}  // namespace felloe::repair

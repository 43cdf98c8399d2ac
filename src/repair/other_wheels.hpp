// Holds a wheel's requirements against the libraries that it takes from other distributions.
#pragma once

#include "linkage/linked_wheels.hpp"
#include "linkage/report.hpp"
#include "linkage/suppliers.hpp"

namespace felloe::repair {

// The distributions that `report` has a library of. Throws where the wheel does not require one,
// and warns where it allows versions that may have other libraries.
std::vector<linkage::LinkedWheel> check_other_wheels(const wheel::Wheel& wheel,
                                                     const Target& target,
                                                     const linkage::Suppliers& suppliers,
                                                     linkage::Report& report);

// By name, the version at hand of each requirement that brings one of `linked` and allows it.
std::map<std::string, std::string> linked_versions(const wheel::Wheel& wheel, const Target& target,
                                                   const linkage::Suppliers& suppliers,
                                                   const std::vector<linkage::LinkedWheel>& linked);

// The versions that can be trusted to have the libraries of `version`.
class CompatibleVersions {
 public:
  // A number in a library's name, as in libcublas.so.12, promises that later releases can stand in
  // for it. A library without one, such as libtorch.so, may change with each minor release.
  CompatibleVersions(std::string name, const std::string& version, const Strings& libraries);

  std::string requirement() const;
  bool contain_all_of(const wheel::Requirement& requirement) const;

 private:
  std::string name_;
  std::uint64_t major_ = 0, minor_ = 0;
  bool are_numbered_ = true;
};

}  // namespace felloe::repair

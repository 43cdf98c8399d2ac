// Which requirement of a wheel should supply a library, where that requirement is not at hand.
#pragma once

#include "linkage/binary.hpp"
#include "linkage/format.hpp"
#include "linkage/linked_wheels.hpp"
#include "linkage/suppliers.hpp"

namespace felloe::audit {

class ExpectedLibraries {
 public:
  ExpectedLibraries(const wheel::Wheel& wheel, const Target& target,
                    const linkage::Suppliers& suppliers);

  // As linkage::SearchOptions::expected_supplier.
  std::string supplier_of(const linkage::Binary& user, const std::string& library,
                          bool is_on_machine) const;

 private:
  std::string by_record(const std::string& library) const;
  std::string by_library_name(const std::string& library) const;
  std::string by_search_path(const linkage::Binary& user) const;

  const linkage::Format& format_;
  Strings unseen_;
  std::vector<linkage::LinkedWheel> recorded_;
};

}  // namespace felloe::audit

// The rules that read from a wheel's files whether it will work for its users. Audit, repair and
// scan all run them, each on the bytes that it holds anyway, so nothing is unpacked twice.
//
// To add one, describe it in data/scan_rules.toml and add its check: to `examine` for any member,
// to the file of its format for a binary, or to `findings` where it needs the whole wheel.
#pragma once

#include <mutex>

#include "base/paged.hpp"
#include "scan/rules.hpp"
#include "wheel/name.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::scan {

// What the rules for the whole wheel need to know of a library.
struct LibraryFacts {
  std::string member;
  Strings names;   // by which others may ask for it
  Strings needed;  // the libraries that it asks for
  bool is_module = false;
  std::uint64_t static_tls = 0;
  Strings removed_imports;  // functions of Python that the wheel's Python no longer has
  Strings removed_exports;  // those of them that it supplies itself
  // Only where the file says which imports the linker found in no library. Python's are left out.
  Strings unbound_imports, sorted_exports;
  bool loads_unseen_libraries = false;  // as a framework does, so they may have those
};

// What the rules for one binary know of its wheel.
struct WheelFacts {
  Strings removed_functions;
  unsigned cpu_level = 1;
  fs::path symbols;
};

struct BinaryRules {
  // Whether a file that starts with these bytes may be of this format.
  bool (*recognises)(ByteView start);
  // May give nothing for a program. Throws Error for a malformed binary.
  std::optional<LibraryFacts> (*run)(const PagedView& content, const WheelFacts& wheel,
                                     FindingCollector& collector);
};

extern const BinaryRules elf_rules;
extern const BinaryRules macho_rules;

// Null for a file of no format that has rules.
const BinaryRules* binary_rules_for(ByteView start);

class FileRules {
 public:
  // `options` must outlive this.
  FileRules(const wheel::WheelName& name, const ScanOptions& options);

  // Whether any rule reads a member that starts with these bytes.
  static bool reads(ByteView start);

  // `known_as` is the name by which the wheel's binaries ask for a library that is being bundled.
  // Safe from several threads.
  void examine(const std::string& member, const PagedView& content,
               const std::string& known_as = {});
  // Every member of the wheel that no glob of `ignore` matches, on all cores.
  void examine(const wheel::Wheel& wheel, const Strings& ignore);

  // What was found so far, sorted by member and not yet judged. `name` has the wheel's final tags.
  Findings findings(const wheel::WheelName& name) const;

 private:
  const ScanOptions& options_;
  WheelFacts wheel_;
  std::mutex mutex_;
  Findings findings_;
  std::map<std::string, LibraryFacts> libraries_;  // by member
};

// `libraries` are all those of one wheel, by member.
void check_static_tls(const std::map<std::string, LibraryFacts>& libraries, bool is_for_musl,
                      Findings& findings);

}  // namespace felloe::scan

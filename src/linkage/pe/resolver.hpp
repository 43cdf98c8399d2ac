// A model of the Windows loader: which file each import of a wheel means.
//
// A process holds one DLL of each name, whatever the letter case, and no file has a search path of
// its own. So one load serves the whole wheel. A name means, in this order: a file of the wheel, a
// DLL of a driver, of Windows or of Python, an excluded one, a file of another distribution, and
// the first file on the search path.
#pragma once

#include <deque>
#include <map>

#include "linkage/distribution.hpp"
#include "linkage/excludes.hpp"
#include "linkage/options.hpp"
#include "linkage/pe/binary.hpp"

namespace felloe::linkage {

class DllResolver {
 public:
  // Reads the wheel's PE files, and throws on one that is malformed.
  DllResolver(const wheel::Wheel& wheel, const Target& target, std::vector<fs::path> search_path,
              const OpenOptions& options);

  // The wheel's own files come first.
  const std::deque<std::unique_ptr<PeBinary>>& binaries() const { return binaries_; }
  // Of the members that were passed over.
  const Findings& findings() const { return findings_; }
  Strings unused_excludes() const { return excludes_.unused(); }

  void add_distribution(const Distribution& distribution);
  // The files in the first folder of the search path that has any of this name or glob.
  std::vector<fs::path> locate(const std::string& pattern);
  // Makes a file of this machine count as one of the wheel's. Null if it is no DLL or program of
  // the wheel's platform.
  PeBinary* include(const fs::path& file, const std::string& member);
  // Follows every import. Call it once, after the rest.
  Load resolve();

 private:
  struct ForeignFile {
    const Distribution* distribution = nullptr;
    std::string member;
  };

  // Each of these gives the index of an object, or no_object.
  std::size_t enter(std::unique_ptr<PeBinary> binary, Source source);
  std::size_t open(const fs::path& file);
  std::size_t find_own(const PeBinary& asker, const std::string& key) const;
  std::size_t find_foreign(const std::string& key);
  std::size_t find_outside(const PeBinary& asker, Link& link);
  std::size_t find_beyond_wheel(std::size_t asker, Link& link);

  void read_member(const std::string& name);
  void place_in_wheel(std::size_t object, const std::string& member);
  std::string expected_supplier(std::size_t asker, const std::string& key) const;
  Link follow(std::size_t asker, const std::string& name, LinkKind kind);
  const std::map<std::string, fs::path>& listing(const fs::path& folder);

  const wheel::Wheel& wheel_;
  std::string platform_;  // as pe::File spells it
  std::vector<fs::path> search_path_;
  std::function<fs::path(const fs::path&)> prepare_;
  decltype(SearchOptions::expected_supplier) expected_supplier_;
  Excludes excludes_;
  Findings findings_;
  std::deque<std::unique_ptr<PeBinary>> binaries_;  // one for each object of the load
  Load load_;
  std::multimap<std::string, std::size_t> own_;
  std::map<std::string, std::size_t> found_;  // outside the wheel
  std::multimap<std::string, ForeignFile> foreign_;
  std::map<fs::path, std::map<std::string, fs::path>> listings_;
};

}  // namespace felloe::linkage

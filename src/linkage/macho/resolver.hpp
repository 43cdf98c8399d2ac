// A model of dyld's search for libraries.
//
// A file asks for a library by a path, which mostly starts with @loader_path or @rpath. The search
// path is the file's own, and then that of each file that led to it. Paths are first followed
// inside the wheel as it is once installed, since that is all that its users have. What is not
// there is looked for by its file name in the wheel and in other distributions, and last on this
// machine, in dyld's order.
#pragma once

#include <map>
#include <memory>

#include "linkage/distribution.hpp"
#include "linkage/excludes.hpp"
#include "linkage/finding.hpp"
#include "linkage/macho/binary.hpp"
#include "linkage/options.hpp"

namespace felloe::linkage {

// The start of MachoBinary::installed for a file in site-packages.
constexpr std::string_view installed_site = "/lib/python/site-packages";
std::string installed_path(const wheel::Location& location);

class DylibResolver {
 public:
  // Reads the wheel's binaries. The arguments must outlast this object.
  DylibResolver(const wheel::Wheel& wheel, const Target& target, const OpenOptions& options);

  // The wheel's own, by member.
  const std::vector<const MachoBinary*>& own() const { return own_; }
  void add_distribution(const Distribution& distribution);
  // The files that a name or glob means on the library path.
  std::vector<fs::path> locate(const std::string& pattern) const;
  // Makes a file of this machine part of the graph. False where it is no binary.
  bool include(const fs::path& file, const std::string& member);

  // Call it once. Every file is in the one load, as it is found from the first file to need it.
  Load resolve();
  const Findings& findings() const { return findings_; }
  Strings unused_excludes() const { return excludes_.unused(); }

 private:
  struct OtherFile {
    const Distribution* distribution;
    std::string member;
  };
  // A place that a path leads to: in an installed wheel, or on this machine.
  struct Candidate {
    fs::path path;
    Via via = Via::path;
    bool is_installed = false;
  };

  void read_member(const std::string& member);
  std::size_t enter(std::unique_ptr<MachoBinary> binary, Source source, const fs::path& found_at);
  void follow_all(std::size_t start);
  Link follow(std::size_t asker, const macho::Library& library);
  std::optional<Candidate> expand(std::size_t holder, const std::string& path) const;
  std::vector<Candidate> candidates(std::size_t asker, const std::string& name) const;
  bool find_installed(const std::vector<Candidate>& places, Link& link);
  bool find_by_name(Link& link);
  bool find_on_machine(const std::vector<Candidate>& places, Link& link);
  std::size_t open_other(const OtherFile& other);
  std::size_t open_file(const fs::path& path, Link& link);
  std::unique_ptr<MachoBinary> read_file(const fs::path& file) const;

  const wheel::Wheel& wheel_;
  const OpenOptions& options_;
  std::vector<Arch> architectures_;
  Excludes excludes_;
  std::vector<std::unique_ptr<MachoBinary>> binaries_;  // one for each object of the load
  std::vector<const MachoBinary*> own_;
  std::map<std::string, std::size_t> by_installed_path_;
  std::map<fs::path, std::size_t> by_real_path_;
  std::map<std::string, OtherFile> others_;  // by installed path
  std::vector<bool> is_followed_;
  Load load_;
  Findings findings_;
};

}  // namespace felloe::linkage

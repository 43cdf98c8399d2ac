// A model of ld.so, glibc's and musl's.
//
// It loads one file at a time into an empty process: breadth first, in DT_NEEDED order, taking a
// library that is already loaded before it searches. No answer carries over from one load to the
// next, because one name can mean two files.
//
// Two machines are involved. What the installed wheel reaches through $ORIGIN comes first, since
// that is all that its users will have. Only then is the build machine searched, as ld.so would.
#pragma once

#include "audit/installation.hpp"
#include "audit/machine.hpp"

namespace felloe::audit {

// Who is to supply a library.
enum class Source {
  wheel,         // a member, or an included file
  outside,       // a file of this machine, which has to be bundled
  distribution,  // another wheel
  site,          // a file that stays where it is
  system,        // the policy promises it
  driver,
  excluded,
  python,  // libpython, which must not be linked
  missing,
};

// How a library was found.
enum class Via {
  none,
  loaded,     // it was in the process already
  path,       // DT_NEEDED holds a path
  own_path,   // the RPATH or RUNPATH of the file that needs it
  inherited,  // the RPATH of a file further up
  library_path,
  system_path,
  name,  // by looking through the wheels, which ld.so does not do
};

std::string_view source_name(Source source);
std::string_view via_name(Via via);

constexpr std::size_t no_object = -1;

struct Link {
  std::string name;
  Source source = Source::missing;
  Via via = Via::none;
  std::size_t object = no_object;
  std::string remark;  // why it is missing, or what is doubtful about the one that was found
};

struct Object {
  const Binary* binary = nullptr;
  Source source = Source::wheel;
  fs::path found_at;               // on this machine, before links are followed
  std::size_t parent = no_object;  // the object that first needed it
  std::vector<Link> links;

  bool shipped() const { return source == Source::wheel || source == Source::outside; }
};

// A file and all that comes with it, in the order of loading.
struct Load {
  std::vector<Object> objects;

  // From the first file down to `object`: "demo/core.so", "libfoo.so.1 (/opt/foo/lib)".
  Strings chain(std::size_t object) const;
  std::string describe(std::size_t object) const { return join(chain(object), " → "); }
};

struct SearchOptions {
  std::vector<fs::path> library_path;
  std::optional<std::vector<fs::path>> system_path;  // in place of the machine's
  fs::path sysroot = "/";
  std::optional<std::vector<fs::path>> origins;  // if given, bundle only from under these
  std::vector<fs::path> site_folders;
  Strings exclude;
  bool find_system_libraries = false;  // also load what the policy promises, and drivers
};

class Loader {
 public:
  // `policy` says which libraries the system supplies.
  Loader(const Installation& installation, const Policy& policy, SearchOptions options);

  Load load(const Binary& root, const fs::path& found_at = {});
  // Loads that between them reach every one of `binaries`, starting from those that none needs.
  std::vector<Load> load_all(const std::vector<const Binary*>& binaries);

  // The libraries whose names match a glob, in the first folder of this machine that has any and
  // that dlopen() would search from one of `callers`.
  std::vector<fs::path> locate(const std::string& pattern,
                               const std::vector<const Binary*>& callers);

  Machine& machine() { return machine_; }
  Strings unused_excludes() const;

 private:
  struct Found {
    const Binary* binary = nullptr;
    Via via = Via::none;
    fs::path path;
    std::string remark;
  };

  std::vector<std::size_t> path_owners(const Load& load, std::size_t asker) const;
  Found find_installed(const Load& load, std::size_t asker, const std::string& name) const;
  std::vector<std::pair<fs::path, Via>> candidates(const Load& load, std::size_t asker,
                                                   const std::string& name);
  std::vector<std::pair<fs::path, Via>> last_candidates(const std::string& name);
  Found try_paths(const std::vector<std::pair<fs::path, Via>>& paths);
  Found find_outside(const Load& load, std::size_t asker, const std::string& name);
  Found find_anywhere(const Load& load, std::size_t asker, const std::string& name);
  std::string near_miss(const Load& load, std::size_t asker, const std::string& name);
  std::pair<Source, Found> resolve(const Load& load, std::size_t asker, const std::string& name);
  std::optional<Source> source_by_name(const std::string& name);
  Source source_of(const Found& found, Source asker);
  bool excludes(const std::string& text);

  const Installation& installation_;
  Policy policy_;
  SearchOptions options_;
  Machine machine_;
  std::set<std::string> used_excludes_;
};

}  // namespace felloe::audit

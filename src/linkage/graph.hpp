// The link graph: which file each library name in a wheel means, and who is to supply it.
//
// A format's model of its loader makes the graph, and audit and repair only read it. It is a list
// of loads, since one name can mean two files: on Linux it depends on which file is loaded first.
// A Windows process holds one DLL of each name, so there a single load has every file.
#pragma once

#include <functional>

#include "linkage/binary.hpp"

namespace felloe::linkage {

// Who is to supply a library.
enum class Source {
  wheel,         // a member, or an included file
  outside,       // a file of this machine, which has to be bundled
  distribution,  // another wheel
  site,          // a file that stays where it is
  system,        // the platform tag promises it
  driver,
  excluded,
  python,  // libpython, which must not be linked
  missing,
};
constexpr auto names_of(Source) {
  return enum_names("wheel", "outside", "distribution", "site", "system", "driver", "excluded",
                    "python", "missing");
}

// How a library was found.
enum class Via {
  none,
  loaded,     // it was in the process already
  path,       // the file asks for it by a path
  own_path,   // the search path of the file that needs it
  inherited,  // the search path of a file further up
  library_path,
  system_path,
  name,  // by looking through the wheels for its name, which no loader does
};

enum class LinkKind {
  at_load,
  on_first_use,  // so the file loads without it
  forwarded,     // the file exports symbols that the library really has
};

constexpr std::size_t no_object = -1;

struct Link {
  std::string name;  // as it is asked for
  Source source = Source::missing;
  Via via = Via::none;
  std::size_t object = no_object;
  // Why it is missing, or what is doubtful about the one that was found. For a library of a
  // distribution that is not at hand, the name of that distribution.
  std::string remark;
  LinkKind kind = LinkKind::at_load;
  // False where the link says nothing about the wheel, so that a repair leaves it out of its notes.
  bool concerns_wheel = true;
  // Set for the link to a companion, which the file does not have yet. See companion.hpp.
  std::optional<Strings> replaced_versions;
};

// A binary as one load has it.
struct Object {
  const Binary* binary = nullptr;
  Source source = Source::wheel;
  fs::path found_at;               // on this machine, before symbolic links are followed
  std::size_t parent = no_object;  // the object that first needed it
  std::vector<Link> links;

  // Whether it is in the wheel, or will be after a repair.
  bool shipped() const { return source == Source::wheel || source == Source::outside; }
  // Whether a companion supplies what the file asks of the system under this symbol version.
  bool has_replacement_for(const std::string& version) const;
};

// Files that are in one process together, in the order of loading.
struct Load {
  std::vector<Object> objects;

  // Null where the link leads to no file.
  const Object* target(const Link& link) const;
  // From a file of the wheel down to `object`: "demo/core.so", "libfoo.so.1 (/opt/foo/lib)".
  Strings chain(const Object& object) const;
  std::string describe(const Object& object) const { return join(chain(object), " → "); }
};

struct Graph {
  std::vector<Load> loads;  // none where the wheel has no binary

  // Calls `visit` once for each shipped file, with the first load that has it.
  void for_each_shipped(const std::function<void(const Load&, const Object&)>& visit) const;
  std::vector<const Binary*> shipped() const;
};

}  // namespace felloe::linkage

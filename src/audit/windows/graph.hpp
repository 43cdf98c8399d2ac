// Which file each import of a Windows wheel means. A process holds one DLL of each name, and no
// file has a search path of its own, so one graph serves the whole wheel.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <set>

#include "audit/finding.hpp"
#include "audit/gpu.hpp"
#include "audit/loader.hpp"
#include "binary/pe/tables.hpp"

namespace felloe::audit::windows {

struct Image;

struct Edge {
  enum class How { import, delay, forward };

  std::string name;  // as it is asked for
  How how = How::import;
  const pe::Import* import = nullptr;  // null for a forwarded export
  Source source = Source::missing;
  const Image* target = nullptr;
  std::string remark;  // why it is missing, where more can be said
};

struct Image {
  explicit Image(ByteView bytes) : pe(bytes), exports(pe::exports(pe)) {}

  // How a message names it.
  std::string name() const { return file.empty() ? member : file.string(); }
  std::string file_name() const;
  // The same for two files that an installer puts into one folder.
  std::string folder() const;
  bool is_module() const;
  bool shipped() const { return source == Source::wheel || source == Source::outside; }

  pe::File pe;
  pe::Exports exports;
  Source source = Source::wheel;  // or outside, or distribution
  std::string member;             // in the wheel, or in the other distribution
  std::string installed;          // below site-packages, where it gets there
  fs::path file;                  // on this machine
  fs::path prepared;              // what is taken in its place
  std::string distribution;
  bool included = false;          // asked for, and not only needed
  bool preloaded = false;         // by its own name, and not as part of a folder
  const Image* parent = nullptr;  // the first that needed it
  std::vector<Edge> edges;
  std::optional<MappedFile> mapping;
};

struct GraphOptions {
  std::string platform;  // by default the wheel's
  std::vector<fs::path> search_path;
  Strings exclude;
  Strings ignore;
  Strings from_wheels;  // as Distribution takes them
  std::vector<fs::path> site_packages;
  std::function<fs::path(const fs::path&)> prepare;  // as RepairOptions::prepare_library
};

class Graph {
 public:
  // Reads the wheel's PE files, and throws on one that is malformed.
  Graph(const wheel::Wheel& wheel, GraphOptions options);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // The files in the first folder of the search path that has any of this name or glob.
  std::vector<fs::path> locate(const std::string& pattern);
  // Makes a file of this machine count as one of the wheel's. Null if it is no DLL or program of
  // the wheel's platform.
  Image* include(const fs::path& file, const std::string& member);
  // Follows every import. Call it once, after include().
  void resolve();

  const wheel::Wheel& wheel() const { return wheel_; }
  const std::string& platform() const { return platform_; }
  const std::deque<Image>& images() const { return images_; }  // the wheel's own come first
  const Findings& findings() const { return findings_; }       // of files that were passed over
  const std::map<std::string, std::string>& distributions() const { return versions_; }
  Strings unused_excludes() const;

  // The files from which a load can start: modules, programs, and DLLs that none of those needs.
  std::vector<const Image*> roots() const;

 private:
  struct Foreign {
    std::string distribution, member, installed;
    const wheel::Wheel* wheel = nullptr;
    fs::path file;
  };

  void read_member(const wheel::Member& member);
  void read_distribution(const std::string& source);
  void follow(Image& asker, Edge& edge);
  const Image* own_named(const Image& asker, const std::string& key) const;
  const Image* foreign_named(const std::string& key);
  const Image* outside_named(const Image& asker, Edge& edge);
  Image& open(const fs::path& file);
  const std::map<std::string, fs::path>& listing(const fs::path& folder);

  const wheel::Wheel& wheel_;
  GraphOptions options_;
  std::string platform_;
  std::deque<Image> images_;
  Findings findings_;
  std::multimap<std::string, const Image*> own_;
  std::map<std::string, const Image*> found_;  // outside the wheel
  std::multimap<std::string, Foreign> foreign_;
  std::list<wheel::Wheel> other_wheels_;
  std::map<std::string, std::string> versions_;
  std::map<fs::path, std::map<std::string, fs::path>> listings_;
  std::set<std::string> used_excludes_;
};

// `start` and all that it needs, each once.
std::vector<const Image*> closure(const Image& start);
// From a file of the wheel down to `image`.
Strings chain(const Image& image);
// What precedes the last slash; empty if there is none.
std::string folder_of(std::string_view path);
// The release of Visual C++ that a runtime DLL belongs to.
pe::Version runtime_version(const pe::File& file);

}  // namespace felloe::audit::windows

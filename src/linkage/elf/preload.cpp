#include "linkage/elf/preload.hpp"

#include <set>

#include "base/embedded.hpp"
#include "linkage/elf/binary.hpp"
#include "linkage/python_code.hpp"

namespace felloe::linkage {
namespace {

constexpr std::string_view begin_mark = "# felloe: begin preloading";
constexpr std::string_view end_mark = "# felloe: end preloading\n";
constexpr std::string_view list_start = "    libraries = [\n", list_end = "    ]\n";

// Lists paths below site-packages, each after those that it needs.
void list_libraries(const Load& load, std::size_t index, const fs::path& site_packages,
                    std::set<std::size_t>& seen, Strings& libraries) {
  if (index == no_object || !seen.insert(index).second) return;
  const Object& object = load.objects[index];
  for (const Link& link : object.links) {
    list_libraries(load, link.object, site_packages, seen, libraries);
  }
  if (object.source == Source::distribution) {
    libraries.push_back(elf_of(object).installed.lexically_relative(site_packages));
  }
}

// False if the member is in no package that has an __init__.py.
bool write_preloading(wheel::Wheel& wheel, const std::string& member, const Strings& libraries) {
  std::string init;
  for (std::size_t slash = member.find('/'); !wheel.find(init);
       slash = member.find('/', slash + 1)) {
    if (slash == std::string::npos) return false;
    init = member.substr(0, slash) + "/__init__.py";
  }
  std::string code(wheel.content(init).text());
  if (!contains(code, begin_mark) || !contains(code, end_mark)) {
    const std::size_t at = insertion_point(code);
    const bool open_line = at > 3 && code[at - 1] != '\n';
    code.insert(at, (open_line ? "\n" : "") + std::string(embedded_file("repair/preload.txt")));
  }
  for (const std::string& library : libraries) {
    const std::string line = "        " + python_string(library) + ",\n";
    const std::size_t end = code.find(list_end, code.find(list_start, code.find(begin_mark)));
    if (end != std::string::npos && !contains(code, line)) code.insert(end, line);
  }
  wheel.replace(init, ByteView(code));
  return true;
}

}  // namespace

void add_preloading(wheel::Wheel& wheel, const Graph& graph, const fs::path& site_packages,
                    Strings& warnings) {
  for (const Load& load : graph.loads) {
    Strings libraries;
    std::set<std::size_t> seen;
    list_libraries(load, 0, site_packages, seen, libraries);
    const std::string& member = load.objects[0].binary->member;
    if (!libraries.empty() && !write_preloading(wheel, member, libraries)) {
      warnings.push_back(member + " is in no package that could preload for it");
    }
  }
}

}  // namespace felloe::linkage

#include "linkage/pe/hooks.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "linkage/format.hpp"
#include "linkage/pe/packages.hpp"
#include "linkage/python_code.hpp"

namespace felloe::linkage {
namespace {

constexpr std::string_view begin_mark = "# felloe: begin finding DLLs";
constexpr std::string_view custom_mark = "# delvewheel: patch";

std::string empty_hook(const wheel::Wheel& wheel, const std::string& member) {
  const Strings up(std::ranges::count(wheel.location(member).path, '/'), "..");
  return replace_all(embedded_file("repair/dlls.txt"), "@UP@", up.empty() ? "." : join(up, "/"));
}

void add_to_list(std::string& code, const std::string& list, const std::set<std::string>& items) {
  const std::size_t head = code.find(list + " = [", code.find(begin_mark));
  const std::size_t close = code.find("    ]", head);
  if (close == code.npos) fail("the code that an earlier repair wrote has been changed");
  const std::size_t end = code.rfind('\n', close) + 1;
  const std::string indent(close - end + 8, ' ');
  std::string lines;
  for (const std::string& item : items) {
    const std::string text = python_string(item.empty() ? "." : item) + ",";
    if (!contains(std::string_view(code).substr(head, end - head), text)) {
      lines += indent + text + "\n";
    }
  }
  code.insert(end, lines);
}

void fill(wheel::Wheel& wheel, const std::string& member, std::string code, const Hook& hook) {
  within(member, [&] {
    add_to_list(code, "folders", hook.folders);
    add_to_list(code, "preloaded", hook.preloaded);
  });
  if (code != wheel.content(member).text()) wheel.replace(member, ByteView(code));
}

}  // namespace

void write_hooks(wheel::Wheel& wheel, const std::map<std::string, Hook>& hooks) {
  for (const auto& [member, hook] : hooks) {
    std::string code(wheel.content(member).text());
    if (!contains(code, begin_mark)) {
      const std::size_t at = insertion_point(code);
      const bool open_line =
          at != 0 && code[at - 1] != '\n' && code.substr(0, at) != "\xEF\xBB\xBF";
      code.insert(at, (open_line ? "\n" : "") + empty_hook(wheel, member));
    }
    fill(wheel, member, std::move(code), hook);
  }
}

void write_custom_hooks(wheel::Wheel& wheel, const std::map<std::string, Hook>& hooks) {
  Hook all;
  for (const auto& [member, hook] : hooks) {
    all.folders.insert(hook.folders.begin(), hook.folders.end());
    all.preloaded.insert(hook.preloaded.begin(), hook.preloaded.end());
  }
  bool placed = hooks.empty();
  for (const wheel::Member& member : wheel.members()) {
    if (hooks.empty() || !member.name.ends_with(".py")) continue;
    Strings lines = split(wheel.content(member.name).text(), "\n");
    for (std::string& line : lines) {
      if (trim(line) != custom_mark) continue;
      const std::string indent = line.substr(0, line.find('#'));
      Strings block = split_lines(empty_hook(wheel, member.name));
      for (std::string& added : block) added.insert(0, added.empty() ? "" : indent);
      line = join(block, "\n");
      break;
    }
    std::string code = join(lines, "\n");
    if (!contains(code, begin_mark)) continue;
    fill(wheel, member.name, std::move(code), all);
    placed = true;
  }
  if (!placed) {
    throw Error(fmt::format("no Python file has the line \"{}\"", custom_mark),
                "put it where the DLLs are to be found, or leave out --custom-patch");
  }
}

std::string add_module_loader(wheel::Wheel& wheel, const std::string& member) {
  const std::string renamed = member.substr(0, member.rfind('.')).append(loaded_module_suffix);
  std::string loader = loader_file_of(member);
  wheel.rename(member, renamed);
  wheel.add(loader, ByteView(replace_all(embedded_file("repair/module_loader.txt"), "@MODULE@",
                                         python_string(base_name(renamed)))));
  return loader;
}

}  // namespace felloe::linkage

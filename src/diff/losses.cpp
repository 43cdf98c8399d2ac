#include "diff/losses.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "audit/gpu.hpp"
#include "binary/gpu/coverage.hpp"
#include "linkage/finding.hpp"
#include "linkage/python_modules.hpp"
#include "linkage/wheel_linkage.hpp"
#include "scan/rules.hpp"
#include "wheel/entry_points.hpp"
#include "wheel/stable_name.hpp"
#include "zip/format.hpp"

namespace felloe::diff {
namespace {

using linkage::Binary;

// Smaller changes of size come with any new compiler.
constexpr std::uint64_t least_jump = 100'000;
constexpr double most_growth = 1.5;
constexpr double most_shrinking = 0.5;

// One wheel, with its members under keys that are the same from release to release.
class Release {
 public:
  explicit Release(const wheel::Wheel& opened)
      : wheel(opened),
        format(linkage::format_of_wheel(opened.name())),
        linkage_(format.open(opened, {})) {
    for (const Binary* binary : linkage_->binaries()) {
      binaries.emplace(key_of(binary->member), binary);
      const std::string name = linkage::import_name(wheel, binary->member);
      if (!name.empty() && linkage::defines_module(binary->symbol_names(), name))
        extensions.emplace(binary->member, name);
    }
    for (const wheel::Member& member : wheel.members()) {
      sizes[key_of(member.name)] += member.size;
      unpacked_size += member.size;
      if (const std::string name = module_of(member.name); !name.empty()) modules.insert(name);
    }
  }

  std::string key_of(const std::string& member) const {
    const wheel::Location location = wheel.location(member);
    return wheel::stable_name(location.in_site_packages() ? location.path : member);
  }

  std::string module_of(const std::string& member) const {
    if (extensions.contains(member)) return extensions.at(member);
    return member.ends_with(".py") ? linkage::import_name(wheel, member) : "";
  }

  // Users reach neither the metadata nor bundled libraries by name, and Python makes its caches.
  bool is_incidental(const std::string& member) const {
    const std::string_view file = linkage::base_name(member);
    return member.starts_with(wheel.dist_info() + "/") || format.original_name(file) != file ||
           glob_match_any({"*.libs/*", "*__pycache__/*"}, member);
  }

  const wheel::Wheel& wheel;
  const linkage::Format& format;
  std::map<std::string, std::uint64_t> sizes;     // by key
  std::map<std::string, const Binary*> binaries;  // by key
  std::map<std::string, std::string> extensions;  // the dotted name, by member
  std::set<std::string> modules;                  // of both kinds
  std::uint64_t unpacked_size = 0;

 private:
  std::unique_ptr<linkage::WheelLinkage> linkage_;
};

// Which of the standard library's templates and the linker's symbols a library exports depends on
// the toolchain.
bool is_from_toolchain(std::string_view symbol) {
  static const Strings patterns =
      split_words("_[!Z]* _ZS* _ZNS* _ZNKS* _ZT?S* _ZT?NS* _Z*__gnu_cxx* _Z*__cxxabiv1*");
  return glob_match_any(patterns, symbol);
}

bool still_runs_on(const gpu::Code& code, const gpu::Target& target) {
  if (std::ranges::count(code.targets, target.name, &gpu::Target::name) != 0) return true;
  return target.kind != gpu::Kind::spirv && gpu::find_target(code, target.name).covered();
}

class Comparison {
 public:
  Comparison(const wheel::Wheel& before, const wheel::Wheel& after)
      : before_(before), after_(after) {}

  scan::Findings run() {
    compare_members();
    compare_gpu_targets();
    compare_exports();
    compare_entry_points();
    for (const std::string& loss : lost_tags(before_.wheel.name(), after_.wheel.name()))
      add("FE9104", "", loss, loss.substr(0, loss.find(',')));
    compare_sizes();
    return std::move(findings_);
  }

 private:
  // `loss` continues a sentence that starts with the earlier version.
  void add(std::string_view rule, const std::string& member, const std::string& loss,
           const std::string& subject = {}) {
    scan::FindingCollector(findings_, member)
        .add(rule, zip::printable(before_.wheel.name().version + " " + loss), subject);
  }

  void compare_members() {
    std::set<std::string> extensions_now;
    for (const auto& [member, name] : after_.extensions) extensions_now.insert(name);
    for (const wheel::Member& member : before_.wheel.members()) {
      const std::string name = before_.module_of(member.name);
      if (before_.extensions.contains(member.name)) {
        if (extensions_now.contains(name)) continue;
        add("FE9101", member.name,
            fmt::format("had the extension module {}, which is {}", name,
                        after_.modules.contains(name) ? "only Python code now" : "gone"));
      } else if (!name.empty()) {
        if (!after_.modules.contains(name))
          add("FE9101", member.name, fmt::format("had the module {}, which is gone", name));
      } else if (!before_.is_incidental(member.name) &&
                 !after_.sizes.contains(before_.key_of(member.name))) {
        add("FE9102", member.name, "had this file, which is gone");
      }
    }
  }

  // Code may move between files, so that of a file which is gone is looked for in all the others.
  void compare_gpu_targets() {
    std::map<std::string, gpu::Code> codes_now;
    gpu::Code all_now;
    for (const auto& [key, binary] : after_.binaries) {
      const gpu::Code code = audit::gpu_code_of(*binary);
      if (!code.empty()) codes_now.emplace(key, code);
      if (audit::is_own(after_.format, *binary)) all_now.add(code);
    }
    for (const auto& [key, binary] : before_.binaries) {
      if (!audit::is_own(before_.format, *binary) && !codes_now.contains(key)) continue;
      const gpu::Code& now = codes_now.contains(key) ? codes_now.at(key) : all_now;
      const gpu::Code earlier = audit::gpu_code_of(*binary);
      Strings lost;
      for (const gpu::Target& target : earlier.targets) {
        if (!still_runs_on(now, target)) lost.push_back(target.name);
      }
      if (lost.empty()) continue;
      add("FE9103", binary->member, fmt::format("had code for {}, which is gone", join(lost, ", ")),
          join(lost, " "));
    }
  }

  // Python finds only the entry point of an extension module, so its other exports do not count.
  void compare_exports() {
    std::set<std::string_view> exports_now;
    for (const auto& [key, binary] : after_.binaries) {
      const auto exports = binary->symbol_names().exports;
      exports_now.insert(exports.begin(), exports.end());
    }
    for (const auto& [key, binary] : before_.binaries) {
      if (!after_.binaries.contains(key) || before_.extensions.contains(binary->member) ||
          before_.is_incidental(binary->member) ||
          before_.format.read_link_info(binary->bytes).is_program) {
        continue;
      }
      const linkage::SymbolNames symbols = binary->symbol_names();
      Strings lost;
      for (const std::string_view symbol : symbols.exports) {
        if (!exports_now.contains(symbol) && !is_from_toolchain(symbol)) lost.emplace_back(symbol);
      }
      if (lost.empty()) continue;
      std::ranges::sort(lost);
      add("FE9106", binary->member,
          fmt::format("exported {}, and this does not", linkage::some_of(lost)), join(lost, " "));
    }
  }

  void compare_entry_points() {
    const auto now = wheel::entry_points(after_.wheel);
    for (const wheel::EntryPoint& earlier : wheel::entry_points(before_.wheel)) {
      const bool is_kept = std::ranges::any_of(now, [&](const wheel::EntryPoint& entry) {
        return entry.group == earlier.group && entry.name == earlier.name;
      });
      if (is_kept) continue;
      const std::string title = fmt::format("{} in {}", earlier.name, earlier.group);
      add("FE9105", wheel::entry_points_member(before_.wheel),
          fmt::format("had the entry point {}, which is gone", title), title);
    }
  }

  std::string most_changed_member() const {
    std::map<std::string, std::int64_t> growth;
    for (const auto& [key, size] : after_.sizes) growth[key] += static_cast<std::int64_t>(size);
    for (const auto& [key, size] : before_.sizes) growth[key] -= static_cast<std::int64_t>(size);
    const auto amount = [](const auto& entry) { return std::abs(entry.second); };
    return std::ranges::max_element(growth, {}, amount)->first;
  }

  bool check_size(std::string_view verb, std::uint64_t earlier, std::uint64_t now) {
    const double ratio = static_cast<double>(now) / static_cast<double>(earlier);
    const bool jumps = std::max(earlier, now) - std::min(earlier, now) >= least_jump &&
                       (ratio > most_growth || ratio < most_shrinking);
    if (!jumps) return false;
    add("FE9107", "",
        fmt::format("{} {}, and this {} {}; {} changed most", verb, format_size(earlier),
                    now > earlier ? "grew to" : "shrank to", format_size(now),
                    most_changed_member()));
    return true;
  }

  void compare_sizes() {
    if (!check_size("unpacked to", before_.unpacked_size, after_.unpacked_size))
      check_size("had", fs::file_size(before_.wheel.path()), fs::file_size(after_.wheel.path()));
  }

  Release before_;
  Release after_;
  scan::Findings findings_;
};

}  // namespace

scan::Findings find_losses(const wheel::Wheel& before, const wheel::Wheel& after) {
  return Comparison(before, after).run();
}

}  // namespace felloe::diff

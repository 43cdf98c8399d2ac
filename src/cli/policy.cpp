#include "linkage/elf/policy.hpp"

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"

namespace felloe::cli {
namespace {

std::string render(const linkage::Policy& policy) {
  std::string text = fmt::format("{}\n  libraries: {}\n", join(policy.tags(), " = "),
                                 join(policy.libraries(), " "));
  if (!policy.versions().empty()) text += "  versions: " + join(policy.versions(), " ") + "\n";
  for (const auto& [library, symbols] : policy.forbidden_symbols()) {
    text += fmt::format("  not from {}: {}\n", library, join(symbols, " "));
  }
  return text;
}

std::vector<linkage::Policy> all_policies() {
  std::vector<linkage::Policy> all;
  for (const Arch arch : all_values<Arch>()) {
    for (const Libc libc : {Libc::glibc, Libc::musl}) {
      const auto& policies = linkage::policies_for(linkage::linux_target(arch, libc));
      all.insert(all.end(), policies.begin(), policies.end());
    }
  }
  return all;
}

class Policy : public Subcommand {
 public:
  About about() const override {
    return {.name = "policy",
            .summary = "List the platform tags, or what one promises",
            .task = Task::inspect,
            .example = "felloe policy manylinux_2_28_x86_64"};
  }

  std::vector<Option> options() override {
    return {{"TAG", &tags_, "", "Such as manylinux_2_28_x86_64"},
            {"--json", &json_, "", "Print JSON"}};
  }

  ExitCode run() override {
    std::vector<linkage::Policy> policies;
    for (const std::string& tag : tags_) policies.push_back(linkage::policy_for(tag));
    if (tags_.empty()) policies = all_policies();
    Json json{{"version", 1}, {"policies", Json::object()}};
    for (const linkage::Policy& policy : policies) {
      if (!json_) print(tags_.empty() ? join(policy.tags(), " = ") + "\n" : render(policy));
      json["policies"][policy.tag()] = {{"tags", policy.tags()},
                                        {"loader", linkage::loader_path(policy.target())},
                                        {"libraries", policy.libraries()},
                                        {"versions", policy.versions()},
                                        {"forbidden_symbols", policy.forbidden_symbols()}};
    }
    if (json_) print(pretty_json(json));
    return ExitCode::success;
  }

 private:
  Strings tags_;
  bool json_ = false;
};

const Registered<Policy> registered;

}  // namespace
}  // namespace felloe::cli

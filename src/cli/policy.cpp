#include "audit/policy.hpp"

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"

namespace felloe::cli {
namespace {

std::string render(const audit::Policy& policy) {
  std::string text = fmt::format("{}\n  libraries: {}\n", join(policy.tags(), " = "),
                                 join(policy.libraries(), " "));
  if (!policy.versions().empty()) text += "  versions: " + join(policy.versions(), " ") + "\n";
  for (const auto& [library, symbols] : policy.forbidden_symbols()) {
    text += fmt::format("  not from {}: {}\n", library, join(symbols, " "));
  }
  return text;
}

class Policy : public Subcommand {
 public:
  About about() const override {
    return {"policy", "List the platform tags, or what one promises"};
  }

  std::vector<Option> options() override {
    return {{"TAG", &tags_, "", "Such as manylinux_2_28_x86_64"},
            {"--json", &json_, "", "Print JSON"}};
  }

  ExitCode run() override {
    std::vector<audit::Policy> policies;
    for (const std::string& tag : tags_) policies.push_back(audit::policy_for(tag));
    for (const std::string& architecture :
         tags_.empty() ? audit::known_architectures() : Strings()) {
      for (const audit::Libc libc : {audit::Libc::glibc, audit::Libc::musl}) {
        for (const auto& policy : audit::policies_for({architecture, libc}))
          policies.push_back(policy);
      }
    }
    Json json{{"version", 1}, {"policies", Json::object()}};
    for (const audit::Policy& policy : policies) {
      if (!json_) print(tags_.empty() ? join(policy.tags(), " = ") + "\n" : render(policy));
      json["policies"][policy.tag()] = {{"tags", policy.tags()},
                                        {"loader", policy.target().loader()},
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

#include "recipe/build_json.hpp"

#include "base/json.hpp"
#include "recipe/keys.hpp"

namespace felloe::recipe {
namespace {

template <typename T>
const T& default_of(std::size_t index, const T* /*field*/) {
  static Build defaults;
  static const std::vector<Key> keys = keys_of(defaults);
  return *std::get<T*>(keys[index].field);
}

Json changed_settings(const Build& build, std::optional<unsigned> affected) {
  const std::vector<Key> keys = keys_of(const_cast<Build&>(build));  // they are only read
  Json settings = Json::object();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (affected && (keys[i].affected & *affected) == 0) continue;
    std::visit(
        [&](auto* field) {
          if (*field != default_of(i, field)) settings[std::string(keys[i].name)] = *field;
        },
        keys[i].field);
  }
  return settings;
}

}  // namespace

Json settings_json(const Build& build) {
  return changed_settings(build, std::nullopt);
}

std::string encode(const Build& build) {
  return compact_json({{"id", build.id},
                       {"variant", build.variant},
                       {"folder", build.folder},
                       {"python", build.python},
                       {"platform", build.platform},
                       {"accelerator", build.accelerator},
                       {"axes", build.axes},
                       {"version_matches", build.version_matches},
                       {"settings", settings_json(build)}});
}

Build decode(std::string_view text) {
  const Json json = parse_json(text, "a job's build");
  Build build{json.at("id").text(),
              json.at("variant").text(),
              json.at("folder").text(),
              json.at("python").text(),
              json.at("platform").text(),
              json.at("accelerator").text(),
              json.at("axes").get<Variables>(),
              json.at("version_matches").get<Variables>()};
  const Json& settings = json.at("settings");
  for (const Key& key : keys_of(build)) {
    const auto value = settings.find(std::string(key.name));
    if (value != nullptr) std::visit([&](auto* field) { from_json(*value, *field); }, key.field);
  }
  return build;
}

Build restricted(Build build, unsigned affected) {
  const std::vector<Key> keys = keys_of(build);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].affected == affects::nothing || (keys[i].affected & affected) != 0) continue;
    std::visit([&](auto* field) { *field = default_of(i, field); }, keys[i].field);
  }
  return build;
}

Variables settings_affecting(const Build& build, unsigned affected) {
  Variables texts;
  const Json settings = changed_settings(build, affected);
  for (const auto& item : settings.items()) texts[item.first] = compact_json(item.second);
  return texts;
}

}  // namespace felloe::recipe

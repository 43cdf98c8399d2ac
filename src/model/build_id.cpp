#include "model/build_id.hpp"

#include "base/error.hpp"

namespace felloe {

std::optional<Accelerator> Accelerator::from_name(std::string_view name) {
  if (name == "cpu") return Accelerator{};
  for (const AcceleratorKind gpu : {AcceleratorKind::cuda, AcceleratorKind::rocm}) {
    if (!name.starts_with(name_of(gpu))) continue;
    const Strings numbers = split(name.substr(name_of(gpu).size()), ".");
    if (numbers.size() != 2 && numbers.size() != 3) return std::nullopt;
    const auto series = Series::parse(numbers[0] + "." + numbers[1]);
    if (!series) return std::nullopt;
    if (numbers.size() == 2) return Accelerator{gpu, *series};
    if (const auto third = parse_number(numbers[2]))
      return Accelerator{gpu, *series, static_cast<unsigned>(*third)};
  }
  return std::nullopt;
}

std::string Accelerator::name() const {
  if (!is_gpu()) return "cpu";
  return name_of(kind) + version.text() + (patch ? fmt::format(".{}", *patch) : "");
}

Json to_json(const Accelerator& accelerator) {
  return accelerator.name();
}

void from_json(const Json& json, Accelerator& accelerator) {
  const auto parsed = Accelerator::from_name(json.text());
  if (!parsed) fail("\"{}\" is not an accelerator", json.text());
  accelerator = *parsed;
}

std::string Variant::name() const {
  Strings parts{platform_label};
  extend(parts, labels);
  return join(parts, "-");
}

std::string Accelerator::tag() const {
  if (kind == AcceleratorKind::cuda) return "cu" + version.text("");
  return is_gpu() ? name_of(kind) + version.text() : name();
}

std::string Variant::default_channel() const {
  Strings parts{accelerator.name()};
  if (accelerator.kind == AcceleratorKind::cuda)
    parts[0] = replace_all(replace_all(parts[0], "cuda", "cu"), ".", "");
  for (const std::string& label : labels) {
    if (label != accelerator.name()) parts.push_back(label);
  }
  return join(parts, "-");
}

std::string BuildId::text() const {
  return python.label() + "-" + variant.name();
}

Variables BuildId::axes() const {
  Variables values = variant.axes;
  values["python"] = python.name();
  values["platform"] = variant.target.tag();
  return values;
}

}  // namespace felloe

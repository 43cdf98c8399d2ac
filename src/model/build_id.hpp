// What tells one cell of the matrix from the others. Ids are printed from these values, and never
// parsed back.
#pragma once

#include "base/fields.hpp"
#include "base/system.hpp"
#include "model/interpreter.hpp"
#include "model/target.hpp"

namespace felloe {

enum class AcceleratorKind { cpu, cuda, rocm };
constexpr auto names_of(AcceleratorKind) {
  return enum_names("cpu", "cuda", "rocm");
}

struct Accelerator {
  AcceleratorKind kind = AcceleratorKind::cpu;
  Series version;
  std::optional<unsigned> patch;  // only names the build: "cuda12.9.1" has the tools of 12.9

  // The reverse of name().
  static std::optional<Accelerator> from_name(std::string_view name);
  std::string name() const;  // "cpu", "cuda12.9"
  std::string tag() const;   // as PyTorch spells it: "cpu", "cu129", "rocm6.4"
  bool is_gpu() const { return kind != AcceleratorKind::cpu; }
  bool operator==(const Accelerator&) const = default;
};

Json to_json(const Accelerator& accelerator);
void from_json(const Json& json, Accelerator& accelerator);

// All axes but the Python.
struct Variant {
  Target target;
  Accelerator accelerator;
  Variables axes;              // the value of each axis after the platform, by its name
  std::string platform_label;  // the tag as the recipe spells it, which may be an alias
  Strings labels;              // one for each of `axes`, in the recipe's order

  std::string name() const;  // "manylinux_2_28_x86_64-cuda12.9-avx2"
  // The static index that it goes to unless the recipe names one: "cu129-avx2".
  std::string default_channel() const;
  bool operator==(const Variant&) const = default;
};
FELLOE_FIELDS(Variant, target, accelerator, axes, platform_label, labels)

struct BuildId {
  Interpreter python;
  Variant variant;

  std::string text() const;  // "cp312-manylinux_2_28_x86_64-cuda12.9-avx2"
  // The value of every axis by its name, with "python" and "platform".
  Variables axes() const;
  bool operator==(const BuildId&) const = default;
};
FELLOE_FIELDS(BuildId, python, variant)

}  // namespace felloe

#include "recipe/choices.hpp"

#include "recipe/values.hpp"

namespace felloe::recipe {

const CpuLevelFacts& facts_of(CpuLevel level) {
  static const std::map<CpuLevel, CpuLevelFacts> table = [] {
    const std::string v2 = "cx16 popcnt pni ssse3 sse4_1 sse4_2";
    const std::string v3 = v2 + " avx avx2 bmi1 bmi2 f16c fma movbe";
    const std::string v4 = v3 + " avx512f avx512bw avx512cd avx512dq avx512vl";
    return std::map<CpuLevel, CpuLevelFacts>{
        {CpuLevel::baseline, {1, {}, {}}},
        {CpuLevel::sse3, {2, {"-msse3"}, {"pni"}}},
        {CpuLevel::v2, {2, {"-march=x86-64-v2"}, split_words(v2)}},
        {CpuLevel::avx, {3, {"-march=x86-64-v2", "-mavx"}, split_words(v2 + " avx")}},
        {CpuLevel::v3, {3, {"-march=x86-64-v3"}, split_words(v3)}},
        {CpuLevel::v4, {4, {"-march=x86-64-v4"}, split_words(v4)}}};
  }();
  return table.at(level);
}

std::string Compiler::name() const {
  return name_of(family) + (major ? std::to_string(*major) : "");
}

Json to_json(const Compiler& compiler) {
  return compiler.name();
}

void from_json(const Json& json, Compiler& compiler) {
  compiler = parse_compiler(json.text());
}

}  // namespace felloe::recipe

#include "wheel/output.hpp"

#include <algorithm>

#include "base/ordered.hpp"
#include "base/parallel.hpp"
#include "wheel/deflate_cache.hpp"
#include "wheel/record.hpp"
#include "zip/deflate.hpp"

namespace felloe::wheel {
namespace {

// How one member gets into the archive.
struct Plan {
  zip::Method method = zip::Method::deflated;
  std::vector<zip::Part> parts;  // at least one
  std::optional<Checksums> known;
  Checksums computed;  // while the parts are written, unless they are known
  zip::Uncompressed uncompressed;
  std::unique_ptr<CachedStream> cache;

  const Checksums& checksums() const { return known ? *known : computed; }
  bool fills_cache() const { return cache && !known; }
};

Plan make_plan(const Content& content, std::optional<int> level) {
  Plan plan;
  const zip::Entry* entry = content.entry();
  if (entry != nullptr) plan.known = content.checksums();
  if (content.size() == 0) {
    plan.method = zip::Method::stored;
    plan.parts.emplace_back(PagedView());
  } else if (level == 0) {
    plan.method = zip::Method::stored;
    plan.uncompressed = content.uncompressed();
    plan.parts = plan.uncompressed.stored_parts();
  } else if (!level && entry != nullptr && entry->method == zip::Method::deflated) {
    plan.parts.emplace_back(entry->data);
  } else {
    plan.uncompressed = content.uncompressed();
    plan.parts = level ? zip::plan_chunks(content.size()) : content.plan_deflate();
    plan.cache = CachedStream::of(content, level.value_or(zip::default_level));
    if (const auto hit = plan.cache ? plan.cache->find() : std::nullopt) {
      plan.parts = {hit->stream};
      plan.known = hit->checksums;
    }
  }
  return plan;
}

// Exact for a member that is copied.
std::uint64_t estimate_compressed_size(const Plan& plan) {
  std::uint64_t size = 0;
  for (const zip::Part& part : plan.parts) {
    if (const auto* copied = std::get_if<PagedView>(&part)) size += copied->bytes.size();
    if (const auto* chunk = std::get_if<zip::Chunk>(&part)) size += chunk->size;
  }
  return size;
}

void begin_member(zip::Writer& writer, const OutputMember& member, const Plan& plan) {
  writer.begin({.name = std::string(member.name),
                .method = plan.method,
                .time = member.time,
                .mode = member.mode,
                .crc = plan.known ? plan.known->crc : 0,
                .size = member.content->size(),
                .compressed_size = estimate_compressed_size(plan)});
}

void write_part(zip::Writer& writer, const Plan& plan, const zip::Part& part,
                const Bytes& compressed) {
  if (const auto* copied = std::get_if<PagedView>(&part)) {
    copied->stream(copied->bytes, [&](ByteView slice) { writer.append(slice); });
  } else if (const auto* joint = std::get_if<Bytes>(&part)) {
    writer.append(*joint);
  } else {
    writer.append(compressed);
    if (plan.fills_cache()) plan.cache->append(compressed);
  }
}

void carry_out(zip::Writer& writer, const std::vector<OutputMember>& members,
               std::vector<Plan>& plans, int level) {
  struct Step {
    std::size_t member;
    std::size_t part;
  };
  std::vector<Step> steps;
  std::vector<std::size_t> unhashed;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    for (std::size_t part = 0; part < plans[i].parts.size(); ++part) steps.push_back({i, part});
    if (!plans[i].known) unhashed.push_back(i);
  }
  std::ranges::sort(unhashed, std::greater(),
                    [&](std::size_t i) { return plans[i].uncompressed.size(); });

  const auto compress = [&](std::size_t i) {
    const Plan& plan = plans[steps[i].member];
    const auto* chunk = std::get_if<zip::Chunk>(&plan.parts[steps[i].part]);
    return chunk != nullptr ? plan.uncompressed.deflate(*chunk, level) : Bytes();
  };
  const auto write = [&](std::size_t i, const Bytes& compressed) {
    const auto [member, part] = steps[i];
    if (part == 0) begin_member(writer, members[member], plans[member]);
    write_part(writer, plans[member], plans[member].parts[part], compressed);
  };
  const auto hash = [&](std::size_t i) {
    plans[unhashed[i]].computed = members[unhashed[i]].content->checksums();
  };
  OrderedWork{steps.size(), compress, write, unhashed.size(), hash}.run();
}

}  // namespace

std::string write_members(zip::Writer& writer, const std::vector<OutputMember>& members,
                          std::optional<int> level) {
  std::vector<Plan> plans(members.size());
  parallel_for(members.size(),
               [&](std::size_t i) { plans[i] = make_plan(*members[i].content, level); });
  const std::size_t first = writer.member_count();
  carry_out(writer, members, plans, level.value_or(zip::default_level));

  std::string lines;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Checksums& checksums = plans[i].checksums();
    writer.set_crc(first + i, checksums.crc);
    if (plans[i].fills_cache()) plans[i].cache->commit(checksums);
    lines += record_line({std::string(members[i].name), record_hash(checksums.sha256),
                          std::to_string(members[i].content->size())});
  }
  return lines;
}

}  // namespace felloe::wheel

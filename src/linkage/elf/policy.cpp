#include "linkage/elf/policy.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/data_file.hpp"
#include "base/error.hpp"

namespace felloe::linkage {

// Each map gives the rank of the first policy that allows a thing; the later ones allow it too.
struct PolicyTable {
  using Ranks = std::map<std::string, std::size_t, std::less<>>;

  Target target;
  std::vector<Series> libc_versions;  // by rank
  std::vector<Strings> tags;          // by rank: the tag, then its alias
  Ranks libraries, versions;
  std::map<std::string, Ranks, std::less<>> symbols;
  std::set<std::string, std::less<>> families;
  std::vector<Policy> policies;
};

namespace {

constexpr std::size_t never = -1;

// `list` is "*", a list of architectures, or "!" and the list of those left out.
bool covers(const std::string& list, Arch arch) {
  if (list.starts_with('!')) return !has(split(list.substr(1), ","), name_of(arch));
  return list == "*" || has(split(list, ","), name_of(arch));
}

// "GLIBC_2.6..8" is GLIBC_2.6, GLIBC_2.7 and GLIBC_2.8.
Strings expand(const std::string& word) {
  const auto range = split_once(word, "..");
  if (!range) return {word};
  const std::size_t start = range->first.rfind('.') + 1;
  Strings names;
  for (std::uint64_t n = parse_number(range->first.substr(start)).value_or(0);
       n <= parse_number(range->second).value_or(0); ++n) {
    names.push_back(word.substr(0, start) + std::to_string(n));
  }
  return names;
}

void read_symbols(PolicyTable& table, const Json& symbols, std::size_t rank) {
  for (const auto& [libraries, names] : symbols.items()) {
    for (const std::string& library : split(libraries, ",")) {
      for (const std::string& name : split_words(names.text())) table.symbols[library][name] = rank;
    }
  }
}

void read_versions(PolicyTable& table, const Json& versions, std::size_t rank) {
  for (const auto& [architectures, words] : versions.items()) {
    const bool covered = covers(architectures, table.target.arch);
    for (const std::string& word : split_words(words.text())) {
      table.families.insert(word.substr(0, word.find('_')));
      if (!covered) continue;
      for (const std::string& name : expand(word)) table.versions.emplace(name, rank);
    }
  }
}

void read_policy(PolicyTable& table, const Json& policy) {
  // What a policy adds comes with the next one on an architecture that it does not cover.
  const std::size_t rank = table.tags.size();
  if (covers(policy.at("architectures").text(), table.target.arch)) {
    Target tagged = table.target;
    tagged.oldest = table.libc_versions.emplace_back(policy.at("version").get<Series>());
    Strings& tags = table.tags.emplace_back(Strings{tagged.tag()});
    if (const Json* alias = policy.find("alias")) {
      tags.push_back(fmt::format("{}_{}", alias->text(), tagged.arch));
    }
  }
  for (const std::string& name : split_words(policy.value("libraries", ""))) {
    table.libraries[name] = rank;
  }
  if (const Json* versions = policy.find("versions")) read_versions(table, *versions, rank);
  if (const Json* symbols = policy.find("symbols")) read_symbols(table, *symbols, rank);
}

void read_table(PolicyTable& table) {
  static const Json data = read_data_file("policies.toml");
  const std::string libc = name_of(table.target.libc);
  if (!data.contains(libc)) return;
  for (const Json& policy : data.at(libc)) read_policy(table, policy);
  read_symbols(table, data.at("never").at(libc), never);
  if (table.target.libc == Libc::musl) table.libraries[libc_soname(table.target)] = 0;
  for (std::size_t i = 0; i < table.tags.size(); ++i) table.policies.emplace_back(&table, i);
}

Strings allowed_at(const PolicyTable::Ranks& ranks, std::size_t rank) {
  Strings names;
  for (const auto& [name, first] : ranks) {
    if (first <= rank) names.push_back(name);
  }
  return names;
}

}  // namespace

const Target& Policy::target() const {
  return table_->target;
}

std::string Policy::tag() const {
  return table_->tags[rank_].front();
}

Strings Policy::tags() const {
  return table_->tags[rank_];
}

Series Policy::libc_version() const {
  return table_->libc_versions[rank_];
}

bool Policy::allows_library(std::string_view soname) const {
  const auto found = table_->libraries.find(soname);
  return found != table_->libraries.end() ? found->second <= rank_ : is_loader(target(), soname);
}

bool Policy::allows_version(std::string_view version) const {
  const auto found = table_->versions.find(version);
  if (found != table_->versions.end()) return found->second <= rank_;
  return !table_->families.contains(version.substr(0, version.find('_')));
}

bool Policy::allows_symbol(std::string_view soname, std::string_view symbol) const {
  const auto library = table_->symbols.find(soname);
  if (library == table_->symbols.end()) return true;
  const auto found = library->second.find(symbol);
  return found == library->second.end() || found->second <= rank_;
}

Strings Policy::libraries() const {
  return allowed_at(table_->libraries, rank_);
}

Strings Policy::versions() const {
  return allowed_at(table_->versions, rank_);
}

std::map<std::string, Strings> Policy::forbidden_symbols() const {
  std::map<std::string, Strings> forbidden;
  for (const auto& [library, ranks] : table_->symbols) {
    for (const auto& [name, first] : ranks) {
      if (first > rank_) forbidden[library].push_back(name);
    }
  }
  return forbidden;
}

const std::vector<Policy>& policies_for(Target target) {
  static std::mutex mutex;
  static std::map<Target, PolicyTable> tables;
  const std::lock_guard lock(mutex);
  const Target key = linux_target(target.arch, target.libc);
  const auto [entry, added] = tables.try_emplace(key, PolicyTable{key});
  if (added) read_table(entry->second);
  return entry->second.policies;
}

std::optional<Policy> find_policy(std::string_view tag) {
  const auto target = linux_target_of_tag(tag);
  if (!target) return std::nullopt;
  for (const Policy& policy : policies_for(*target)) {
    if (has(policy.tags(), tag)) return policy;
  }
  return std::nullopt;
}

Policy policy_for(std::string_view tag) {
  if (const auto policy = find_policy(tag)) return *policy;
  std::string hint =
      "a tag looks like manylinux_2_28_x86_64, and ends in one of " + join(all_names<Arch>(), ", ");
  if (const auto target = linux_target_of_tag(tag); target && !policies_for(*target).empty()) {
    Strings choices;
    for (const Policy& policy : policies_for(*target)) extend(choices, policy.tags());
    hint = "choose from " + join(choices, ", ");
  }
  throw Error(fmt::format("there is no policy for the platform {}", tag), hint, ExitCode::usage);
}

}  // namespace felloe::linkage

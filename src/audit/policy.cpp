#include "audit/policy.hpp"

#include <algorithm>
#include <mutex>

#include "base/embedded.hpp"
#include "base/error.hpp"

namespace felloe::audit {

// Each map gives the rank of the first policy that allows a thing; the later ones allow it too.
struct PolicyTable {
  using Ranks = std::map<std::string, std::size_t, std::less<>>;

  Target target;
  std::vector<Strings> names;  // by rank: the name, then its aliases
  Ranks libraries, versions;
  std::map<std::string, Ranks, std::less<>> symbols;
  std::set<std::string, std::less<>> families;
  std::vector<Policy> policies;
};

namespace {

constexpr std::size_t never = -1;

const std::vector<Strings>& rows() {
  static const std::vector<Strings> all = [] {
    std::vector<Strings> parsed;
    for (const std::string& line : split_lines(embedded_file("policies.txt"))) {
      if (line.starts_with(' ')) {
        extend(parsed.back(), split_words(line));
      } else if (!line.empty() && !line.starts_with('#')) {
        parsed.push_back(split_words(line));
      }
    }
    return parsed;
  }();
  return all;
}

const Strings* architecture_row(std::string_view name) {
  for (const Strings& row : rows()) {
    if (row[0] == "architecture" && row[1] == name) return &row;
  }
  return nullptr;
}

bool covers(const std::string& list, const std::string& architecture) {
  if (list.starts_with('!')) return !has(split(list.substr(1), ","), architecture);
  return list == "*" || has(split(list, ","), architecture);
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

void read_table(PolicyTable& table) {
  const std::string family = table.target.libc == Libc::glibc ? "manylinux" : "musllinux";
  bool applies = false;
  std::size_t rank = 0;
  for (const Strings& row : rows()) {
    if (row[0] == "policy" || row[0] == "never") {
      applies = row[1].starts_with(family);
      // What a policy adds comes with the next one on an architecture that it does not cover.
      rank = row[0] == "never" ? never : table.names.size();
      if (applies && row[0] == "policy" && covers(row[2], table.target.architecture)) {
        table.names.push_back(split(row[1], "="));
      }
    } else if (applies && row[0] == "libraries") {
      for (std::size_t i = 1; i < row.size(); ++i) table.libraries[row[i]] = rank;
    } else if (applies && row[0] == "symbols") {
      for (const std::string& library : split(row[1], ",")) {
        for (std::size_t i = 2; i < row.size(); ++i) table.symbols[library][row[i]] = rank;
      }
    } else if (applies && row[0] == "versions") {
      const bool covered = covers(row[1], table.target.architecture);
      for (std::size_t i = 2; i < row.size(); ++i) {
        table.families.insert(row[i].substr(0, row[i].find('_')));
        if (!covered) continue;
        for (const std::string& name : expand(row[i])) table.versions.emplace(name, rank);
      }
    }
  }
  if (table.target.libc == Libc::musl) table.libraries[table.target.libc_name()] = 0;
  for (std::size_t i = 0; i < table.names.size(); ++i) table.policies.emplace_back(&table, i);
}

Strings allowed_at(const PolicyTable::Ranks& ranks, std::size_t rank) {
  Strings names;
  for (const auto& [name, first] : ranks) {
    if (first <= rank) names.push_back(name);
  }
  return names;
}

}  // namespace

std::string Target::loader() const {
  const Strings* row = architecture_row(architecture);
  if (row == nullptr) return {};
  return libc == Libc::glibc ? row->at(2) : fmt::format("/lib/ld-musl-{}.so.1", row->at(3));
}

std::string Target::libc_name() const {
  const Strings* row = architecture_row(architecture);
  if (libc == Libc::glibc || row == nullptr) return "libc.so.6";
  return fmt::format("libc.musl-{}.so.1", row->at(4));
}

bool Target::is_loader(std::string_view library) const {
  if (library.starts_with("ld")) return loader().ends_with(fmt::format("/{}", library));
  if (libc == Libc::glibc) return false;
  const std::size_t dot = library.find('.');
  return dot != std::string_view::npos &&
         has({"libc", "libpthread", "librt", "libm", "libdl", "libutil", "libxnet"},
             library.substr(0, dot));
}

const Target& Policy::target() const {
  return table_->target;
}

std::string Policy::tag() const {
  return tags().front();
}

Strings Policy::tags() const {
  Strings all = table_->names[rank_];
  for (std::string& name : all) name += "_" + target().architecture;
  return all;
}

std::string Policy::libc_version() const {
  const std::string& name = table_->names[rank_].front();
  return replace_all(name.substr(name.find('_') + 1), "_", ".");
}

bool Policy::allows_library(std::string_view soname) const {
  const auto found = table_->libraries.find(soname);
  return found != table_->libraries.end() ? found->second <= rank_ : target().is_loader(soname);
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

Strings known_architectures() {
  Strings names;
  for (const Strings& row : rows()) {
    if (row[0] == "architecture") names.push_back(row[1]);
  }
  return names;
}

const std::vector<Policy>& policies_for(const Target& target) {
  static std::mutex mutex;
  static std::map<Target, PolicyTable> tables;
  const std::lock_guard lock(mutex);
  const auto [entry, added] = tables.try_emplace(target, PolicyTable{target});
  if (added && architecture_row(target.architecture) != nullptr) read_table(entry->second);
  return entry->second.policies;
}

std::optional<Target> target_of_tag(std::string_view tag) {
  const bool musl = tag.starts_with("musllinux_");
  if (!musl && !tag.starts_with("manylinux") && !tag.starts_with("linux_")) return std::nullopt;
  for (const std::string& name : known_architectures()) {
    if (tag.ends_with("_" + name)) return Target{name, musl ? Libc::musl : Libc::glibc};
  }
  // A 32-bit Python on a 64-bit ARM kernel names its wheels so.
  if (tag == "linux_armv8l") return Target{"armv7l"};
  return std::nullopt;
}

std::optional<Policy> find_policy(std::string_view tag) {
  const auto target = target_of_tag(tag);
  if (!target) return std::nullopt;
  for (const Policy& policy : policies_for(*target)) {
    if (has(policy.tags(), tag)) return policy;
  }
  return std::nullopt;
}

Policy policy_for(std::string_view tag) {
  if (const auto policy = find_policy(tag)) return *policy;
  std::string hint = "a tag looks like manylinux_2_28_x86_64, and ends in one of " +
                     join(known_architectures(), ", ");
  if (const auto target = target_of_tag(tag); target && !policies_for(*target).empty()) {
    Strings choices;
    for (const Policy& policy : policies_for(*target)) extend(choices, policy.tags());
    hint = "choose from " + join(choices, ", ");
  }
  throw Error(fmt::format("there is no policy for the platform {}", tag), hint, ExitCode::usage);
}

}  // namespace felloe::audit

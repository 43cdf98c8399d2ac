#include "symbols/pdbs.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/user_command.hpp"
#include "binary/pdb/file.hpp"
#include "linkage/format.hpp"
#include "linkage/paths.hpp"
#include "wheel/wheel.hpp"

namespace felloe::symbols {
namespace {

struct Candidate {
  std::string name;  // a member, or a path
  bool member = false;
  bool asked = true;  // false for one that was merely found
  pe::PdbId id;
};

struct Match {
  std::string binary;
  pe::CodeView view;
  const Candidate* pdb = nullptr;
};

bool is_pdb_name(std::string_view name) {
  return to_lower(name).ends_with(".pdb");
}

std::set<fs::path> files_matching(const std::string& pattern) {
  const auto parts = split_once(pattern, "**");
  std::set<fs::path> files;
  const fs::path head =
      parts ? fs::path(std::string(parts->first)).parent_path() : fs::path(pattern);
  // "build/**/x.pdb" also matches build/x.pdb.
  const std::string rest = parts ? "*" + std::string(parts->second) : "*";
  for (const fs::path& path : linkage::matching_paths(fs::absolute(head.empty() ? "." : head))) {
    if (fs::is_regular_file(path)) files.insert(path);
    std::error_code absent;
    for (const auto& entry : fs::recursive_directory_iterator(path, absent)) {
      const std::string below = "/" + entry.path().lexically_relative(path).generic_string();
      if (entry.is_regular_file() && is_pdb_name(below) && glob_match(rest, below)) {
        files.insert(entry.path());
      }
    }
  }
  return files;
}

std::vector<Candidate> find_pdbs(const wheel::Wheel& wheel, const PdbOptions& options,
                                 Strings& warnings) {
  std::vector<Candidate> found;
  const auto add = [&](Candidate candidate, ByteView bytes) {
    if (!pdb::has_magic(bytes)) return;
    candidate.id = within(candidate.name, [&] { return pdb::File(bytes).id(); });
    found.push_back(std::move(candidate));
  };
  for (const wheel::Member& member : wheel.members()) {
    if (is_pdb_name(member.name) && !glob_match_any(options.ignore, member.name) &&
        pdb::has_magic(wheel.head(member.name))) {
      add({member.name, true}, wheel.content(member.name));
    }
  }
  for (const std::string& pattern : options.search) {
    const std::set<fs::path> files = files_matching(pattern);
    if (files.empty()) warnings.push_back(pattern + " matches no PDB");
    for (const fs::path& file : files) add({file.string()}, MappedFile(file).view());
  }
  for (const fs::path& file : options.built) {
    add({.name = file.string(), .asked = false}, MappedFile(file).view());
  }
  for (const repair::Supplied& item : options.supplied) {
    const fs::path file = fs::path(item.source).replace_extension(".pdb");
    if (item.member.empty() || !fs::is_regular_file(file)) continue;
    add({.name = file.string(), .asked = false}, MappedFile(file).view());
  }
  return found;
}

std::vector<Match> match_binaries(const wheel::Wheel& wheel, const std::vector<Candidate>& pdbs,
                                  const PdbOptions& options, PdbResult& result) {
  std::vector<Match> matches;
  for (const wheel::Member& member : wheel.members()) {
    const std::string& name = member.name;
    if (glob_match_any(options.ignore, name) || !pe::has_magic(wheel.head(name)) ||
        !pe::is_image(wheel.content(name))) {
      continue;
    }
    const auto view = within(name, [&] { return pe::code_view(pe::File(wheel.content(name))); });
    const auto pdb = view ? std::ranges::find(pdbs, view->id, &Candidate::id) : pdbs.end();
    if (pdb != pdbs.end()) {
      if (!is_pdb_name(view->file_name())) fail("{} calls its PDB {}", name, view->path);
      matches.push_back({name, *view, &*pdb});
      continue;
    }
    result.without_pdb.push_back(name);
    for (const Candidate& other : pdbs) {
      const std::string file = fs::path(other.name).filename().string();
      if (!view || to_lower(file) != to_lower(view->file_name())) continue;
      const std::string text =
          fmt::format("{} does not match {}: it is {}, and the binary wants {}", other.name, name,
                      other.id.key(), view->id.key());
      if (other.asked) throw Error(text, "take the PDB from the very build that made the binary");
      result.warnings.push_back(text);
    }
  }
  return matches;
}

void write_edited(const fs::path& path, ByteView bytes, const Edit& edit) {
  AtomicFile file(path);
  for (const ByteView piece : edited_pieces(bytes, edit)) file.write(piece);
  file.commit();
}

StoredPdb store(const wheel::Wheel& wheel, const Match& match, const fs::path& tree,
                SourceIndexer& indexer) {
  std::optional<MappedFile> mapped;
  if (!match.pdb->member) mapped.emplace(match.pdb->name);
  const ByteView bytes = mapped ? mapped->view() : wheel.content(match.pdb->name);
  const pdb::File pdb(bytes);
  const SourceIndexer::Index index = indexer.index(pdb.source_files());
  StoredPdb stored{match.binary, match.view.file_name(), pdb.id().key(), index.files};
  write_edited(tree / stored.name / stored.key / stored.name, bytes,
               index.files == 0 ? Edit() : pdb.plan_named_stream("srcsrv", ByteView(index.stream)));

  const pe::File image(wheel.content(match.binary));
  const std::string name(linkage::base_name(match.binary));
  const std::string key =
      fmt::format("{:08X}{:x}", image.header().timestamp, image.header().image_size);
  write_edited(tree / name / key / name, image.bytes(), {});
  return stored;
}

}  // namespace

PdbResult store_pdbs(wheel::Wheel& wheel, const PdbOptions& options) {
  return within(wheel.path().filename().string(), [&] {
    PdbResult result;
    const std::vector<Candidate> pdbs = find_pdbs(wheel, options, result.warnings);
    const std::vector<Match> matches = match_binaries(wheel, pdbs, options, result);
    SourceIndexer indexer(options.checkouts, options.sources, options.source_url);
    for (const Match& match : matches) {
      result.stored.push_back(
          within(match.pdb->name, [&] { return store(wheel, match, options.store, indexer); }));
    }
    for (const Candidate& pdb : pdbs) {
      const auto uses = [&](const Match& match) { return match.view.id == pdb.id; };
      if (!pdb.member) continue;
      if (std::ranges::any_of(matches, uses)) {
        wheel.remove(pdb.name);
      } else {
        result.warnings.push_back(pdb.name + " belongs to no binary of the wheel, and stays in it");
      }
    }
    return result;
  });
}

void upload_pdbs(const fs::path& store, const std::string& command) {
  const std::set<fs::path> found = files_matching(store.string());
  if (found.empty()) return;
  const std::string folder = fs::absolute(store).string();
  if (!contains(command, "{pdb}") && !contains(command, "{name}") && !contains(command, "{key}")) {
    Strings files;
    for (const fs::path& file : found) files.push_back(file.string());
    const bool has_placeholder = contains(command, "{folder}") || contains(command, "{files}");
    return run_user_command(
        user_command(has_placeholder ? command : std::string(trim(command)) + " {files}",
                     {{"folder", {folder}}, {"files", files}}),
        "the upload command");
  }
  for (const fs::path& file : found) {
    const std::string name = file.filename().string();
    run_user_command(user_command(command, {{"pdb", {file.string()}},
                                            {"name", {name}},
                                            {"key", {file.parent_path().filename().string()}},
                                            {"folder", {folder}}}),
                     "the upload command for " + name);
  }
}

std::string summarize(const PdbResult& result) {
  std::string text;
  for (const StoredPdb& pdb : result.stored) {
    text += fmt::format("stored {}/{} for {}, {} indexed\n", pdb.name, pdb.key, pdb.binary,
                        count_of(pdb.sources, "source file"));
  }
  if (const Strings& bare = result.without_pdb; !bare.empty()) {
    text += fmt::format("no PDB for {}{}\n", bare[0],
                        bare.size() > 1 ? fmt::format(" and {} more", bare.size() - 1) : "");
  }
  return text;
}

}  // namespace felloe::symbols

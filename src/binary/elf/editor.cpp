#include "binary/elf/editor.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "binary/elf/layout.hpp"
#include "binary/elf/symbols.hpp"
#include "binary/elf/verify.hpp"

namespace felloe::elf {
namespace {

bool is_need(std::uint64_t tag) {
  return tag == dt::needed || tag == dt::filter || tag == dt::auxiliary;
}

bool is_search_path(std::uint64_t tag) {
  return tag == dt::rpath || tag == dt::runpath;
}

// Every use of a dynamic string but a search path's.
std::vector<std::uint64_t> string_uses(const File& file) {
  std::vector<std::uint64_t> uses;
  const auto add = [&](std::string_view text) {
    uses.push_back(text.data() - file.strings().text().data());
  };
  for (const Symbol& symbol : dynamic_symbols(file)) add(symbol.name);
  for (const DefinedVersion& version : file.defined_versions()) add(version.name);
  for (const NeedTable::Entry& entry : file.need_table().entries) {
    uses.push_back(entry.record.file_offset);
    for (const NeededVersionRecord& version : entry.versions) uses.push_back(version.name_offset);
  }
  for (const auto& [tag, value] : file.dynamic()) {
    if (is_need(tag) || tag == dt::soname || tag == dt::audit || tag == dt::depaudit ||
        tag == dt::config) {
      uses.push_back(value);
    }
  }
  return uses;
}

class Editor {
 public:
  Editor(ByteView original, const File& file)
      : file_(file), draft_{Overlay(original), file.segments(), file.sections(), file.dynamic()} {}

  Edit plan(const Changes& changes, const Linking& wanted) {
    const Linking& now = file_.linking();
    if (wanted.rpath != now.rpath || wanted.runpath != now.runpath) set_search_path(wanted);
    change_needed(changes, wanted);
    change_version_needs(changes);
    if (wanted.soname && wanted.soname != now.soname) {
      std::erase_if(draft_.dynamic, [](const auto& entry) { return entry.tag == dt::soname; });
      insert_after_needed({dt::soname, string_offset(*wanted.soname)});
    }
    if (wanted.interpreter && wanted.interpreter != now.interpreter) {
      set_interpreter(*wanted.interpreter);
    }
    if (changes.clear_executable_stack && file_.wants_executable_stack()) clear_executable_stack();
    draft_.move_dynamic = changes.make_dynamic_writable && file_.has_read_only_dynamic();
    return lay_out(file_, std::move(draft_));
  }

 private:
  std::uint64_t strings_offset() const {
    return file_.offset_of(file_.dynamic_value(dt::strtab).value_or(0), file_.strings().size());
  }

  std::uint32_t string_offset(const std::string& text) {
    if (file_.strings().empty()) fail("it is not dynamically linked");
    if (const auto known = added_.find(text); known != added_.end()) return known->second;
    const std::string whole = text + '\0';
    std::uint64_t offset = file_.strings().size() + draft_.more_strings.size();
    if (whole.size() <= free_size_) {
      offset = free_offset_;
      draft_.bytes.write(strings_offset() + offset, Bytes(whole.begin(), whole.end()));
      free_offset_ += whole.size();
      free_size_ -= whole.size();
    } else {
      append(draft_.more_strings, ByteView(whole));
    }
    if (offset > std::numeric_limits<std::uint32_t>::max()) fail("the dynamic strings pass 4 GiB");
    return added_[text] = offset;
  }

  // Wipes an old search path, which reveals the build machine's folders, and keeps its room for new
  // strings. Linkers let a name share the end of another string, so that part must stay.
  void release_string(std::uint64_t offset, const std::vector<std::uint64_t>& uses) {
    const std::string_view strings = file_.strings().text();
    if (offset == 0 || offset >= strings.size()) return;
    const std::uint64_t start = strings.rfind('\0', offset - 1) + 1;
    std::uint64_t end = offset + file_.strings().c_string(offset).size() + 1;
    for (const std::uint64_t use : uses) {
      if (use >= start && use < end) end = use;
    }
    if (end <= offset) return;
    draft_.bytes.write(strings_offset() + offset, Bytes(end - offset));
    free_offset_ = offset;
    free_size_ = end - offset;
  }

  void set_search_path(const Linking& wanted) {
    if (file_.linking().rpath || file_.linking().runpath) {
      const std::vector<std::uint64_t> uses = string_uses(file_);
      for (const auto& [tag, value] : draft_.dynamic) {
        if (is_search_path(tag)) release_string(value, uses);
      }
    }
    std::erase_if(draft_.dynamic, [](const auto& entry) { return is_search_path(entry.tag); });
    if (wanted.rpath) insert_after_needed({dt::rpath, string_offset(*wanted.rpath)});
    if (wanted.runpath) insert_after_needed({dt::runpath, string_offset(*wanted.runpath)});
  }

  void insert_after_needed(DynamicEntry entry) {
    auto& entries = draft_.dynamic;
    const auto last =
        std::ranges::find_if(entries.rbegin(), entries.rend(), is_need, &DynamicEntry::tag);
    entries.insert(last.base(), entry);
  }

  void change_needed(const Changes& changes, const Linking& wanted) {
    const auto name_of = [&](const DynamicEntry& entry) {
      return std::string(file_.strings().c_string(entry.value));
    };
    std::erase_if(draft_.dynamic, [&](const DynamicEntry& entry) {
      return is_need(entry.tag) && has(changes.remove_needed, name_of(entry));
    });
    std::size_t count = 0;
    for (DynamicEntry& entry : draft_.dynamic) {
      if (!is_need(entry.tag)) continue;
      const std::string& name = wanted.needed.at(count++);
      if (name != name_of(entry)) entry.value = string_offset(name);
    }
    for (; count < wanted.needed.size(); ++count) {
      insert_after_needed({dt::needed, string_offset(wanted.needed[count])});
    }
  }

  // Only file names change. A version that is named after a soname keeps the old string.
  void change_version_needs(const Changes& changes) {
    const NeedTable table = file_.need_table();
    std::vector<NeedTable::Entry> kept;
    std::vector<std::uint16_t> dropped;
    for (NeedTable::Entry entry : table.entries) {
      const std::string name(file_.strings().c_string(entry.record.file_offset));
      if (has(changes.remove_needed, name)) {
        for (const auto& version : entry.versions) dropped.push_back(version.index & 0x7fff);
        continue;
      }
      std::erase_if(entry.versions, [&](const NeededVersionRecord& version) {
        const bool goes =
            has(changes.remove_versions, file_.strings().c_string(version.name_offset));
        if (goes) dropped.push_back(version.index & 0x7fff);
        return goes;
      });
      if (entry.versions.empty() && !changes.remove_versions.empty()) continue;
      const auto renamed = changes.rename_needed.find(name);
      if (renamed != changes.rename_needed.end() && renamed->second != name) {
        entry.record.file_offset = string_offset(renamed->second);
        draft_.bytes.write(entry.offset, encode_all(std::vector{entry.record}, file_.encoding()));
      }
      kept.push_back(std::move(entry));
    }
    if (dropped.empty()) return;
    rewrite_version_needs(table, std::move(kept));
    unversion_symbols(dropped);
  }

  void rewrite_version_needs(const NeedTable& old, std::vector<NeedTable::Entry> kept) {
    Bytes table;
    for (NeedTable::Entry& entry : kept) {
      entry.record.count = static_cast<std::uint16_t>(entry.versions.size());
      entry.record.first = need_record_size;
      entry.record.next =
          &entry == &kept.back() ? 0 : (entry.versions.size() + 1) * need_record_size;
      encode(table, entry.record, file_.encoding());
      for (NeededVersionRecord& version : entry.versions) {
        version.next = &version == &entry.versions.back() ? 0 : need_record_size;
        encode(table, version, file_.encoding());
      }
    }
    std::uint64_t records = 0;
    for (const NeedTable::Entry& entry : old.entries) records += entry.versions.size() + 1;
    if (old.extent != records * need_record_size) fail("its version needs are scattered");
    table.resize(old.extent);
    draft_.bytes.write(old.entries.front().offset, std::move(table));

    for (DynamicEntry& entry : draft_.dynamic) {
      if (entry.tag == dt::verneednum) entry.value = kept.size();
    }
    for (Section& section : draft_.sections) {
      if (section.type == sht::verneed) section.info = kept.size();
    }
    if (!kept.empty()) return;
    drop_table(sht::verneed, dt::verneed);
    std::erase_if(draft_.dynamic, [](const auto& entry) { return entry.tag == dt::verneednum; });
    // glibc crashes on version indexes in a file that has no versions.
    if (!file_.dynamic_value(dt::verdef)) drop_table(sht::versym, dt::versym);
  }

  void drop_table(std::uint32_t type, std::uint64_t tag) {
    std::erase_if(draft_.dynamic, [&](const auto& entry) { return entry.tag == tag; });
    for (Section& section : draft_.sections) {
      if (section.type != type) continue;
      section.type = sht::progbits;
      section.link = section.info = section.entry_size = 0;
    }
  }

  void unversion_symbols(const std::vector<std::uint16_t>& dropped) {
    const auto address = file_.dynamic_value(dt::versym);
    if (!address) return;
    const Endian endian = file_.encoding().endian;
    const ByteView old = file_.loaded(*address, symbol_count(file_) * 2);
    Bytes table;
    for (std::uint64_t offset = 0; offset < old.size(); offset += 2) {
      const auto mark = old.read<std::uint16_t>(offset, endian);
      const bool gone = std::ranges::find(dropped, mark & 0x7fff) != dropped.end();
      append(table, gone ? std::uint16_t{1} : mark, endian);
    }
    draft_.bytes.write(file_.offset_of(*address, old.size()), std::move(table));
  }

  void set_interpreter(const std::string& path) {
    const Segment* place = file_.segment(pt::interp);
    if (place == nullptr) fail("it has no interpreter to replace");
    Bytes bytes;
    if (path.size() < place->file_size) {
      append(bytes, ByteView(path));
    } else {
      draft_.interpreter = path;
    }
    bytes.resize(place->file_size);
    draft_.bytes.write(place->offset, std::move(bytes));
  }

  void clear_executable_stack() {
    if (file_.segment(pt::gnu_stack) == nullptr) {
      draft_.segments.push_back({.type = pt::gnu_stack, .flags = pf::r | pf::w, .align = 16});
    }
    for (Segment& segment : draft_.segments) {
      if (segment.type == pt::gnu_stack) segment.flags &= ~pf::x;
    }
  }

  const File& file_;
  Draft draft_;
  std::map<std::string, std::uint32_t> added_;
  std::uint64_t free_offset_ = 0;
  std::uint64_t free_size_ = 0;
};

}  // namespace

Linking changed(Linking linking, const Changes& changes) {
  if (changes.soname) linking.soname = changes.soname;
  if (changes.interpreter) linking.interpreter = changes.interpreter;
  if (const auto& path = changes.search_path) {
    linking.rpath = linking.runpath = std::nullopt;
    auto& tag = path->kind == SearchPath::Kind::rpath ? linking.rpath : linking.runpath;
    if (!path->folders.empty()) tag = join(path->folders, ":");
  }
  const auto removed = [&](const std::string& name) { return has(changes.remove_needed, name); };
  std::erase_if(linking.needed, removed);
  std::erase_if(linking.optional, removed);
  std::erase_if(linking.version_needs, [&](const VersionNeed& need) { return removed(need.file); });
  if (!changes.remove_versions.empty()) {
    for (VersionNeed& need : linking.version_needs) {
      std::erase_if(need.versions, [&](const NeededVersion& version) {
        return has(changes.remove_versions, version.name);
      });
    }
    std::erase_if(linking.version_needs,
                  [](const VersionNeed& need) { return need.versions.empty(); });
  }
  const auto rename = [&](std::string& name) {
    const auto found = changes.rename_needed.find(name);
    if (found != changes.rename_needed.end()) name = found->second;
  };
  for (std::string& name : linking.needed) rename(name);
  for (std::string& name : linking.optional) rename(name);
  for (VersionNeed& need : linking.version_needs) rename(need.file);
  for (const std::string& name : changes.add_needed) {
    if (!has(linking.needed, name)) linking.needed.push_back(name);
  }
  return linking;
}

Edit plan_edit(ByteView original, const Changes& changes) {
  const File file(original);
  if (!file.loadable()) fail("it is neither a library nor a program");
  const Linking wanted = changed(file.linking(), changes);
  const bool clears = changes.clear_executable_stack && file.wants_executable_stack();
  const bool moves = changes.make_dynamic_writable && file.has_read_only_dynamic();
  if (wanted == file.linking() && !clears && !moves) return {};
  Edit edit = Editor(original, file).plan(changes, wanted);
  within("the edited file fails its check", [&] {
    const File edited(original, edit);
    verify_edit(file, edited, edit, wanted);
    if (clears && edited.wants_executable_stack()) fail("its stack is still executable");
    if (moves && edited.has_read_only_dynamic()) fail("its dynamic section is still read-only");
  });
  return edit;
}

bool needs_recent_kernel(const File& file) {
  const Segment* table = file.segment(pt::phdr);
  if (table == nullptr || !file.is_program()) return false;
  const auto first = std::ranges::find(file.segments(), pt::load, &Segment::type);
  return table->address - table->offset != first->address - first->offset;
}

}  // namespace felloe::elf

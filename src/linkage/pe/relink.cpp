#include "linkage/pe/relink.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/pe/editor.hpp"

namespace felloe::linkage {
namespace {

// Whether the file's own flags keep Windows from searching beside it, or in the added folders.
bool narrows_search(const PeBinary& binary) {
  constexpr std::uint16_t search_beside = 0x100, search_added = 0x400 | 0x1000;
  const auto config = within(binary.name(), [&] { return pe::load_config(binary.pe); });
  const std::uint16_t flags = config ? config->dependent_load_flags : 0;
  return (flags & search_beside) == 0 || (flags & search_added) == 0;
}

class Relinker {
 public:
  Relinker(wheel::Wheel& wheel, const Load& load, const Layout& layout, const OpenOptions& options,
           const RepairRules& rules, Report& report)
      : wheel_(wheel),
        load_(load),
        layout_(layout),
        options_(options),
        rules_(rules),
        report_(report) {}

  void run() {
    extend(report_.warnings, layout_.warnings);
    std::map<const Object*, pe::Rewrite> rewrites;
    for (const Object& object : load_.objects) {
      if (!object.shipped()) continue;
      const pe::Rewrite& rewrite = rewrites[&object] = plan(object);
      if (object.source == Source::wheel) edit_member(pe_of(object), rewrite);
    }
    for (const auto& [member, object] : layout_.added) {
      add(member, pe_of(*object), rewrites.at(object));
    }
    for (const std::string& member : layout_.loaders) add_module_loader(wheel_, member);
    if (options_.windows.custom_patch) {
      write_custom_hooks(wheel_, layout_.hooks);
    } else {
      write_hooks(wheel_, layout_.hooks);
    }
  }

 private:
  pe::Rewrite plan(const Object& object) {
    const PeBinary& binary = pe_of(object);
    const bool narrowed = narrows_search(binary);
    pe::Changes changes;
    for (const Link& link : object.links) {
      const Object* target = load_.target(link);
      if (target == nullptr) continue;
      const auto renamed = layout_.new_names.find(target);
      if (renamed != layout_.new_names.end())
        changes.renames[to_lower(link.name)] = renamed->second;
      // Files that came together were made to find each other as they are.
      const bool together = object.source == Source::wheel && target->source == Source::wheel;
      changes.clear_dependent_load_flags |= narrowed && !together;
    }
    pe::Rewrite rewrite =
        within(binary.name(), [&] { return pe::plan_rewrite(binary.pe, changes); });
    if (rewrite.edit.empty()) return rewrite;
    if (!rules_.may_edit) fail("{} would have to be edited", binary.name());
    if (!binary.pe.certificates().empty()) {
      report_.warnings.push_back(
          fmt::format("{} loses its signature, because its imports change", binary.name()));
    }
    return rewrite;
  }

  // An edit cannot shorten a file, so one that loses its signature is written out.
  fs::path write_copy(const PeBinary& binary, const pe::Rewrite& rewrite) {
    if (!scratch_) scratch_.emplace();
    fs::path path = scratch_->path() / unique_name();
    AtomicFile file(path);
    for (const ByteView piece : edited_pieces(binary.bytes.sub(0, rewrite.kept), rewrite.edit)) {
      file.write(piece);
    }
    file.commit();
    return path;
  }

  void edit_member(const PeBinary& binary, const pe::Rewrite& rewrite) {
    if (rewrite.edit.empty()) return;
    if (rewrite.kept == binary.bytes.size()) {
      wheel_.patch(binary.member, rewrite.edit);
    } else {
      wheel_.replace_with_file(binary.member, write_copy(binary, rewrite));
    }
  }

  void check_origin(const PeBinary& binary) const {
    const auto& origins = options_.search.origins;
    if (!origins || binary.file.empty() || binary.included) return;
    const auto has_it = [&](const fs::path& origin) { return is_inside(binary.file, origin); };
    if (std::ranges::none_of(*origins, has_it)) {
      fail("{} is not part of the build's environment", binary.file);
    }
  }

  void add(const std::string& member, const PeBinary& binary, const pe::Rewrite& rewrite) {
    check_origin(binary);
    if (binary.prepared.empty() || rewrite.kept != binary.bytes.size()) {
      wheel_.add_file(member, write_copy(binary, rewrite));
    } else {
      wheel_.add_file(member, binary.prepared, rewrite.edit, 0755, sha256(binary.bytes));
    }
    if (binary.file.empty()) {
      report_.warnings.push_back(
          fmt::format("{} is copied to {}, where Windows can find it", binary.member, member));
      return;
    }
    report_.supplied.push_back({binary.included ? Supplied::Way::included : Supplied::Way::bundled,
                                binary.file_name(), binary.name(), member, binary.bytes.size()});
    if (options_.windows.include_symbols) add_companion(member, binary, ".pdb");
    if (options_.windows.include_imports) add_companion(member, binary, ".lib");
  }

  void add_companion(const std::string& beside, const PeBinary& binary, const char* extension) {
    const fs::path file = fs::path(binary.file).replace_extension(extension);
    const std::string member = (fs::path(beside).parent_path() / file.filename()).generic_string();
    if (!fs::is_regular_file(file) || wheel_.find(member)) return;
    wheel_.add_file(member, file, {}, 0644);
    report_.supplied.push_back({Supplied::Way::included, file.filename().string(), file.string(),
                                member, fs::file_size(file)});
  }

  wheel::Wheel& wheel_;
  const Load& load_;
  const Layout& layout_;
  const OpenOptions& options_;
  const RepairRules& rules_;
  Report& report_;
  std::optional<TempDir> scratch_;
};

}  // namespace

void relink_pe(wheel::Wheel& wheel, const Load& load, const Layout& layout,
               const OpenOptions& options, const RepairRules& rules, Report& report) {
  Relinker(wheel, load, layout, options, rules, report).run();
}

}  // namespace felloe::linkage

#include "binary/macho/editor.hpp"

#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "binary/macho/file.hpp"
#include "binary/macho/signature.hpp"

namespace felloe::macho {
namespace {

constexpr std::uint64_t signature_command_size = 16;

void put_number(Bytes& bytes, std::uint64_t at, std::uint64_t number, std::size_t size = 4) {
  for (std::size_t i = 0; i < size; ++i)
    bytes.at(at + i) = static_cast<std::uint8_t>(number >> (8 * i));
}

Bytes copy_of(ByteView bytes) {
  return {bytes.begin(), bytes.end()};
}

class ImageEditor {
 public:
  ImageEditor(ByteView bytes, const Changes& changes) : image_(bytes), changes_(changes) {}

  Edit plan() {
    if (!image_.is_loadable()) return {};
    edit_commands();
    if (!is_changed_ && !is_refused(image_, check_signature(image_))) return {};
    const bool has_signature = image_.find(lc::signature) != nullptr;
    // An Intel Mac loads unsigned code, so a signature that has no room is no reason to fail.
    const bool signs = has_signature || image_.cpu() == cpu::arm64 ||
                       (commands_end() + signature_command_size <= room() && ends_in_tables());
    if (signs && !has_signature) add_signature_command();
    if (commands_end() > room()) {
      throw Error(fmt::format("its load commands need {} bytes more than the linker left for them",
                              commands_end() - room()),
                  "link it with -Wl,-headerpad_max_install_names");
    }
    return signs ? plan_signed() : Edit{.patches = {{0, new_head()}}};
  }

 private:
  void add_path_command(ByteView fields, std::string_view path) {
    Bytes command = copy_of(fields);
    append(command, ByteView(path));
    command.resize(aligned(command.size() + 1, image_.is_wide() ? 8 : 4));
    put_number(command, 4, command.size());
    commands_.push_back(std::move(command));
    is_changed_ = true;
  }

  void keep_with_path(const LoadCommand& command, std::string_view path) {
    if (path == command.path()) {
      commands_.push_back(copy_of(command.bytes));
    } else {
      add_path_command(command.bytes.sub(0, command.field(8)), path);
    }
  }

  void edit_commands() {
    Strings rpaths;
    for (const LoadCommand& command : image_.commands()) {
      if (command.loads_library()) {
        const auto renamed = changes_.renamed_libraries.find(std::string(command.path()));
        keep_with_path(command, renamed == changes_.renamed_libraries.end() ? command.path()
                                                                            : renamed->second);
      } else if (command.type == lc::install_name && changes_.install_name) {
        keep_with_path(command, *changes_.install_name);
      } else if (command.type != lc::rpath) {
        commands_.push_back(copy_of(command.bytes));
      } else if (has(changes_.removed_rpaths, command.path()) || has(rpaths, command.path())) {
        is_changed_ = true;
      } else {
        rpaths.emplace_back(command.path());
        commands_.push_back(copy_of(command.bytes));
      }
    }
    for (const std::string& rpath : changes_.added_rpaths) {
      if (has(rpaths, rpath)) continue;
      rpaths.push_back(rpath);
      Bytes fields;
      for (const std::uint32_t field : {lc::rpath, 0U, 12U}) append(fields, field);
      add_path_command(fields, rpath);
    }
  }

  void add_signature_command() {
    Bytes& command = commands_.emplace_back(signature_command_size);
    put_number(command, 0, lc::signature);
    put_number(command, 4, signature_command_size);
  }

  std::uint64_t commands_end() const {
    std::uint64_t end = image_.header_size();
    for (const Bytes& command : commands_) end += command.size();
    return end;
  }

  // Where the first content lies.
  std::uint64_t room() const {
    std::uint64_t first = image_.bytes().size();
    for (const Section& section : image_.sections()) {
      if (section.is_in_file && section.size != 0) first = std::min(first, section.offset);
    }
    for (const Segment& segment : image_.segments()) {
      if (segment.offset != 0 && segment.file_size != 0) first = std::min(first, segment.offset);
    }
    return first;
  }

  // The header and the commands, with zeros over what is left of the old ones.
  Bytes new_head() const {
    Bytes head = copy_of(image_.bytes().sub(0, image_.header_size()));
    for (const Bytes& command : commands_) append(head, command);
    put_number(head, 16, commands_.size());
    put_number(head, 20, head.size() - image_.header_size());
    head.resize(std::max<std::uint64_t>(head.size(), image_.commands_end()));
    return head;
  }

  bool ends_in_tables() const {
    if (image_.segments().empty()) return false;
    const Segment& last = image_.segments().back();
    return last.name == "__LINKEDIT" && last.offset + last.file_size == image_.bytes().size();
  }

  // The first command of that type, or the last.
  Bytes& command_of_type(std::uint32_t type, bool takes_last) {
    const auto is_meant = [&](const Bytes& command) {
      return ByteView(command).read<std::uint32_t>(0) == type;
    };
    if (takes_last) return *std::find_if(commands_.rbegin(), commands_.rend(), is_meant);
    return *std::ranges::find_if(commands_, is_meant);
  }

  // The signature belongs to the last segment, which has to grow with it.
  void place_signature(std::uint64_t start, std::uint64_t end) {
    constexpr std::uint64_t largest_page = 16384;
    Bytes& signature = command_of_type(lc::signature, false);
    put_number(signature, 8, start);
    put_number(signature, 12, end - start);
    const Segment& tables = image_.segments().back();
    const std::size_t word = image_.is_wide() ? 8 : 4;
    Bytes& segment = command_of_type(image_.is_wide() ? lc::wide_segment : lc::segment, true);
    const std::uint64_t size = end - tables.offset;
    put_number(segment, 24 + word, std::max(tables.memory_size, aligned(size, largest_page)), word);
    put_number(segment, 24 + 3 * word, size, word);
  }

  Edit plan_signed() {
    if (!ends_in_tables()) fail("it cannot be signed, as it does not end with __LINKEDIT");
    const ByteView old = image_.bytes();
    const LoadCommand* command = image_.find(lc::signature);
    const std::uint64_t kept = command != nullptr ? command->field(8) : old.size();
    if (command != nullptr &&
        (kept + command->field(12) != old.size() || kept < image_.segments().back().offset))
      fail("its signature is not at the end of the file");
    const std::uint64_t start = aligned(kept, 16);
    // An edit cannot shorten a file. Zeros may follow a signature, as they do after Apple's tool.
    const std::uint64_t end = std::max<std::uint64_t>(
        old.size(), start + ad_hoc_signature_size(start, changes_.identifier));
    place_signature(start, end);

    const Bytes head = new_head();
    Bytes ending(start - kept);
    const std::vector<ByteView> code{head, old.sub(0, kept).from(head.size()), ending};
    append(ending, ad_hoc_signature(image_, code, changes_.identifier));
    ending.resize(end - kept);

    const std::uint64_t overwritten = old.size() - kept;
    Edit edit{.patches = {{0, head}}, .tail = copy_of(ByteView(ending).from(overwritten))};
    if (overwritten != 0)
      edit.patches.push_back({kept, copy_of(ByteView(ending).sub(0, overwritten))});
    return edit;
  }

  Image image_;
  const Changes& changes_;
  std::vector<Bytes> commands_;
  bool is_changed_ = false;
};

// A slice that grows may move the next one, so the file is laid out anew.
Edit plan_universal_edit(ByteView bytes, const Changes& changes) {
  std::vector<Slice> slices = slices_of(bytes);
  std::list<Bytes> edited;
  for (Slice& slice : slices) {
    if (!is_image(slice.bytes)) continue;
    const Edit edit = ImageEditor(slice.bytes, changes).plan();
    if (!edit.empty()) slice.bytes = edited.emplace_back(edited_copy(slice.bytes, edit));
  }
  if (edited.empty()) return {};
  Bytes whole = join_slices(slices);
  Edit edit;
  if (whole.size() > bytes.size()) edit.tail = copy_of(ByteView(whole).from(bytes.size()));
  whole.resize(bytes.size());
  edit.patches.push_back({0, std::move(whole)});
  return edit;
}

}  // namespace

Edit plan_edit(ByteView bytes, const Changes& changes) {
  if (is_universal(bytes)) return plan_universal_edit(bytes, changes);
  return ImageEditor(bytes, changes).plan();
}

}  // namespace felloe::macho

#include "linkage/elf/relink.hpp"

#include <algorithm>
#include <deque>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/paged.hpp"
#include "base/parallel.hpp"
#include "binary/elf/editor.hpp"
#include "linkage/closure_digests.hpp"
#include "linkage/elf/system.hpp"
#include "linkage/format.hpp"
#include "linkage/python_code.hpp"

namespace felloe::linkage {
namespace {

// The file that stands for a library of this machine.
struct Prepared {
  fs::path file;
  Digest digest;
};

// A binary as it will be in the wheel.
struct Output {
  const Load* load = nullptr;
  std::size_t index = 0;
  std::string member;
  fs::path installed;
  elf::Changes changes;
  Strings path;            // its search path so far
  bool gained = false;     // an entry was added to that
  bool essential = false;  // it would not load without the changes
  Edit edit;

  const Object& object() const { return load->objects[index]; }
  const ElfBinary& binary() const { return elf_of(object()); }
};

// The objects that `start` reaches through objects of one kind, itself first.
std::vector<std::size_t> reached(const Load& load, std::size_t start, Source through) {
  std::vector<std::size_t> found{start};
  std::set<std::size_t> seen{start};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const Link& link : load.objects[found[i]].links) {
      if (link.object != no_object && link.source == through && seen.insert(link.object).second) {
        found.push_back(link.object);
      }
    }
  }
  return found;
}

// A script that runs the program which was moved to `program`, below site-packages.
std::string launcher_script(const std::string& program) {
  return replace_all(embedded_file("repair/launcher.txt"), "@PROGRAM@", python_string(program));
}

class Relinker {
 public:
  Relinker(wheel::Wheel& wheel, const ElfRelinking& job, Report& report)
      : wheel_(wheel), job_(job), installation_(job.contents.installation), report_(report) {}

  void run() {
    prepare_libraries();
    job_.graph.for_each_shipped([&](const Load& load, const Object& object) {
      const ElfBinary& binary = elf_of(object);
      const auto index = static_cast<std::size_t>(&object - load.objects.data());
      if (!binary.member.empty()) {
        outputs_.push_back({&load, index, binary.member, binary.installed});
      }
    });
    // Planning a file adds the libraries that it needs to the end.
    for (std::size_t i = 0; i < outputs_.size(); ++i) plan(outputs_[i]);
    if (!job_.rules.may_edit) {
      refuse_edits();
      return;
    }
    parallel_for(outputs_.size(), [&](std::size_t i) { make_edit(outputs_[i]); });
    for (Output& output : outputs_) apply(output);
  }

 private:
  void prepare_libraries() {
    std::vector<std::pair<const ElfBinary*, Prepared*>> work;
    job_.graph.for_each_shipped([&](const Load&, const Object& object) {
      const ElfBinary* binary = &elf_of(object);
      if (!binary->file.empty()) work.emplace_back(binary, &prepared_[binary]);
    });
    std::ranges::stable_sort(work, std::greater(),
                             [](const auto& item) { return item.first->bytes.size(); });
    parallel_for(work.size(), [&](std::size_t i) {
      const auto& [binary, prepared] = work[i];
      const auto& prepare = job_.options.prepare_library;
      prepared->file = prepare ? prepare(binary->file) : binary->file;
      const MappedFile mapped(prepared->file);
      Sha256 hash;
      PagedView{mapped.view(), true}.stream(mapped.view(),
                                            [&](ByteView piece) { hash.update(piece); });
      prepared->digest = hash.finish();
    });
  }

  // One name must not stand for different code in two wheels, as a process keeps the first that it
  // loads. So the hash covers everything that the library will be bound to.
  std::string hashed_name(const Load& load, std::size_t index) {
    const auto content = [this](const Object& object) {
      const ElfBinary& part = elf_of(object);
      return part.file.empty() ? wheel_.digest(part.member) : prepared_.at(&part).digest;
    };
    const Digest digest = closures_.try_emplace(&load, load, content).first->second.of(index);
    std::string name = elf_of(load.objects[index]).file.filename();
    return name.insert(std::min(name.find('.'), name.size()), "-" + digest.hex().substr(0, 8));
  }

  // The way from the prefix to site-packages differs between Pythons and systems, so the files
  // outside site-packages get copies of their own.
  fs::path bundle(const Output& asker, const Link& link) {
    const std::string name = hashed_name(*asker.load, link.object);
    const std::string member =
        installation_.in_site_packages(asker.installed)
            ? fmt::format("{}/{}", job_.rules.folder, name)
            : fmt::format("{}/data/lib/{}/{}", wheel_.data_folder(), job_.rules.folder, name);
    fs::path installed = installation_.path_of(wheel_.location(member));
    if (bundled_.insert(member).second && !wheel_.find(member)) {
      Output& added = outputs_.emplace_back(Output{asker.load, link.object, member, installed});
      added.changes.soname = name;
      added.essential = true;
      const ElfBinary& binary = added.binary();
      report_.supplied.push_back({Supplied::Way::bundled, std::string(base_name(link.name)),
                                  binary.file, member, fs::file_size(prepared_.at(&binary).file)});
    }
    return installed;
  }

  bool needs_site_packages(const Output& output) const {
    const bool opens = !job_.dlopen_folders.empty() && imports_any(output.binary(), {"dlopen"});
    return opens || std::ranges::any_of(output.object().links, [&](const Link& link) {
             if (link.source == Source::outside) return true;
             return (link.source == Source::wheel || link.source == Source::distribution) &&
                    link.via == Via::name &&
                    installation_.in_site_packages(
                        elf_of(output.load->objects[link.object]).installed);
           });
  }

  void move_script(Output& output) const {
    const wheel::Location location = wheel_.location(output.member);
    if (location.scheme != wheel::Scheme::scripts || !output.binary().elf.is_program() ||
        !output.binary().file.empty() || !needs_site_packages(output)) {
      return;
    }
    output.member = fmt::format("{}.scripts/{}", wheel_.name().distribution, location.path);
    output.installed = installation_.site_packages() / output.member;
    output.essential = true;
  }

  // Absolute entries name the build machine, and others count from the current folder. An $ORIGIN
  // entry stays even where it leaves the wheel: other wheels, and dlopen(), may depend on it.
  void keep_entries(Output& output) const {
    const ElfBinary& binary = output.binary();
    const fs::path from = binary.installed.parent_path();
    for (std::string entry : binary.search_path()) {
      if (const auto relative = below_origin(entry)) {
        if (binary.member.empty()) continue;
        if (output.installed != binary.installed) {
          const auto folder = installation_.follow(from, *relative);
          if (!folder) continue;
          entry = origin_entry(output.installed.parent_path(), *folder);
        }
      } else if (!entry.starts_with('/') ||
                 std::ranges::none_of(job_.options.search.site_folders, [&](const fs::path& site) {
                   return is_inside(entry, fs::absolute(site));
                 })) {
        continue;
      }
      if (!has(output.path, entry)) output.path.push_back(entry);
    }
  }

  static void add_entry(Output& output, const std::string& entry) {
    if (has(output.path, entry)) return;
    if (contains(entry, ":")) fail("{} cannot be on a search path, as it has a colon", entry);
    output.path.push_back(entry);
    output.gained = true;
  }

  // Makes `output` find the file at `installed` by its name.
  void reach(Output& output, const fs::path& installed) const {
    const fs::path from = output.installed.parent_path();
    for (const std::string& entry : output.path) {
      const auto relative = below_origin(entry);
      if (relative && installation_.follow(from, *relative) == installed.parent_path()) return;
    }
    const bool crosses = installation_.in_site_packages(installed) &&
                         !installation_.in_site_packages(output.installed);
    if (crosses || wheel_.location(output.member).scheme == wheel::Scheme::headers) {
      throw Error(fmt::format("{} needs {}, but no relative path leads there in every environment",
                              output.member, installed.filename()),
                  "install it inside the package");
    }
    add_entry(output, origin_entry(from, installed.parent_path()));
  }

  // The name under which `output` now finds the library.
  std::string provide(Output& output, const Link& link) {
    const Object& library = output.load->objects[link.object];
    if (link.source == Source::site) {
      add_entry(output, library.found_at.parent_path().lexically_normal());
      return library.found_at.filename();
    }
    const fs::path installed =
        link.source == Source::outside ? bundle(output, link) : elf_of(library).installed;
    const ElfBinary* found =
        installation_.search(output.installed.parent_path(), output.path, installed.filename());
    if (found == nullptr) {
      reach(output, installed);
    } else if (found != &elf_of(library) && link.via == Via::name &&
               !same_code(*found, elf_of(library))) {
      fail("{} needs {}, but would find {} first", output.member, elf_of(library).name(),
           found->name());
    }
    return installed.filename();
  }

  // What a library that cannot be edited needs, and cannot find alone, is loaded ahead of it.
  void preload_for(Output& output, const Link& link) {
    for (const std::size_t index : reached(*output.load, link.object, link.source)) {
      const Object& object = output.load->objects[index];
      for (const Link& next : object.links) {
        if (next.source != link.source || next.via == Via::own_path || next.via == Via::path)
          continue;
        if (link.source == Source::distribution &&
            installation_.search(elf_of(object).installed.parent_path(),
                                 elf_of(object).search_path(), next.name) != nullptr) {
          continue;
        }
        output.changes.add_needed.push_back(provide(output, next));
      }
    }
  }

  void drop_libpython(Output& output, const Link& link) {
    if (elf_of(output.load->objects[0]).elf.is_program()) {
      throw Error(
          fmt::format("{} needs {}, which many Pythons lack and no wheel may bundle",
                      output.load->describe(output.object()), link.name),
          "make the program an entry point, or leave the library to its users with --exclude "
          "(repair.exclude in a recipe)");
    }
    output.changes.remove_needed.push_back(link.name);
    output.essential = true;
    report_.warnings.push_back(
        fmt::format("removed the link from {} to {}; the interpreter has its symbols",
                    output.member, link.name));
  }

  void plan_link(Output& output, const Link& link) {
    if (link.source == Source::python) {
      drop_libpython(output, link);
      return;
    }
    if (link.replaced_versions) {
      output.changes.add_needed.push_back(provide(output, link));
      extend(output.changes.remove_versions, *link.replaced_versions);
      output.essential = true;
      return;
    }
    std::string name(base_name(link.name));
    if (link.source == Source::wheel || link.source == Source::outside ||
        link.source == Source::distribution || link.source == Source::site) {
      const bool in_place =
          output.binary().file.empty() && output.installed == output.binary().installed;
      if (link.via == Via::path && link.source == Source::wheel && in_place) return;
      name = provide(output, link);
      output.essential |= link.via == Via::name || link.source == Source::site;
      if (!output.load->objects[link.object].shipped()) preload_for(output, link);
    } else if (below_origin(link.name)) {
      return;
    }
    if (name == link.name) return;
    output.changes.rename_needed[link.name] = name;
    output.essential = true;
  }

  void plan(Output& output) {
    const ElfBinary& binary = output.binary();
    const elf::Linking& linking = binary.linking();
    move_script(output);
    keep_entries(output);
    for (const Link& link : output.object().links) plan_link(output, link);
    if (!job_.dlopen_folders.empty() && installation_.in_site_packages(output.installed) &&
        imports_any(binary, {"dlopen", "dlmopen"})) {
      for (const fs::path& folder : job_.dlopen_folders) reach(output, folder / "library");
    }
    const bool has_tag = linking.rpath || linking.runpath;
    const bool stale_rpath = linking.rpath && linking.runpath && linking.rpath != linking.runpath;
    if (output.path != binary.search_path() || (has_tag && output.path.empty()) || stale_rpath) {
      // An RPATH also serves the libraries below, and LD_LIBRARY_PATH cannot override it.
      const bool runpath = linking.runpath && !output.gained;
      output.changes.search_path = {
          output.path, runpath ? elf::SearchPath::Kind::runpath : elf::SearchPath::Kind::rpath};
    }
    const std::string loader = loader_path(job_.contents.target);
    if (job_.portable && binary.elf.is_program() &&
        linking.interpreter.value_or(loader) != loader) {
      output.changes.interpreter = loader;
      output.essential = true;
    }
    output.changes.make_dynamic_writable = job_.contents.target.libc == Libc::glibc;
    const ExecutableStack stack = job_.rules.executable_stack;
    output.changes.clear_executable_stack =
        stack == ExecutableStack::clear ||
        (stack == ExecutableStack::refuse && !binary.elf.is_program());
  }

  void refuse_edits() const {
    for (const Output& output : outputs_) {
      if (output.essential || !output.binary().file.empty()) {
        fail("{} would have to be edited, and editing is turned off", output.member);
      }
    }
  }

  void make_edit(Output& output) const {
    const ElfBinary& binary = output.binary();
    std::optional<MappedFile> other;
    if (!binary.file.empty() && prepared_.at(&binary).file != binary.file) {
      other.emplace(prepared_.at(&binary).file);
    }
    output.edit = within("cannot edit " + binary.name(), [&] {
      return elf::plan_edit(other ? other->view() : binary.bytes, output.changes);
    });
  }

  void apply(Output& output) {
    const ElfBinary& binary = output.binary();
    if (!binary.file.empty()) {
      const Prepared& prepared = prepared_.at(&binary);
      wheel_.add_file(output.member, prepared.file, std::move(output.edit), 0755, prepared.digest);
      return;
    }
    if (binary.elf.is_program() && !output.edit.empty() &&
        elf::needs_recent_kernel(elf::File(binary.bytes, output.edit))) {
      report_.warnings.push_back(output.member +
                                 " had no room for its edit, and now needs Linux 5.18 or later");
    }
    wheel_.patch(binary.member, std::move(output.edit));
    if (output.member == binary.member) return;
    // Installers make every script executable, whatever its mode, but no other file.
    wheel_.add(output.member, wheel_.content(binary.member), 0755);
    wheel_.remove(binary.member);
    wheel_.add(binary.member, ByteView(launcher_script(output.member)), 0755);
  }

  wheel::Wheel& wheel_;
  const ElfRelinking& job_;
  const Installation& installation_;
  Report& report_;
  std::map<const ElfBinary*, Prepared> prepared_;
  std::map<const Load*, ClosureDigests> closures_;
  std::deque<Output> outputs_;
  std::set<std::string> bundled_;
};

}  // namespace

void relink_elf(wheel::Wheel& wheel, const ElfRelinking& job, Report& report) {
  Relinker(wheel, job, report).run();
}

}  // namespace felloe::linkage

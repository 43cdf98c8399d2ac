#include "linkage/pe/inclusion.hpp"

#include <algorithm>

#include "linkage/pe/names.hpp"

namespace felloe::linkage {
namespace {

class PeInclusion : public Inclusion {
 public:
  PeInclusion(const wheel::Wheel& wheel, std::string default_folder, DllResolver& resolver)
      : wheel_(wheel), default_folder_(std::move(default_folder)), resolver_(resolver) {}

  // Bare names may be divided as the folders of PATH are.
  Strings split_request(const std::string& request) const override {
    if (request.find_first_of("/\\=") != request.npos) return {request};
    Strings names = split(replace_all(request, ":", ";"), ";");
    std::erase(names, "");
    return names;
  }

  std::string default_folder() const override { return default_folder_; }

  bool is_folder(const std::string& target, const fs::path& file) const override {
    return file.has_extension() && !fs::path(target).has_extension();
  }

  std::vector<fs::path> locate(const std::string& source) override {
    return resolver_.locate(source);
  }

  bool wheel_has_library(const std::string& name) const override {
    return std::ranges::any_of(resolver_.binaries(), [&](const auto& binary) {
      return matches_any_case({name}, binary->file_name());
    });
  }

  // A DLL has no second name.
  bool is_own_name(const fs::path&) override { return true; }

  // relink_pe() reports the binaries, once it has added them.
  std::optional<DataFile> add(const IncludedFile& file, Report&) override {
    if (!members_.insert(file.member).second) return std::nullopt;
    if (wheel_.find(file.member)) {
      // An earlier repair may have put it there, and edited it.
      if (pe::has_magic(wheel_.head(file.member))) return std::nullopt;
      return DataFile{file.path};
    }
    PeBinary* binary = resolver_.include(file.path, file.member);
    if (binary == nullptr) return DataFile{file.path};
    binary->preloaded = file.named;
    return std::nullopt;
  }

 private:
  const wheel::Wheel& wheel_;
  std::string default_folder_;
  DllResolver& resolver_;
  std::set<std::string> members_;
};

}  // namespace

std::unique_ptr<Inclusion> pe_inclusion(const wheel::Wheel& wheel, std::string default_folder,
                                        DllResolver& resolver) {
  return std::make_unique<PeInclusion>(wheel, std::move(default_folder), resolver);
}

}  // namespace felloe::linkage

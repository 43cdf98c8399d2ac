// What all compilers from conda-forge share. They come with CMake, Ninja, make and pkg-config, also
// answer to gcc and g++ whatever they are, and see none of the host's headers and libraries.
#pragma once

#include "toolchain/toolchain.hpp"
#include "toolchain/wrappers.hpp"

namespace felloe::toolchain {

class CondaCompilers : public Compilers {
 public:
  void install(const Request& request, Installation& installation, Variables& variables) final;
  void configure(const Request& request, const Installation& installation,
                 Variables& variables) const final;
  std::string cmake_lines(const Request& request, const Installation& installation) const final;
  void extend_search(LibrarySearch& search) const final { search.hermetic = true; }
  std::vector<sbom::Package> packages(const Installation& installation,
                                      const JobVariables& variables) const final;
  fs::path meson_cross_file() const final { return meson_cross_file_; }

 protected:
  // What lets build systems compile for a machine that is not this one.
  struct Cross {
    std::string meson_file;
    std::string emulator_script;  // becomes bin/emulate, which runs a program of the target
  };
  struct Wrappers {
    FolderContent content;
    std::optional<Cross> cross;
  };

  static wrapper::Settings wrapper_settings(const Request& request,
                                            const Installation& installation);

 private:
  // Installs the compilers and the recipe's packages.
  virtual Wrappers install_compilers(const Request& request, Installation& installation,
                                     Variables& variables) = 0;
  // The lines that name the target to CMake. They are asked for in a cross build alone.
  virtual std::string cross_cmake_lines(const Request& request,
                                        const Installation& installation) const = 0;

  bool is_cross() const { return !meson_cross_file_.empty(); }

  fs::path meson_cross_file_;
};

}  // namespace felloe::toolchain

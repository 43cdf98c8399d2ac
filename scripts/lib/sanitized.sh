# shellcheck shell=bash
# Sourced by scripts/sanitize and scripts/fuzz, which share the build in build/sanitize.
# shellcheck source=scripts/lib/provision.sh
source "$(dirname "${BASH_SOURCE[0]}")/provision.sh"

# build_sanitized TARGET...
build_sanitized() {
  need_programs clang clang++=clang ld.lld=lld llvm-symbolizer=llvm python3 openssl osslsigncode \
    lz4 zstd
  local version
  version=$(clang -dumpversion)
  # Some releases have the sanitizers in a package of their own.
  [ -e "$(clang -print-file-name="libclang_rt.fuzzer-$(uname -m).a")" ] ||
    need_packages "libclang-rt-${version%%.*}-dev"
  configure sanitize
  cmake --build "$work/sanitize" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "$@" >&2
}

run_fuzz_targets() { python3 "$root/fuzz/run.py" --folder "$work/sanitize" "$@"; }

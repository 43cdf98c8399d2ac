# shellcheck shell=bash
# Sourced by the scripts. Each need_* function installs what is missing and does nothing otherwise.
# Without root, whatever can live in a folder goes under build/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=${FELLOE_BUILD_DIR:-$root/build}
venv=$work/venv
unpacked=$work/unpacked
export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$unpacked/usr
libraries=(libcli11-dev libdeflate-dev libfmt-dev liblz4-dev libssl-dev libtomlplusplus-dev
           libzstd-dev nlohmann-json3-dev zlib1g-dev)
test_libraries=(libgtest-dev librapidcheck-dev)

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $1"; [ -z "${2:-}" ] || say "hint: $2"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only where it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { say "$output"; return 1; }
}

can_install() {
  [ -z "${FELLOE_NO_ROOT:-}" ] && have apt-get || return 1
  [ "$(id -u)" = 0 ] && return
  have sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o Acquire::Retries=3
             -o DPkg::Lock::Timeout=300)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  say "installing $*"
  # One unreachable source fails the update, though the others may have all that is needed.
  [ -n "${apt_updated:-}" ] || quietly "${apt[@]}" update || true
  apt_updated=1
  quietly "${apt[@]}" install --yes --no-install-recommends "$@" || die "apt could not install $*"
}

# apt_unpack_for ARCHITECTURE FOLDER PACKAGE...
# apt checks signatures and hashes as usual, but keeps its lists and downloads in our folder.
apt_unpack_for() {
  local state=$work/apt/$1 folder=$2 package
  local apt=(apt-get -o Acquire::Retries=3 -o Debug::NoLocking=1 -o "Dir::Cache=$state"
             -o "Dir::State::Lists=$state/lists" -o "APT::Architecture=$1" -o "APT::Architectures=$1")
  shift 2
  say "unpacking $* into $folder"
  mkdir -p "$state/lists/partial" "$state/archives/partial" "$folder/done"
  quietly "${apt[@]}" update || true
  for package; do
    (cd "$state" && rm -f ./*.deb && quietly "${apt[@]}" download "$package" &&
      dpkg-deb --extract ./*.deb "$folder") || die "apt could not download $package"
    touch "$folder/done/$package"
  done
}

installed() { [[ $(dpkg-query --status "$1" 2>/dev/null) == *"ok installed"* ]]; }

# need_programs PROGRAM[=PACKAGE]...
need_programs() {
  local entry missing=()
  for entry; do have "${entry%=*}" || missing+=("${entry#*=}"); done
  [ ${#missing[@]} != 0 ] || return 0
  can_install || die "these are missing, and only root can install them: ${missing[*]}" \
    "on Debian or Ubuntu, run: apt-get install ${missing[*]}"
  apt_install "${missing[@]}"
}

# need_packages PACKAGE...: packages of plain files, such as headers and static libraries.
# Where there is no apt, they are left for CMake to find.
need_packages() {
  local package missing=()
  have apt-get || return 0
  for package; do
    installed "$package" || [ -e "$unpacked/done/$package" ] || missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  if can_install; then
    apt_install "${missing[@]}"
  else
    apt_unpack_for "$(dpkg --print-architecture)" "$unpacked" "${missing[@]}"
  fi
}

need_venv() {
  "$venv/bin/python" -c 'import pip' 2>/dev/null && return
  need_programs python3
  if ! python3 -c 'import ensurepip' 2>/dev/null && can_install; then apt_install python3-venv; fi
  if python3 -c 'import ensurepip' 2>/dev/null; then
    python3 -m venv --clear "$venv"
  else  # Debian ships pip's wheel apart from Python
    need_packages python3-pip-whl
    python3 -m venv --clear --without-pip "$venv"
    local wheel
    for wheel in {"$unpacked",}/usr/share/python-wheels/pip-*.whl; do [ -e "$wheel" ] && break; done
    quietly "$venv/bin/python" "$wheel/pip" install --no-index "$wheel"
  fi
}

# need_python_tools NAME...: puts them on PATH, at the versions in scripts/lib/tools.txt.
need_python_tools() {
  local pins=$root/scripts/lib/tools.txt stamp
  stamp=$venv/installed-$({ echo "$*"; cat "$pins"; } | cksum | tr ' ' -)
  if [ ! -e "$stamp" ] || [ ! -x "$venv/bin/python" ]; then
    need_venv
    say "installing $* into $venv"
    quietly "$venv/bin/python" -m pip install --constraint "$pins" "$@" ||
      die "pip could not install $*"
    touch "$stamp"
  fi
  export PATH=$venv/bin:$PATH
}

need_cmake() {
  have cmake && have ninja && return
  if can_install; then need_programs cmake ninja=ninja-build; else need_python_tools cmake ninja; fi
}

# It is obtained as felloe obtains it.
need_micromamba() {
  have micromamba && return
  local prefix=$work/micromamba
  if [ ! -x "$prefix/bin/micromamba" ]; then
    need_venv
    say "installing micromamba into $prefix"
    quietly "$venv/bin/python" -I "$root/data/python/obtain_micromamba.py" "$prefix/bin" ||
      die "micromamba could not be installed"
  fi
  mkdir -p "$venv/bin"
  ln -sf "$prefix/bin/micromamba" "$venv/bin/micromamba"
  export PATH=$venv/bin:$PATH
}

# configure PRESET [-DNAME=VALUE]...: makes build/PRESET ready to compile. Options stay set there.
configure() {
  local preset=$1 folder=$work/$1
  shift
  [ -n "${CXX:-}" ] || need_programs g++
  need_cmake
  need_packages "${libraries[@]}"
  if [[ $preset != release || $* == *FELLOE_TESTS=ON* ]]; then
    need_packages "${test_libraries[@]}"
  fi
  # Only in a new folder: in any other, ccache would start by compiling everything again.
  if have ccache && [ "$preset" != sanitize ] && [ ! -e "$folder/build.ninja" ]; then
    set -- -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "$@"
  fi
  quietly cmake -S "$root" -B "$folder" --preset "$preset" "$@" ||
    die "CMake could not configure $folder"
}

# Exports FELLOE: the program that the user names there, or else a fresh build.
need_felloe() {
  [ -n "${FELLOE:-}" ] || "$root/scripts/build"
  export FELLOE=${FELLOE:-$work/release/felloe}
}

# need_test_tools [PYTEST-ARGUMENT]...: what the end-to-end tests that these choose have declared.
# It sets `all_tests` unless the arguments leave some tests out.
# shellcheck disable=SC2034
need_test_tools() {
  local list kind name programs=() tools=() micromamba=
  need_packages python3-dev python3-venv
  need_python_tools pytest pytest-timeout pytest-xdist
  list=$(mktemp)
  if ! (cd "$root" && quietly pytest "$@" -n 0 --collect-only -qq "--write-needs=$list"); then
    rm -f "$list"
    die "pytest found no tests to run"
  fi
  all_tests=
  while read -r kind name; do
    case $kind in
      program) programs+=("$name") ;;
      python) tools+=("$name") ;;
      micromamba) micromamba=1 ;;
      all-tests) all_tests=1 ;;
    esac
  done <"$list"
  rm -f "$list"
  need_programs "${programs[@]}"
  need_python_tools "${tools[@]}"
  [ -z "$micromamba" ] || need_micromamba
}

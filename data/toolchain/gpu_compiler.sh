# shellcheck shell=sh disable=SC2154
# The body of the wrapper of nvcc or hipcc. The lines in front of it set these:
#   compiler, ccache    programs; ccache may be empty
#   host                the C++ compiler's wrapper, for nvcc alone
#   first               quoted words for every call
#   targets             quoted words for a call that names no GPU target itself

for argument; do
  shift
  case $argument in
    # The build machine's own GPU, if it has one, is not what the wheel is for.
    -arch=native | --gpu-architecture=native | --offload-arch=native)
      [ -z "$targets" ] || continue
      ;;
    # nvcc cannot read GCC 14's standard headers as C++11.
    -std=c++11 | --std=c++11) [ -z "$host" ] || argument=-std=c++14 ;;
  esac
  set -- "$@" "$argument"
done

host_option=$host
for argument; do
  case $argument in
    -arch | -arch=* | -gencode* | --generate-code* | --gpu-architecture*) targets='' ;;
    --offload-arch=* | --amdgpu-target=*) targets='' ;;
    -ccbin* | --compiler-bindir*) host_option='' ;;
    -V | --version) exec "$compiler" "$@" ;;
  esac
done
[ -z "$host_option" ] || set -- -ccbin "$host_option" "$@"
eval "set -- $first $targets \"\$@\""

case $PWD in */CMakeScratch/* | */CMakeFiles/* | */meson-private*) ccache='' ;; esac
if [ -n "$ccache" ] && [ -n "${CCACHE_DIR-}" ]; then
  # The flags of the host's code are in its wrapper, where ccache would not see them.
  CCACHE_EXTRAFILES=$host${CCACHE_EXTRAFILES:+:$CCACHE_EXTRAFILES} exec "$ccache" "$compiler" "$@"
fi
exec "$compiler" "$@"

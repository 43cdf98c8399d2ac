# shellcheck shell=sh disable=SC2154
# The body of a compiler's wrapper. The lines in front of it set these; the lists hold quoted words.
#   compiler, ccache    programs; ccache may be empty
#   cache               felloe's cache folder
#   hermetic            set where the host's headers and libraries must stay out
#   keep_symbols        set where the linker must not strip
#   first, last         lists that go around the arguments of every call
#   link_first, link_last, library_first, program_last    the same for links
# It works with no variables at all, since Bazel clears them.

# Tells the job which folders and files from outside the build are used.
note() {
  [ -z "${FELLOE_WORK-}" ] || printf '%s %s\n' "$1" "$2" >>"$FELLOE_WORK/used"
}

of_host() {
  case $1 in
    "$cache"/*) return 1 ;;
    /usr/include | /usr/include/* | /usr/local/include | /usr/local/include/*) ;;
    /lib | /lib/* | /lib64 | /lib64/* | /usr/lib | /usr/lib/* | /usr/lib64 | /usr/lib64/*) ;;
    /usr/local/lib | /usr/local/lib/* | /usr/local/lib64 | /usr/local/lib64/*) ;;
    *) return 1 ;;
  esac
  [ -n "$hermetic" ]
}

# Succeeds if the folder $2 of the option $1 may be searched.
admit() {
  if of_host "$2"; then return 1; fi
  case $1:$2 in
    -L:/*) note L "$2" ;;
    -L:*) note L "$PWD/$2" ;;
    *:"$cache"/* | *:"${FELLOE_WORK-/}"/*) ;;
    *:/*) note I "$2" ;;
  esac
}

output=program inputs='' option=''
for argument; do
  shift
  if [ -n "$option" ]; then
    if admit "$option" "$argument"; then set -- "$@" "$option" "$argument"; fi
    option=''
    continue
  fi
  case $argument in
    -I | -L | -isystem | -idirafter) option=$argument; continue ;;
    -I*) admit -I "${argument#-I}" || continue ;;
    -L*) admit -L "${argument#-L}" || continue ;;
    -isystem*) admit -I "${argument#-isystem}" || continue ;;
    -c | -S | -E | -M | -MM | -fsyntax-only | *c-header | *c++-header) output=object ;;
    -r | -Wl,-r | -static | -static-pie) [ $output = object ] || output=other ;;
    -shared | --shared) [ $output = object ] || output=library ;;
    -s | -Wl,-s | -Wl,-S | -Wl,--strip-all | -Wl,--strip-debug) [ -z "$keep_symbols" ] || continue ;;
    # A private C++ runtime breaks exceptions between libraries; the hybrid does its job.
    -static-libstdc++ | -static-libgcc) [ -z "$hermetic" ] || continue ;;
    - | -Wl,* | -l*) inputs=yes ;;
    -*) ;;
    *.so | *.so.[0-9]* | *.a)
      inputs=yes
      case $hermetic:$argument in
        yes:*/libstdc++.so | yes:*/libstdc++.so.6) argument=-lstdc++ ;;
        yes:*/libgcc_s.so | yes:*/libgcc_s.so.1) argument=-lgcc_s ;;
        *:/*) note F "$argument" ;;
        *) note F "$PWD/$argument" ;;
      esac
      if of_host "$argument"; then
        echo "error: $argument is the host's; add its package to environment.packages" >&2
        exit 1
      fi
      ;;
    *) inputs=yes ;;
  esac
  set -- "$@" "$argument"
done

[ -z "${FELLOE_WORK-}" ] || set -- "-ffile-prefix-map=$FELLOE_WORK=/usr/src/felloe" "$@"
case $inputs:$output in
  :*) eval "set -- $first \"\$@\"" ;; # a question, such as --version
  *:object) eval "set -- $first \"\$@\" $last" ;;
  *:library) eval "set -- $first $link_first $library_first \"\$@\" $last $link_last" ;;
  *:program) eval "set -- $first $link_first \"\$@\" $last $link_last $program_last" ;;
  *) eval "set -- $first $link_first \"\$@\" $last" ;;
esac

# Checks of the configuration run in folders with random names, and would never hit.
case $PWD in */CMakeScratch/* | */CMakeFiles/* | */meson-private*) ccache='' ;; esac
if [ $output = object ] && [ -n "$ccache" ] && [ -n "${CCACHE_DIR-}" ]; then
  exec "$ccache" "$compiler" "$@"
fi
exec "$compiler" "$@"

# shellcheck shell=bash
# In ~/.bashrc: eval "$(felloe completions bash)"
_felloe() {
  mapfile -t COMPREPLY < <(felloe complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace; fi
}
complete -o default -F _felloe felloe

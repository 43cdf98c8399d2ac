# In ~/.zshrc, after compinit: eval "$(felloe completions zsh)"
_felloe() {
  local -a found
  found=(${(f)"$(felloe complete "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#found == 0 )); then
    _files
  elif [[ $found[1] == *= ]]; then
    compadd -Q -S '' -- $found
  else
    compadd -- $found
  fi
}
compdef _felloe felloe

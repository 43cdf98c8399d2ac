# In ~/.config/fish/config.fish: felloe completions fish | source
function __felloe_words
    felloe complete (commandline --cut-at-cursor --current-process | string collect) 2>/dev/null
end
complete --command felloe --no-files --condition 'count (__felloe_words) >/dev/null' --arguments '(__felloe_words)'

# shellcheck shell=sh disable=SC2154
# The body of a test's `python`. The line in front of it sets `wine` and `python`.
# Under wine, Python cannot start with its output going to a regular file, so that gets pipes.
if [ ! -f /dev/stdout ] && [ ! -f /dev/stderr ]; then
  exec "$wine" "$python" "$@"
fi
exec 4>&1
status=$({ { { "$wine" "$python" "$@" 3>&- 4>&- 5>&-; echo $? >&3; } 2>&1 >&5 | cat >&2; } 5>&1 | cat >&4; } 3>&1)
exit "$status"

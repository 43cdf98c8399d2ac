"""Runs each check in a process of its own. Arguments are libraries to load first, globally."""

import itertools
import os
import subprocess
import sys

CODE = """
import ctypes, sys
for path in sys.argv[1:]:
    assert ctypes.CDLL(path, ctypes.RTLD_GLOBAL).neighbour() == 1
import demo
print(demo.answer())
"""

for number in itertools.count():
    command = [sys.executable, "-c", CODE, *sys.argv[1:]]
    answer = int(subprocess.check_output(command, env={**os.environ, "CHECK": str(number)}))
    assert answer != 0, f"check {number} fails"
    if answer < 0:
        break
assert number >= 18

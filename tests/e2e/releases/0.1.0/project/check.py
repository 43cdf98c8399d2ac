import os
import sys
from pathlib import Path

import demo

assert demo.answer() == int(os.environ.get("WANTED") or Path(sys.argv[1]).read_text())

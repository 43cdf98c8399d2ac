"""Prints, as JSON, the URL that twine uploads to for the named repository."""

import json
import sys

import twine.utils

if __name__ == "__main__":
    sections = twine.utils.get_config(twine.utils.DEFAULT_CONFIG_FILE)
    print(json.dumps(sections[sys.argv[1]]["repository"]))

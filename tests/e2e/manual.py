"""Reads the code blocks of the manual, and runs those of one page as a reader would."""

import os
import re
import shlex
import subprocess

from conftest import ROOT

PAGES = sorted(
    str(path.relative_to(ROOT))
    for path in [*ROOT.glob("*.md"), ROOT / "examples/README.md", *ROOT.glob("docs/**/*.md")]
)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]


def commands(language, text):
    lines = text.replace("\\\n", "").splitlines()
    if language == "console":
        return [line[2:] for line in lines if line.startswith("$ ")]
    return [line for line in lines if line]


def script(page):
    """The page's commands in order. A TOML block that starts with a file's name is saved as that
    file. The project's own scripts are left out, since the tests are one of them."""
    lines = []
    for language, text in blocks(page, "sh", "console", "toml"):
        if language != "toml":
            for command in commands(language, text):
                if "scripts/" not in command:
                    # A shown answer may be a verdict of "no", which `follow` tells from an error.
                    lines.append(command + (" || [ $? = 1 ]" if language == "console" else ""))
        elif name := re.match(r"# (\S+\.toml)\n", text):
            lines.append(f"printf %s {shlex.quote(text)} > {name[1]}")
    return "\n".join(lines)


class Desk:
    """Where a reader sits. `names` maps what a page makes up to what is really here."""

    def __init__(self, folder, root, felloe):
        self.folder, self.root, self.felloe = folder, root, felloe
        self.names = {"/shared/": f"{root}/shared/", "/srv/": f"{root}/srv/"}
        self.env = {"GITHUB_STEP_SUMMARY": root / "summary.md"}
        for role in "AUTHOR", "COMMITTER":
            self.env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.org"}
        self.program("felloe", f'exec {shlex.quote(str(felloe.program))} "$@"')
        self.program("pip", f'exec python -m pip "$@" --target {root}/installed')

    def program(self, name, text):
        path = self.root / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def follow(self, page):
        text = script(page)
        for name, value in self.names.items():
            text = text.replace(name, str(value))
        assert "example." not in text, "a made-up address has nothing in its place"
        path = f"{self.root}/bin:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-exc", text],
            cwd=self.folder,
            env=self.felloe.environment({**self.env, "PATH": path}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0 and "\nerror: " not in done.stdout, done.stdout
        return done.stdout

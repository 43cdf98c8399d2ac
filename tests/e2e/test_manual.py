"""The manual agrees with the program: generated pages, recipes, names, links and completions."""

import json
import os
import pty
import re
import shlex
import subprocess

import pytest
import tomllib

from conftest import ROOT
from manual import PAGES, blocks, commands
from rigs.servers import wait_for

pytestmark = pytest.mark.own_cache

GENERATED = {
    "commands": "commands.md",
    "keys": "recipe-keys.md",
    "rules": "rules.md",
    "schema": "felloe.schema.json",
}


@pytest.fixture
def schema(felloe):
    import jsonschema

    document = json.loads(felloe("reference", "schema").stdout)
    jsonschema.Draft7Validator.check_schema(document)
    return jsonschema.Draft7Validator(document)


def prose(page):
    return re.sub(r"^```.*?^```$", "", (ROOT / page).read_text(), flags=re.M | re.S)


@pytest.mark.parametrize("topic", GENERATED)
def test_generated_files_are_current(felloe, topic):
    saved = (ROOT / "docs" / GENERATED[topic]).read_text()
    assert felloe("reference", topic).stdout == saved, "run scripts/reference"


@pytest.mark.needs("jsonschema")
def test_every_recipe_that_is_shown_fits_the_schema_and_plans(schema, project):
    shown = [text for page in PAGES for _, text in blocks(page, "toml") if "[tool." not in text]
    for text in shown:
        recipe = tomllib.loads(text)
        schema.validate(recipe)
        if "source" not in recipe:  # which would be fetched
            project.write("docker/Dockerfile", "FROM scratch")
            project.recipe(text)
            pythons = [] if "python" in recipe.get("matrix", {}) else ["--python", "3.12"]
            assert project.plan(*pythons)["builds"], text
    saved = [ROOT / "felloe.toml", *ROOT.glob("examples/*/felloe.toml")]
    for file in [*saved, *ROOT.glob("corpus/**/*.toml")]:
        schema.validate(tomllib.loads(file.read_text()))


@pytest.mark.needs("jsonschema")
@pytest.mark.parametrize(
    "text",
    [
        "biuld.type = 'debug'",
        "build.tpye = 'debug'",
        "build.type = 'fast'",
        "build.ccache = 'yes'",
        "build.env = 'A=1'",
        "test.requires = { pytest = '8' }",
        "scan.exclude = [{ rule = 'BA3001' }]",
        "[[when]]\nbuild.ccache = false",
        "format = 2",
    ],
)
def test_the_schema_refuses_what_felloe_refuses(schema, project, text):
    project.recipe(text)
    project.felloe("plan", project.folder, code=2)
    assert not schema.is_valid(tomllib.loads(text))


def test_commands_flags_and_keys_in_the_prose_exist(felloe):
    listed = felloe("reference", "commands").stdout
    sections = {part.split("\n")[0]: part for part in listed.split("\n## ")[1:]}
    sections["show"] = sections["audit"]
    keys = {word.rstrip("=") for word in felloe("complete", "felloe build --set ").stdout.split()}
    tables = {key.partition(".")[0] for key in keys}
    wrong = []
    for page in PAGES:
        for span in re.findall(r"`([^`]+)`", prose(page)):
            if command := re.match(r"felloe (\w+)", span):
                known = "".join(text for name, text in sections.items() if command[1] in name)
                flags = re.findall(r" (--[\w-]+)", span)
                if not known or any(flag not in known + "--help" for flag in flags):
                    wrong.append((page, span))
            elif key := re.fullmatch(r"(\w+)\.(?!py$|json$|html$|toml$)[a-z-]+", span):
                wrong += [(page, span)] if key[1] in tables and span not in keys else []
    assert not wrong


def test_every_finding_of_an_audit_is_in_the_reference(felloe):
    sources = [*ROOT.glob("src/linkage/**/*.cpp"), *ROOT.glob("src/audit/*.cpp")]
    with_level = r'"([a-z-]+)",\s+(?:[\w.]+ \? )?(?:\w+::)*Level::'
    reported = {name for file in sources for name in re.findall(with_level, file.read_text())}
    section = felloe("reference", "rules").stdout.partition("## Findings of an audit")[2]
    assert "wrong-tag" in reported
    assert reported <= set(re.findall(r"^\| ([a-z-]+) ", section, re.M))


def test_help_lists_each_command_under_a_task_and_gives_an_example(felloe):
    tasks = re.findall(r"^([A-Z].*):\n((?:  \w.*\n)+)", felloe("--help").stdout, re.M)
    headings = [heading.split()[0] for heading, _ in tasks]
    assert headings == ["Build", "Inspect", "Change", "Release", "Set"]
    listed = {line.split()[0].rstrip(",") for _, lines in tasks for line in lines.splitlines()}
    commands = re.findall(r"^## (.*)", felloe("reference", "commands").stdout, re.M)
    assert listed == {command.split()[0] for command in commands}
    for command in commands:
        options, example = felloe(*command.split(), "--help").stdout.split("Example: ")
        assert example.startswith(f"felloe {command}")
        assert all(word in options for word in example.split() if word.startswith("-")), example


def test_links_and_scripts_lead_somewhere():
    wrong = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page)):
            target = (ROOT / page).parent / file if file else ROOT / page
            if not target.exists():
                wrong.append((page, file))
            elif anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                if anchor not in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]:
                    wrong.append((page, file, anchor))
        shown = [line for block in blocks(page, "sh") for line in commands(*block)]
        for name in re.findall(r"\bscripts/[\w./-]*\w", "\n".join([prose(page), *shown])):
            if not (ROOT / name).exists():
                wrong.append((page, name))
    assert not wrong


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("felloe sh", "shell show"),
        ("felloe cache ", "clean info prune"),
        ("felloe cache prune --max", "--max-size"),
        ("felloe build . --python 3.13", "3.13 3.13t"),
        ("felloe build --set test.ne", "test.needs="),
        ("felloe build --config ", ""),
        ("felloe run-", ""),
    ],
)
def test_what_may_end_a_line(felloe, line, words):
    assert felloe("complete", line).stdout.split() == words.split()


@pytest.mark.needs("shells")
@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc", 'eval "$(felloe completions bash)"'),
        ("zsh -f", 'autoload compinit; compinit -u -D; eval "$(felloe completions zsh)"'),
        ("fish --no-config", "felloe completions fish | source"),
    ],
)
def test_the_tab_key_in_a_real_shell(felloe, project, tmp_path, shell, setup):
    project.write("unusual.toml", 'matrix.python = "3.10"')
    path = f"{felloe.program.parent}:{os.environ['PATH']}"
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        ["setsid", "--ctty", *shlex.split(shell), "-i"],
        cwd=project.folder,
        env=felloe.environment({"PATH": path, "HOME": tmp_path, "TERM": "vt100"}),
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
    ) as running:
        try:
            os.write(keyboard, f"{setup}; touch ready\n".encode())
            wait_for((project.folder / "ready").exists, 60)
            os.write(keyboard, b"felloe pla\t--js\t--conf\tunus\t--set test.nee\tgpu >out; exit\n")
            assert running.wait(60) is not None
        finally:
            running.kill()
            os.close(keyboard)
            os.close(terminal)
    (build,) = json.loads((project.folder / "out").read_text())["builds"]
    assert build["id"].startswith("cp310-") and '"gpu"' in json.dumps(build)

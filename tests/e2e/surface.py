"""Takes an inventory of what a felloe offers to the scripts and recipes of its users.

A survey runs the program on a release's files, and gives a set of facts for each thing that it
tried, such as "exit 0" or "builds[].id: text". A later felloe may add facts, and may lose none.
"""

import base64
import functools
import json
import os
import re
import signal
import subprocess
import time
import zipfile

from archives import make_wheel
from binaries import function, offload_bundle
from released import GPU, PLATFORMS, RUN, read_json
from rigs import run
from rigs.indexes import file_server
from rigs.servers import wait_for

TYPES = {str: "text", bool: "boolean", int: "number", float: "number", list: "list", dict: "object"}
# The keys of these objects are data, such as the names of libraries, and not fields.
MAPS = re.compile(
    r"(^|\.)(areas|blacklisted_symbols|external_libs|forbidden_symbols|libraries|pins|policies"
    r"|policy_upgrades|versioned_symbols|versions)$"
)
# Scripts compare these fields with fixed words, so their values are promised too.
WORDS = re.compile(r"(^|\.)(format|change|state|step|(builds|tests)\[\]\.result)$|^version$")
# Whether these lists have items depends on the machine and on what its cache holds.
VARYING = re.compile(r"(^|\.)(reasons|warnings)$")
# A sensible value for each key that matches, where "demo" is none.
SAMPLES = {
    "2": r"cores$|gpus$|max-jobs$|cudnn$|version$",
    "90m": r"timeout$|retention$",
    "8G": r"memory$|shm-size$",
    "true": r"cxx11-abi$|nightly$",
    "gcc13": r"compiler$",
    "sm_90": r"gpu-targets$",
    "avx2": r"cpu-level$",
    "warning": r"fail-on$",
    "/data:/data:ro": r"mounts$",
    "https://example.org/demo": r"url$|builder$",
    "[{ library = 'libdemo*', name = 'demo', license = 'MIT' }]": r"components$",
    "[{ rule = 'BA3001', path = '*', reason = 'known' }]": r"scan.exclude$",
    f"[{{ url = 'https://example.org/a', sha256 = '{'0' * 64}', to = 'a' }}]": r"downloads$",
}
# The settings without which a key makes no sense.
COMPANIONS = {
    "build.gpu-targets": ["matrix.accelerator=cuda12.9"],
    "environment.before-all": ["environment.kind=container"],
    "environment.cudnn": ["matrix.accelerator=cuda12.9"],
    "environment.dockerfile": ["environment.kind=container"],
    "environment.image": ["environment.kind=container"],
    "environment.modules": ["environment.kind=modules"],
    "environment.python": ["environment.kind=host"],
}


def fields(value, path=""):
    """The facts of a JSON value. A null promises only that its field is there."""
    if value is None:
        return {path}
    facts = {f"{path}: {TYPES[type(value)]}"}
    if isinstance(value, dict):
        for key, item in value.items():
            name = "*" if MAPS.search(path) else key
            facts |= fields(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        if not VARYING.search(path):
            for item in value:
                facts |= fields(item, path + "[]")
    elif WORDS.search(path):
        facts.add(f"{path} = {value}")
    return facts


def missing(promised, found):
    """The promised facts that a survey did not find, by what was tried."""
    lost = {}
    for name, facts in promised.items():
        present = found.get(name, set())
        # A field that was null is still there when it now has a type.
        present = present | {fact.rpartition(": ")[0] for fact in present}
        if gone := sorted(set(facts) - present):
            lost[name] = gone
    return lost


def answer(release, *arguments, code=None, **options):
    """The exit code of a command, and the fields of the JSON that it prints."""
    done = release(*arguments, code=code, **options)
    assert done.stdout, f"{arguments} printed nothing: exit {done.returncode}\n{done.stderr}"
    return {f"exit {done.returncode}"} | fields(json.loads(done.stdout))


def files(folder, pattern):
    """The fields of all the JSON files that match."""
    paths = list(folder.glob(pattern))
    assert paths, f"{folder} has no {pattern}"
    return set().union(*(fields(read_json(path)) for path in paths))


def sections(release, topic):
    """A reference page's sections by title, each with its text and the cells of its table."""
    for section in release("reference", topic).stdout.split("\n## ")[1:]:
        title, _, text = section.partition("\n")
        rows = [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]
        yield title.strip("`[]"), text, rows[1:]


def survey_commands(release):
    inventory = {}
    for command, text, rows in sections(release, "commands"):
        facts = {f"alias {name}" for name in re.findall(r"Also `felloe (\w+)`", text)}
        # The reference is only a description, so the parser's own help must agree with it.
        accepted = re.findall(r"(?<![\w-])--?[\w-]+", release(*command.split(), "--help").stdout)
        facts |= {flag for flag in ("-v", "--help") if flag in accepted}
        for argument, meaning in rows:
            names, value = re.fullmatch(r"`((?:\S+, )*\S+) ?(.*)`", argument).groups()
            for name in names.split(", "):
                if name.startswith("-") and name not in accepted:
                    continue
                facts.add(f"{name} VALUE" if value else name)
                if "May be repeated" in meaning:
                    facts.add(f"{name} may be repeated")
                for variable in re.findall(r"Also `(\w+)`", meaning):
                    facts.add(f"{name} is also {variable}")
        inventory[command] = facts
    return inventory


def schema_facts(schema, path=""):
    facts = {f"{path} = {choice}" for choice in schema.get("enum", [])}
    for name, part in schema.get("properties", {}).items():
        facts |= {f"{path}.{name}"} | schema_facts(part, f"{path}.{name}")
    for part in schema.get("anyOf", []):
        facts |= schema_facts(part, path)
    if "items" in schema:
        facts |= schema_facts(schema["items"], path)
    return facts


def sample_values(key, kind):
    if kind == "boolean":
        return ["true", "false"]
    for value, pattern in SAMPLES.items():
        if re.search(pattern, key):
            return [value]
    return ["{ name = '1' }" if kind == "table" else "demo"]


def planned(release, key, value):
    """Whether `plan --json` takes this value, and how it shows it, as build records do too."""
    more = [word for other in COMPANIONS.get(key, []) for word in ("--set", other)]
    day_before = time.strftime("%Y%m%d", time.gmtime())
    done = release("plan", "--json", *more, "--set", f"{key}={value}", code=None)
    if done.returncode != 0:
        return set()
    settings = json.loads(done.stdout)["builds"][0]["settings"]
    facts = {f"{key} = {value} is accepted"}
    if key in settings:
        is_today = settings[key] in (day_before, time.strftime("%Y%m%d", time.gmtime()))
        shown = "today's date" if is_today else json.dumps(settings[key], sort_keys=True)
        facts.add(f"{key} = {value} is shown as {shown}")
    return facts


def survey_keys(release):
    (release.project / "felloe.toml").write_text('matrix.python = "3.12"\n')
    inventory = {}
    for table, _, rows in sections(release, "keys"):
        facts = inventory[table] = set()
        for name, kind, default, _ in rows:
            key = name.strip("`")
            choices = re.findall(r"`(.+?)`", kind)
            facts.add(f"{key}: {'choice' if choices else kind}")
            if default:
                facts.add(f"{key} is {default} by default")
            facts |= {f"{key} may be {choice}" for choice in choices}
            for value in choices or sample_values(f"{table}.{key}", kind):
                facts |= planned(release, f"{table}.{key}", value)
    schema = json.loads(release("reference", "schema").stdout)
    inventory["schema"] = schema_facts(schema)
    for name, part in schema["definitions"].items():
        inventory["schema"] |= schema_facts(part, name)
    inventory["scan rules"] = {row[0] for _, _, rows in sections(release, "rules") for row in rows}
    return inventory


def use_host(release, setup="export READY=1"):
    """Replaces the recipe with one that fetches nothing."""
    (release.project / "felloe.lock").unlink()
    (release.project / "felloe.toml").write_text(
        f"environment = {{ kind = 'host', setup = '{setup}' }}\n"
        "matrix.platform = 'linux'\nbuild.ccache = false\n"
    )


def interrupted_build(release):
    began = release.folder / "began"
    use_host(release, f"touch {began}; sleep 600")
    with subprocess.Popen(
        [release.felloe.program, "build"],
        cwd=release.project,
        env=release.felloe.environment(),
        start_new_session=True,
    ) as running:
        wait_for(lambda: began.exists() or running.poll() is not None)
        os.killpg(running.pid, signal.SIGINT)
    return running.returncode


def survey_exit_codes(release):
    release.prepare_to_build()
    steps = ("environment", "dependencies", "compile", "build", "finish", "repair", "scan", "none")
    lines = [
        "--version",
        "absent",
        "audit --absent",
        "audit absent.whl",
        "audit part.c",
        "show --help",
        "plan --set build.absent=1",
        "plan --set build.type=absent",
        "plan --python 2.7",
        "plan --only absent",
        "status --store ../store absent",
        "publish ../output",
        "publish ../output --dry-run --override reason",
        "report absent",
        "policy absent",
        "init",
        "cache prune --older-than 36500d",
        *(f"build --dry-run --until {step}" for step in steps),
        *(f"build --dry-run --executor {name}" for name in ("local", "slurm")),
        *(f"ci {name} --only *linux*" for name in ("github", "azure", "absent")),
        *(f"completions {name}" for name in ("bash", "zsh", "fish", "absent")),
    ]
    inventory = {line: {f"exit {release(*line.split(), code=None).returncode}"} for line in lines}
    inventory["an interrupted build"] = {f"exit {interrupted_build(release)}"}
    return inventory


def gpu_wheel(folder, *targets):
    """A wheel with GPU code, a fault for the audit, and secrets for the scan."""
    folder.mkdir()
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    source = offload_bundle(*targets) + f'\nconst char token[] = "{token}";'
    source += function("answer", "pthread_getattr_default_np")  # Old policies forbid this one.
    flags = ["-shared", "-fPIC", "-Wl,-z,execstack", "-o", folder / "core.so"]
    run("gcc", "-xc", "-", *flags, input=source)
    members = {"core.so": (folder / "core.so").read_bytes(), f"{targets[-1]}.py": f"'{token}'"}
    return make_wheel(folder, members, tag="py3-none-linux_x86_64")


def survey_wheel_commands(release):
    ask = functools.partial(answer, release)
    public = release.folder / "public"
    found = {}
    for system in PLATFORMS:
        wheel, unrepaired = release.wheel(system), release.wheel(system, "unrepaired")
        found[f"audit {system}"] = ask("audit", "--json", wheel)
        found[f"audit unrepaired {system}"] = ask("audit", "--json", "--strict", unrepaired)
        found[f"diff {system}"] = ask("diff", "--json", unrepaired, wheel)
        found[f"scan {system}"] = ask("scan", "--json", wheel)
        found[f"verify {system}"] = ask("verify", "--json", "-k", public / "provenance.pem", wheel)
    linux, windows = release.wheel("linux"), release.wheel("windows")
    found["verify authenticode"] = ask(
        "verify", "--json", "--authenticode-ca", public / "authenticode.pem", windows
    )
    found["verify with the wrong key"] = ask(
        "verify", "--json", "-k", public / "authenticode.pem", linux
    )
    found["sbom"] = ask(
        "sbom", "--declare", "files=libpart*;name=part;version=2;license=MIT", linux
    )
    pure = make_wheel(release.folder / "pure")
    found["audit pure and absent"] = ask(
        "audit", "--json", "--allow-pure-python-wheel", pure, "absent.whl"
    )

    old = gpu_wheel(release.folder / "old", "gfx90a")
    new = gpu_wheel(release.folder / "new", "gfx90a", "gfx1100")
    found["audit gpu"] = ask("audit", "--json", new)
    found["diff gpu"] = ask("diff", "--json", old, new)
    found["scan secrets"] = ask(
        "scan", "--json", "--exclude", "*:*.py:accepted", "--sarif", "../scan.sarif", new
    )
    found["scan --sarif"] = files(release.folder, "scan.sarif")
    release("scan", "--write-baseline", "../baseline.json", new)
    found["scan --write-baseline"] = files(release.folder, "baseline.json")
    found["scan --baseline"] = ask("scan", "--json", "--baseline", "../baseline.json", new)
    result = {"ruleId": "own", "level": "error", "message": {"text": "A fault"}}
    sarif = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "x"}}, "results": [result]}]}
    (release.project / "own.sarif").write_text(json.dumps(sarif))
    found["scan --scanner"] = ask("scan", "--json", "--scanner", "cp own.sarif {sarif}", linux)

    with zipfile.ZipFile(linux) as archive:
        archive.extractall(release.folder / "site")
    (module,) = release.folder.glob("site/demo.*.so")
    found["lddtree"] = ask("lddtree", "--json", module)
    return found


def survey_other_commands(release):
    ask = functools.partial(answer, release)
    release.prepare_to_build()
    found = {
        "doctor": ask("doctor", "--json"),
        "policy": ask("policy", "--json"),
        "status": ask("status", "--json", "--store", release.store, RUN, "-o", "../fetched"),
        "publish": ask("publish", "--json", release.output, "--override", "a reason"),
        "publish --dry-run": ask(
            *("publish", "--json", "--dry-run", release.output, "--only", "*-plain"),
            *("--exclude", "local-version:*:a reason"),
        ),
        "report --sarif": ask("report", "--sarif", release.output),
    }
    with file_server(release.folder) as server:
        upload = ["--repository", server.url, "--check-url", "none", "--only", "*linux*-plain"]
        found["publish --repository"] = ask(
            "publish", "--json", "--dry-run", release.output, *upload
        )
    for system, platform in PLATFORMS.items():
        found[f"plan {system}"] = ask("plan", "--json", "--platform", platform)
    (release.project / "felloe.toml").unlink()
    pyproject = release.project / "pyproject.toml"
    settings = pyproject.read_text() + "[tool.cibuildwheel]\nbuild = 'cp312-*'\n"
    # With Rust the build for musl is left out, so that the field which says why has an entry.
    pyproject.write_text(settings.replace("requires = [", 'requires = ["maturin", ', 1))
    found["plan cibuildwheel"] = ask("plan", "--json")
    pyproject.write_text(settings)
    # An empty cache has no area to show.
    use_host(release)
    release("build", "--until", "environment")
    found["cache info"] = ask("cache", "info", "--json")
    return found


def survey_build(system, release):
    """What a new run prints and writes, from the build to the publication."""
    ask = functools.partial(answer, release, code=0)
    release.prepare_to_build()
    out = release.folder / "built"
    only = ["--only", f"*{PLATFORMS[system]}*"]
    store = ["--store", release.folder / "new-store"]
    found = {"build": ask("build", "--json", "-o", out, *only, *store, "--run-id", "new")}
    found["run record"] = files(out, "records/run.json")
    found["build record"] = files(out, "records/**/*.whl.json")
    found["envelope"] = files(out, "records/*.intoto.jsonl")
    (envelope,) = out.glob("records/*.intoto.jsonl")
    found["statement"] = fields(json.loads(base64.b64decode(read_json(envelope)["payload"])))
    with zipfile.ZipFile(release.wheel(system, "built")) as archive:
        (sbom,) = [name for name in archive.namelist() if "/sboms/" in name]
        found["sbom"] = fields(json.loads(archive.read(sbom)))

    found["test --run"] = ask("test", "--json", *store, "--run", "new", env=GPU)
    found["test WHEEL"] = ask("test", "--json", release.wheel(system, "built/pending"), env=GPU)
    found["publish"] = ask("publish", "--json", out, "--index", "../new-index")
    found["publication record"] = files(out, "records/publications/*.json")
    found["index pages"] = files(release.folder, "new-index/**/index.json")

    failing = ["--only", f"*{PLATFORMS[system]}-plain", "--set", "scan.fail-on=note"]
    found["failed build"] = ask("build", "--json", "-o", out, *failing, code=1)
    release("lock", *only)
    found["lock file"] = files(release.project, "felloe.lock")
    return found


SURVEYS = {
    "commands": survey_commands,
    "keys": survey_keys,
    "exit-codes": survey_exit_codes,
    "wheel-commands": survey_wheel_commands,
    "other-commands": survey_other_commands,
    "linux-build": functools.partial(survey_build, "linux"),
    "windows-build": functools.partial(survey_build, "windows"),
}

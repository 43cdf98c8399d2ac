"""Carries out the steps of the model test, and judges felloe after each command.

A step is a line of words. The first names a `do_` method of `Model`, and the rest are its arguments.
There are two judges: the same command with an empty cache, and the ledger in which the project's
test notes each wheel that it really ran on.
"""

import contextlib
import hashlib
import json
import os
import shutil
import signal
import subprocess
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from model_project import BUILD_INPUTS, TEST_INPUTS, Checkout

RUN_ID = "nightly"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def own_test(seen):
    """What makes a test the build's own. Data and passed variables are the testing machine's."""
    return {name: seen[name] for name in seen if name not in ("test-data", "test-variable")}


@dataclass
class Outcome:
    code: int
    result: str | None
    wheel: str | None
    members: dict = field(compare=False, repr=False)
    path: Path | None = field(compare=False, repr=False)
    output: str = field(compare=False, repr=False)
    tests: list = field(compare=False, repr=False)


@dataclass
class Delivery:
    """What a build may have left for `publish`. After a disturbed one, the wheel is not known."""

    test: dict
    scanned: bool
    wheel: str | None = None
    disturbed: bool = False
    must_publish: bool = False


class Model:
    def __init__(self, top, felloe):
        self.top, self.felloe = top, felloe
        self.here, self.other = Checkout(top, "one"), Checkout(top, "another")
        self.control, self.store = self.here.control, top / "store"
        self.scratch = top / "reference"
        self.references = {}
        # The inputs that each reference wheel was made from.
        self.origins = {}
        # The runs of the test that felloe made with the cache under test.
        self.tests = []
        # By output folder or store.
        self.deliveries = {}
        self.wheels = {}

        self.control.mkdir()
        (self.control / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Stand-in'\n")
        (self.control / "nvidia-smi").chmod(0o755)
        self.here.write()
        self.here.git("init", "-q", "-b", "main")
        self.here.commit()

    def apply(self, step):
        name, *arguments = step.split()
        getattr(self, "do_" + name.replace("-", "_"))(*arguments)

    # Edits.

    def do_set(self, name, value, how=None):
        assert name in self.here.settings, f"there is no setting {name}"
        self.here.settings[name] = value
        self.here.write(keep_times=how == "keep-times")

    def do_commit(self):
        self.here.commit()

    def do_tag(self, name):
        self.here.git("tag", "--force", name)

    def do_checkout(self, back):
        self.here.check_out(int(back))

    def do_clone(self):
        self.other.copy_from(self.here)
        self.deliveries.pop(self.other.out, None)
        self.wheels.pop(self.other.out, None)
        self.do_switch()

    def do_switch(self):
        if not self.other.commits:
            self.other.copy_from(self.here)
        self.here, self.other = self.other, self.here
        self.here.write()

    # Running felloe.

    def variables(self, gpu):
        """The machine has a GPU for `felloe test` only, and no index but a folder."""
        prefixes = ("PIP_", "UV_", "CCACHE_", "FELLOE_STORE")
        return {
            **{name: None for name in os.environ if name.startswith(prefixes)},
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PATH": f"{self.control}:{os.environ['PATH']}",
            "CUDA_VISIBLE_DEVICES": None if gpu else "",
            **self.here.variables(),
        }

    def take_ledger(self):
        ledger = self.control / "ledger"
        lines = ledger.read_text().splitlines() if ledger.exists() else []
        ledger.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    def call(self, arguments, out=None, cwd=None, cache=None):
        env = self.variables(gpu=arguments[0] == "test")
        env["FELLOE_CACHE_DIR"] = cache or self.felloe.cache
        done = self.felloe(*arguments, "--json", code=None, env=env, cwd=cwd or self.here.folder)
        (build,) = json.loads(done.stdout)["builds"] if done.stdout else [{}]
        wheel, path, members = build.get("sha256"), None, {}
        if out and build.get("wheel"):
            path = out / build["wheel"]
            assert sha256(path) == wheel, f"{path} is not the wheel that the run's record names"
            with zipfile.ZipFile(path) as archive:
                members = {i.filename: (i.CRC, i.external_attr) for i in archive.infolist()}
        tests = self.take_ledger()
        if not cache:
            self.tests += tests
        replaced = [test for test in tests if test["wheel"] == "other files"]
        assert not replaced, "the test ran on other files than the wheel's"
        result = build.get("result")
        return Outcome(done.returncode, result, wheel, members, path, done.stderr, tests)

    def empty_scratch(self):
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        return self.scratch

    def reference(self, key, arguments, **options):
        """What an empty cache gives. `key` holds whatever matters beyond the project's state."""
        key = (self.here.digest(), *key)
        if key not in self.references:
            cache = self.scratch / f"cache-{len(self.references)}"
            self.references[key] = self.call(arguments, cache=cache, **options)
        return self.references[key]

    def compare(self, got, wanted):
        names = got.members.keys() | wanted.members.keys()
        differing = sorted(n for n in names if got.members.get(n) != wanted.members.get(n))
        assert got == wanted, (
            f"felloe gave {got},\nbut an empty cache gives {wanted}.\n"
            f"These members differ: {differing}\n{got.output}\nWith an empty cache:\n{wanted.output}"
        )

    def require_run(self, wheel):
        """The test, as it is now, must have run on these bytes at some time."""
        wanted = {"wheel": wheel, "seen": self.here.inputs(TEST_INPUTS)}
        seen = [test["seen"] for test in self.tests if test["wheel"] == wheel]
        assert wanted in self.tests, f"passed, but no test ran as {wanted}; it ran with {seen}"

    def has_passed(self, wheel, test):
        return any(
            (run["wheel"], own_test(run["seen"])) == (wheel, test)
            and "bad" not in run["seen"].values()
            for run in self.tests
        )

    # Commands.

    def build_arguments(self, options):
        words = {"store": ["--store", self.store, "--run-id", RUN_ID]}
        return ["build", *(word for each in options for word in words.get(each, [each]))]

    def places(self, options):
        return [self.here.out, self.store] if "store" in options else [self.here.out]

    def delivery(self, **more):
        test = own_test(self.here.inputs(TEST_INPUTS))
        return Delivery(test, self.here.settings["scan"] == "on", **more)

    def check_reference(self, wanted, until):
        """Two builds that are wrong in the same way would agree, so the settings judge one."""
        now = self.here.settings
        read = [now["code"]]
        if until in ([], ["--until=scan"]):
            read.append(now["scan"])
        if not until and now["needs-gpu"] == "off":
            read += self.here.inputs(TEST_INPUTS).values()
        # felloe may refuse a test that requires the project itself.
        if now["test-requires"] != "self":
            assert wanted.code == int("bad" in read), (
                f"an empty cache gives {wanted}, which the settings do not explain\n{wanted.output}"
            )
        if wanted.path and until != ["--until=compile"]:
            inputs = self.here.inputs(BUILD_INPUTS)
            origin = self.origins.setdefault(wanted.wheel, inputs)
            assert origin == inputs, f"an empty cache gives one wheel for {origin} and {inputs}"

    def do_build(self, *options):
        got = self.call(self.build_arguments(options), out=self.here.out)
        until = [option for option in options if option.startswith("--until")]
        out = self.empty_scratch() / "out"
        wanted = self.reference(("build", *until), ["build", "-o", out, *until], out=out)
        self.check_reference(wanted, until)
        self.compare(got, wanted)
        if got.result == "passed":
            self.require_run(got.wheel)
        # A recipe that is refused starts no run, so the last one stays.
        if got.result:
            # A wheel whose test failed is not delivered, but a store has it for testing again.
            wheel = got.wheel or next((test["wheel"] for test in wanted.tests), None)
            for place in self.places(options):
                ready = got.result == "passed" and self.here.settings["scan"] == "on"
                self.deliveries[place] = [self.delivery(wheel=wheel, must_publish=ready)]
        if got.path:
            self.wheels[self.here.out] = got.path

    @contextlib.contextmanager
    def disturbed_build(self, moment, options):
        """Gives a build that has reached `moment`, or has ended without reaching it.

        A moment is "compile", "test", or the number of lines that felloe has printed.
        """
        pause, paused = self.control / f"pause-{moment}", self.control / "paused"
        log = self.control / "log"
        pause.touch()
        before = self.delivery(disturbed=True)
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.felloe.program, *self.build_arguments(options)],
                env=self.felloe.environment(self.variables(gpu=False)),
                cwd=self.here.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            while process.poll() is None and not paused.exists():
                if moment.isdigit() and log.read_text().count("\n") >= int(moment):
                    break
                time.sleep(0.005)
            yield process
        finally:
            pause.unlink()
            process.wait()
            paused.unlink(missing_ok=True)
        self.tests += self.take_ledger()
        for place in self.places(options):
            self.doubt(place)
            self.deliveries.setdefault(place, []).extend([before, self.delivery(disturbed=True)])

    def doubt(self, place):
        for delivery in self.deliveries.get(place, []):
            delivery.must_publish = False

    def do_kill(self, moment, *options):
        with self.disturbed_build(moment, options) as process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def do_during(self, moment, name, value):
        """Edits while a job runs. Either state may win, so only later commands are judged."""
        with self.disturbed_build(moment, []):
            self.do_set(name, value)

    def do_test(self, how="recipe"):
        """Tests the last delivered wheel, with the recipe as it is now or with none."""
        wheel = self.wheels.get(self.here.out)
        if not wheel or not wheel.exists():
            return
        scratch = self.empty_scratch()
        copy = shutil.copytree(self.here.out, scratch / "out") / wheel.relative_to(self.here.out)
        (scratch / "empty").mkdir()
        cwd = self.here.folder if how == "recipe" else scratch / "empty"
        # Without a recipe the test would use conda.
        host = ["--set", "environment.kind=host", "--set", "test.runtime=native"]
        more = [] if how == "recipe" else host
        got = self.call(["test", wheel, *more], cwd=cwd)
        self.compare(got, self.reference((how, sha256(wheel)), ["test", copy, *more], cwd=cwd))
        if how == "recipe" and got.result == "passed":
            self.require_run(sha256(wheel))
        if got.code:
            self.doubt(self.here.out)

    def do_test_run(self):
        """Tests the store's run, as another machine would."""
        if self.store not in self.deliveries or not self.store.exists():
            return
        copy = shutil.copytree(self.store, self.empty_scratch() / "store")
        arguments = ["test", "--run", RUN_ID, "--store"]
        got = self.call([*arguments, self.store])
        self.compare(got, self.call([*arguments, copy], cache=self.scratch / "cache"))
        if got.result == "passed":
            self.require_own_pass(got.wheel, self.deliveries[self.store])
        if got.code:
            self.doubt(self.store)

    def require_own_pass(self, wheel, deliveries):
        builds = [each for each in deliveries if each.disturbed or each.wheel == wheel]
        assert builds, f"{wheel} is not the wheel of the last build, {deliveries}"
        passed = [each for each in builds if self.has_passed(wheel, each.test)]
        assert passed, f"{wheel} counts as passed, but its own test never passed on it: {builds}"
        return passed

    def do_publish(self, *options):
        place = self.places(options)[-1]
        source = ["--store", self.store, "--run", RUN_ID] if "store" in options else [place]
        index = self.empty_scratch() / "index"
        env = self.variables(gpu=False)
        done = self.felloe(
            "publish", *source, "--index", index, code=None, env=env, cwd=self.here.folder
        )
        deliveries = self.deliveries.get(place, [])
        wheels = [sha256(path) for path in index.rglob("*.whl")]
        assert len(wheels) == (done.returncode == 0), f"exit {done.returncode} with {wheels}"
        for wheel in wheels:
            builds = self.require_own_pass(wheel, deliveries)
            assert any(each.scanned for each in builds), f"{wheel} was published with no scan"
        if any(each.must_publish for each in deliveries):
            assert wheels, f"a wheel that passed was refused:\n{done.stderr}"

"""Replays a generated pipeline. Each job has folders of its own, and scripts really run.

The services' own steps (checkout, cache, artifacts) are imitated from their manuals. As there, an
artifact loses its modes.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from rigs import run


class Replay:
    def __init__(self, text, checkout, folder, program, env=()):
        import yaml

        self.pipeline = yaml.safe_load(text)
        self.checkout, self.folder, self.env = checkout, folder, dict(env)
        self.path = f"{Path(program).parent}:{os.environ['PATH']}"
        self.caches = {}
        self.gpu = {"SLURM_JOB_GPUS": "0"}  # stands in for one, on the pool named "gpus"

    def __call__(self, branch, number, earlier=None):
        """The result of each job. `.log`, `.restored` and `.sarif` tell more."""
        self.branch, self.number, self.earlier = branch, str(number), earlier and str(earlier)
        self.log, self.restored, self.sarif, results = "", [], [], {}
        for name, job, needs, entries in self.jobs():
            if not self.wanted(job, [results[need] for need in needs]):
                results[name] = "skipped"
                continue
            passed = [self.run_job(f"{name}-{i}", job, entry) for i, entry in enumerate(entries)]
            results[name] = "passed" if all(passed) else "failed"
        return results

    def run_job(self, name, job, matrix):
        top = self.folder / f"machine-{self.number}-{name}"
        self.work, self.temp, self.matrix, self.to_save = top / "work", top / "temp", matrix, None
        self.work.mkdir(parents=True)
        self.temp.mkdir()
        on_gpu = "gpus" in str(job.get("runs-on") or job["pool"])
        self.machine = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "AWS_"))},
            **{"PATH": self.path, "FELLOE_CACHE_DIR": top / "cache", "CUDA_VISIBLE_DEVICES": ""},
            **(self.gpu if on_gpu else {}),
            **self.variables(job),
        }
        passed = True
        for step in job.get("steps") or job["strategy"]["runOnce"]["deploy"]["steps"]:
            if passed or "if" in step or "condition" in step:
                passed &= self.step(self.expand(step)) is not False
        if passed and self.to_save:
            self.caches[self.to_save[0]] = self.to_save[1]
        return passed

    def expand(self, value):
        if isinstance(value, dict):
            return {key: self.expand(item) for key, item in value.items()}
        return self.fill(value) if isinstance(value, str) else value

    def script(self, text, env, *flags):
        done = subprocess.run(
            ["bash", *flags, "-c", text],
            cwd=self.work,
            env={name: str(value) for name, value in {**self.machine, **env}.items()},
            capture_output=True,
            text=True,
            check=False,
        )
        self.log += done.stdout + done.stderr
        return done.returncode == 0

    def clone(self):
        run("git", "clone", "--quiet", self.checkout, self.work)
        run("git", "checkout", "--quiet", "--detach", cwd=self.work)

    def commit(self):
        return run("git", "rev-parse", "HEAD", cwd=self.checkout).strip()

    def restore(self, path, key, others):
        self.to_save = key, path
        for prefix in [key, *others.splitlines()]:
            found = [known for known in self.caches if known.startswith(prefix)]
            if found:
                self.restored.append(prefix)
                shutil.copytree(self.caches[found[-1]], path, symlinks=True)
                return

    def artifacts(self, number):
        return self.folder / f"artifacts-{number}"

    def upload(self, name, path):
        (self.artifacts(self.number) / name).mkdir(parents=True)
        shutil.copyfile(path, self.artifacts(self.number) / name / Path(path).name)

    def download(self, number, pattern, path, flat):
        for file in self.artifacts(number).glob(pattern):
            folder = Path(path) / ("" if flat else file.parent.name)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.name)


def starts_with(text, start):
    return text.startswith(start)


class GitHub(Replay):
    def jobs(self):
        for name, job in self.pipeline["jobs"].items():
            entries = job["strategy"]["matrix"]["include"] if "strategy" in job else [{}]
            yield name, job, job.get("needs", []), entries

    def evaluate(self, text, before=()):
        values = {
            "inputs.run": self.earlier,
            "github.ref": f"refs/heads/{self.branch}",
            "github.ref_name": self.branch,
            "github.run_id": self.number,
            "github.sha": self.commit() if "github.sha" in text else "",
            "github.token": "token",
            "env.FELLOE_RUN": self.earlier or self.number,
            "steps.report.outcome": "success",
        }

        def python(match):
            word = match[0]
            kind, _, name = word.partition(".")
            if word[0] == "'" or not name:
                return {"&&": " and ", "||": " or ", "!": " not "}.get(word, word)
            if kind in ("secrets", "vars"):
                return repr(self.env.get(name) or "")
            if kind == "matrix":
                return repr(self.matrix[name])
            return repr(str(self.temp) if word == "runner.temp" else values[word])

        functions = {
            "startsWith": starts_with,
            "cancelled": lambda: False,
            "failure": lambda: "failed" in before,
        }
        return eval(re.sub(r"'[^']*'|&&|\|\||!|[\w.]+", python, text).strip(), functions)

    def wanted(self, job, before):
        condition = job.get("if", "True").removeprefix("${{").removesuffix("}}")
        implied = "failure()" in condition or set(before) <= {"passed"}
        return implied and self.evaluate(condition, before)

    def fill(self, text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(self.evaluate(match[1])), text)

    def variables(self, job):
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_REF": f"refs/heads/{self.branch}",
            "GITHUB_STEP_SUMMARY": self.temp / "summary",
            "RUNNER_TEMP": self.temp,
            **self.expand({**self.pipeline["env"], **job.get("env", {})}),
        }

    def step(self, step):
        if "run" in step:
            return self.script(step["run"], step.get("env", {}), "-eo", "pipefail")
        given = step["with"]
        return {
            "actions/checkout": self.clone,
            "actions/cache": lambda: self.restore(
                given["path"], given["key"], given["restore-keys"]
            ),
            "actions/upload-artifact": lambda: self.upload(given["name"], given["path"]),
            "actions/download-artifact": lambda: self.download(
                given.get("run-id", self.number),
                (given.get("name") or given["pattern"]) + "/*",
                given["path"],
                flat="name" in given or given["merge-multiple"],
            ),
            "github/codeql-action/upload-sarif": lambda: self.sarif.append(
                Path(given["sarif_file"])
            ),
        }[step["uses"].partition("@")[0]]()


class Azure(Replay):
    def jobs(self):
        for job in self.pipeline["jobs"]:
            entries = job["strategy"].get("matrix", {"": {}}).values()
            yield job.get("job") or job["deployment"], job, job.get("dependsOn", []), entries

    def predefined(self):
        return {
            "FELLOE_RUN": self.earlier or self.number,
            "Build.BuildId": self.number,
            "Build.SourceBranch": f"refs/heads/{self.branch}",
            "Build.SourceVersion": self.commit(),
            "System.JobAttempt": "1",
        }

    def wanted(self, job, before):
        names = {
            "variables": self.predefined(),
            "false": False,
            "and_": lambda *values: all(values),
            "or_": lambda *values: any(values),
            "eq": lambda one, other: one == other,
            "startsWith": starts_with,
            "succeeded": lambda: set(before) <= {"passed"},
            "failed": lambda: "failed" in before,
            "canceled": lambda: False,
        }
        return eval(re.sub(r"\b(and|or)\(", r"\1_(", job.get("condition", "succeeded()")), names)

    def variables(self, job):
        self.macros = {**self.predefined(), **self.matrix, "Agent.TempDirectory": str(self.temp)}
        public = {k: v for k, v in self.env.items() if k in ("AWS_ENDPOINT_URL", "AWS_REGION")}
        names = {name.upper().replace(".", "_"): value for name, value in self.macros.items()}
        return {"TF_BUILD": "True", **public, **names}

    def fill(self, text):
        known = {**self.env, **self.macros}
        return re.sub(r"\$\(([\w.]+)\)", lambda match: known.get(match[1], match[0]), text)

    def step(self, step):
        # Azure knows a step by its first key, which its schema cannot say.
        assert next(iter(step)) in ("bash", "checkout", "download", "publish", "task")
        given, task = step.get("inputs"), step.get("task")
        if "bash" in step:
            return self.script(step["bash"], step.get("env", {}))
        if "publish" in step:
            self.upload(step["artifact"], step["publish"])
        elif step.get("checkout") == "self":
            self.clone()
        elif task == "Cache@2":
            self.restore(given["path"], given["key"], given["restoreKeys"])
        elif task == "DownloadPipelineArtifact@2":
            number = given.get("pipelineId", self.number)
            self.download(number, given["itemPattern"], given["targetPath"], flat=False)
        elif task == "PublishBuildArtifacts@1":
            self.sarif += Path(given["PathtoPublish"]).glob("*.sarif")
        else:
            assert step in ({"checkout": "none"}, {"download": "none"})
        return True

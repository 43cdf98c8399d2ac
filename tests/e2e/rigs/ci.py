"""Replays a generated pipeline. Each job has folders of its own, and scripts really run.

The services' own steps (checkout, cache, artifacts) are imitated from their manuals. As there, an
artifact loses its modes. No machine starts with felloe on its PATH.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from rigs import run

# What is no secret, and so reaches a script on Azure without being named.
PLAIN_VARIABLES = ("AWS_ENDPOINT_URL", "AWS_REGION")


class Replay:
    def __init__(self, text, checkout, folder, env=()):
        import yaml

        self.pipeline = yaml.safe_load(text)
        self.checkout, self.folder, self.env = checkout, folder, dict(env)
        folders = os.environ["PATH"].split(":")
        self.path = ":".join(one for one in folders if not Path(one, "felloe").exists())
        self.caches = {}
        self.gpu = {"SLURM_JOB_GPUS": "0"}  # stands in for one, on the pool named "gpus"

    def __call__(self, ref, number, earlier=None, event="push"):
        """The result of each job, or None where nothing starts. `ref` is a branch or "tags/NAME",
        and `event` is push, pull_request or schedule. `.log`, `.restored` and `.sarif` tell more."""
        self.ref = f"refs/{ref}" if ref.startswith("tags/") else f"refs/heads/{ref}"
        self.ref_name = self.ref.split("/", 2)[2]
        if event == "pull_request":
            self.ref = "refs/pull/1/merge"
        self.number, self.earlier, self.event = str(number), earlier and str(earlier), event
        self.log, self.restored, self.sarif, self.results = "", [], [], {}
        if event == "push" and not earlier and not self.is_triggered():
            return None
        for name, job, needs, entries in self.jobs():
            if not self.wanted(job, [self.results[need] for need in needs]):
                self.results[name] = "skipped"
                continue
            ends = {self.run_job(f"{name}-{i}", job, entry) for i, entry in enumerate(entries)}
            self.results[name] = min(ends, key=["failed", "issues", "passed"].index)
        return self.results

    def is_listed(self, branches, tags):
        globs = tags if self.ref.startswith("refs/tags/") else branches
        patterns = [re.escape(glob).replace(r"\*\*", ".*").replace(r"\*", ".*") for glob in globs]
        return any(re.fullmatch(pattern, self.ref_name) for pattern in patterns)

    def start_machine(self, name, job, matrix, labels):
        top = self.folder / f"machine-{self.number}-{name}"
        self.work, self.temp, self.matrix = top / "work", top / "temp", matrix
        self.work.mkdir(parents=True)
        self.temp.mkdir()
        self.status, self.to_save = "passed", None
        self.machine = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "AWS_", "CI_"))},
            **{"PATH": self.path, "FELLOE_CACHE_DIR": top / "cache", "CUDA_VISIBLE_DEVICES": ""},
            **{"AWS_EC2_METADATA_DISABLED": "true"},
            **(self.gpu if "gpus" in str(labels) else {}),
        }
        self.machine |= self.variables(job)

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
        self.output = done.stdout
        self.log += done.stdout + done.stderr
        return done.returncode == 0

    def clone(self):
        run("git", "clone", "--quiet", self.checkout, self.work)
        run("git", "checkout", "--quiet", "--detach", cwd=self.work)

    def commit(self):
        return run("git", "rev-parse", "HEAD", cwd=self.checkout).strip()

    def restore(self, path, key, others):
        """Whether the key itself was found."""
        for prefix in [key, *others]:
            found = [known for known in self.caches if known.startswith(prefix)]
            if found:
                self.restored.append(prefix)
                shutil.copytree(self.caches[found[-1]], path, symlinks=True)
                return prefix == key
        return False

    def save(self, key, path):
        if Path(path).exists():
            self.caches.pop(key, None)
            self.caches[key] = path

    def artifacts(self, number):
        return self.folder / f"artifacts-{number}"

    def upload(self, name, path):
        shutil.copytree(path, self.artifacts(self.number) / name, copy_function=shutil.copyfile)

    def download(self, number, pattern, path, flat):
        for file in self.artifacts(number).glob(pattern):
            folder = Path(path) / ("" if flat else file.parent.name)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.name)


class GitHub(Replay):
    action = None  # the folder that `uses: ./felloe` stands for

    def is_triggered(self):
        push = self.pipeline["on"]["push"]
        return self.is_listed(push["branches"], push.get("tags", []))

    def jobs(self):
        for name, job in self.pipeline["jobs"].items():
            entries = job["strategy"]["matrix"]["include"] if "strategy" in job else [{}]
            yield name, job, job.get("needs", []), entries

    def value_of(self, word):
        kind, _, name = word.partition(".")
        if kind in ("secrets", "vars"):
            return self.env.get(name) or ""
        if word == "inputs.run":
            return self.earlier
        if kind == "steps":
            return self.steps.get(name, "skipped" if name.endswith(".outcome") else "")
        if kind in ("matrix", "env", "inputs"):
            return getattr(self, "machine" if kind == "env" else kind)[name]
        if word == "runner.temp":
            return str(self.temp)
        return {
            "github.ref": self.ref,
            "github.ref_name": self.ref_name,
            "github.event_name": self.event,
            "github.event.pull_request.head.repo.full_name": "fork/demo",
            "github.repository": "owner/demo",
            "github.run_id": self.number,
            "github.run_attempt": "1",
            "github.sha": self.commit() if word == "github.sha" else "",
            "github.token": "token",
            "runner.arch": "X64",
        }[word]

    def evaluate(self, text, before=()):
        def python(match):
            word = match[0]
            if word[0] == "'" or "." not in word:
                return {"&&": " and ", "||": " or ", "!": " not "}.get(word, word)
            return repr(self.value_of(word))

        functions = {
            "startsWith": str.startswith,
            "always": lambda: True,
            "cancelled": lambda: False,
            "failure": lambda: "failed" in before,
        }
        return eval(re.sub(r"'[^']*'|&&|\|\||!=|!|[\w.-]+", python, text).strip(), functions)

    def wanted(self, job_or_step, before):
        condition = job_or_step.get("if", "True").removeprefix("${{").removesuffix("}}")
        asks_status = re.search(r"(always|cancelled|failure)\(\)", condition)
        return (asks_status or set(before) <= {"passed"}) and self.evaluate(condition, before)

    def fill(self, text):
        def spelled(match):
            value = self.evaluate(match[1])
            return str(value).lower() if isinstance(value, bool) else str(value)

        return re.sub(r"\$\{\{(.*?)\}\}", spelled, text)

    def variables(self, job):
        return {
            **{f"GITHUB_{name}": self.temp / name for name in ("ENV", "PATH", "OUTPUT")},
            "GITHUB_ACTIONS": "true",
            "GITHUB_REF": self.ref,
            "GITHUB_EVENT_NAME": self.event,
            "GITHUB_STEP_SUMMARY": self.temp / "summary",
            "GITHUB_ACTION_PATH": self.action,
            "RUNNER_TEMP": self.temp,
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": "X64",
            **self.expand({**self.pipeline.get("env", {}), **job.get("env", {})}),
        }

    def run_job(self, name, job, matrix):
        self.start_machine(name, job, matrix, job["runs-on"])
        self.steps = {}
        self.run_steps(job["steps"])
        if self.status == "passed" and self.to_save:
            self.save(*self.to_save)
        return self.status

    def run_steps(self, steps):
        for step in steps:
            if not self.wanted(step, [self.status]):
                continue
            passed = self.step(self.expand({**step, "if": None})) is not False
            self.steps[f"{step.get('id')}.outcome"] = "success" if passed else "failure"
            if not passed and not step.get("continue-on-error"):
                self.status = "failed"

    def lines_written_to(self, name):
        file = self.temp / name
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return lines

    def step(self, step):
        if "run" in step:
            passed = self.script(step["run"], step.get("env", {}), "-eo", "pipefail")
            self.machine |= dict(line.split("=", 1) for line in self.lines_written_to("ENV"))
            self.machine["PATH"] = ":".join([*self.lines_written_to("PATH"), self.machine["PATH"]])
            for line in self.lines_written_to("OUTPUT"):
                name, _, value = line.partition("=")
                self.steps[f"{step['id']}.outputs.{name}"] = value
            return passed
        given, action = step.get("with", {}), step["uses"].partition("@")[0]
        if action == "actions/checkout":
            self.clone()
        elif action in ("actions/cache", "actions/cache/restore"):
            others = given.get("restore-keys", "").splitlines()
            hit = self.restore(given["path"], given["key"], others)
            self.steps[f"{step.get('id')}.outputs.cache-hit"] = str(hit).lower()
            if action == "actions/cache":
                self.to_save = given["key"], given["path"]
        elif action == "actions/cache/save":
            self.save(given["key"], given["path"])
        elif action == "actions/upload-artifact":
            self.upload(given["name"], given["path"])
        elif action == "actions/download-artifact":
            pattern = (given.get("name") or given["pattern"]) + "/*"
            self.download(given.get("run-id", self.number), pattern, given["path"], "name" in given)
        elif action == "github/codeql-action/upload-sarif":
            self.sarif.append(Path(given["sarif_file"]))
        else:
            self.run_own_action(action, given)
        return True

    def run_own_action(self, action, given):
        import yaml

        assert action == "./felloe"
        definition = yaml.safe_load((self.action / "action.yml").read_text())
        self.inputs = {name: one["default"] for name, one in definition["inputs"].items()} | given
        self.run_steps(definition["runs"]["steps"])


class Azure(Replay):
    def is_triggered(self):
        trigger = self.pipeline["trigger"]
        tags = trigger.get("tags", {"include": []})
        return self.is_listed(trigger["branches"]["include"], tags["include"])

    def jobs(self):
        for job in self.pipeline["jobs"]:
            entries = job.get("strategy", {}).get("matrix", {"": {}}).values()
            yield job.get("job") or job["deployment"], job, job.get("dependsOn", []), entries

    def predefined(self):
        reasons = {"push": "IndividualCI", "pull_request": "PullRequest", "schedule": "Schedule"}
        return {
            "FELLOE_RUN": self.earlier or self.number,
            "Build.BuildId": self.number,
            "Build.Reason": reasons[self.event],
            "Build.SourceBranch": self.ref,
            "Build.SourceVersion": self.commit(),
            "System.JobAttempt": "1",
            "System.PullRequest.IsFork": str(self.event == "pull_request"),
        }

    def evaluate(self, text, before=()):
        results = {"passed": "Succeeded", "issues": "SucceededWithIssues"}
        status = results.get(getattr(self, "status", ""))
        names = {
            "variables": {**self.predefined(), "Agent.JobStatus": status},
            "and_": lambda *values: all(values),
            "or_": lambda *values: any(values),
            "eq": lambda one, other: one == other,
            "ne": lambda one, other: one != other,
            "lower": lambda value: str(value).lower(),
            "startsWith": str.startswith,
            "succeeded": lambda: set(before) <= {"passed", "issues"},
            "succeededOrFailed": lambda: True,
            "failed": lambda: "failed" in before,
            "canceled": lambda: False,
        }
        text = re.sub(
            r"dependencies\.(\w+)\.result", lambda m: repr(results.get(self.results[m[1]])), text
        )
        return eval(re.sub(r"\b(and|or)\(", r"\1_(", text), names)

    def wanted(self, job_or_step, before):
        return self.evaluate(job_or_step.get("condition", "succeeded()"), before)

    def variables(self, job):
        self.macros = {**self.predefined(), **self.matrix, "Agent.TempDirectory": str(self.temp)}
        for name, value in {**self.pipeline["variables"], **job.get("variables", {})}.items():
            if name != "FELLOE_RUN" and not name.startswith("${{"):
                is_expression = value.startswith("$[")
                self.macros[name] = (
                    self.evaluate(value[3:-2]) if is_expression else self.fill(value)
                )
        plain = {name: value for name, value in self.env.items() if name in PLAIN_VARIABLES}
        names = {name.upper().replace(".", "_"): value for name, value in self.macros.items()}
        return {"TF_BUILD": "True", **plain, **names}

    def fill(self, text):
        known = {name: value for name, value in {**self.env, **self.macros}.items() if value}
        return re.sub(r"\$\(([\w.]+)\)", lambda match: known.get(match[1], match[0]), text)

    def run_job(self, name, job, matrix):
        self.start_machine(name, job, matrix, job["pool"])
        for step in job.get("steps") or job["strategy"]["runOnce"]["deploy"]["steps"]:
            if self.wanted(step, [self.status]) and not self.step(self.expand(step)):
                goes_on = step.get("continueOnError") and self.status != "failed"
                self.status = "issues" if goes_on else "failed"
        if self.status != "failed" and self.to_save:
            self.save(*self.to_save)
        return self.status

    def step(self, step):
        # Azure knows a step by its first key, which its schema cannot say.
        assert next(iter(step)) in ("bash", "checkout", "download", "publish", "task")
        given, task = step.get("inputs"), step.get("task")
        if "bash" in step:
            passed = self.script(step["bash"], step.get("env", {}))
            for folder in re.findall(r"^##vso\[task.prependpath](.*)", self.output, re.M):
                self.machine["PATH"] = f"{folder}:{self.machine['PATH']}"
            return passed
        if "publish" in step:
            self.upload(step["artifact"], step["publish"])
        elif step.get("checkout") == "self":
            self.clone()
        elif task == "Cache@2":
            self.restore(given["path"], given["key"], given.get("restoreKeys", "").splitlines())
            self.to_save = given["key"], given["path"]
        elif task == "DownloadPipelineArtifact@2":
            number = given.get("pipelineId", self.number)
            self.download(number, given["itemPattern"], given["targetPath"], flat=False)
        elif task == "PublishBuildArtifacts@1":
            self.sarif += Path(given["PathtoPublish"]).glob("*.sarif")
        else:
            assert step in ({"checkout": "none"}, {"download": "none"})
        return True


class GitLab(Replay):
    def predefined(self):
        is_request = self.event == "pull_request"
        kind = "TAG" if self.ref.startswith("refs/tags/") else "BRANCH"
        return {
            "CI_PIPELINE_ID": self.number,
            "CI_PIPELINE_SOURCE": "merge_request_event" if is_request else self.event,
            "CI_COMMIT_REF_SLUG": re.sub(r"\W", "-", self.ref_name),
            "CI_DEFAULT_BRANCH": "main",
            "CI_MERGE_REQUEST_REF_PATH" if is_request else f"CI_COMMIT_{kind}": self.ref_name,
            **({"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2"} if is_request else {}),
        }

    def holds(self, condition):
        def python(match):
            if match["pattern"]:
                value = self.predefined().get(match["name"], "")
                return repr(bool(re.search(match["pattern"], value)))
            if match["name"]:
                return repr(self.predefined().get(match["name"]))
            return {"&&": "and", "||": "or"}[match[0]]

        words = r"\$(?P<name>\w+)(?: =~ /(?P<pattern>(?:\\.|[^/])*)/)?|&&|\|\|"
        return eval(re.sub(words, python, condition))

    def workflow_rule(self):
        rules = self.pipeline["workflow"]["rules"]
        return next((rule for rule in rules if self.holds(rule["if"])), None)

    def is_triggered(self):
        return self.workflow_rule() is not None

    def jobs(self):
        for name, job in self.pipeline.items():
            if name != "workflow" and not name.startswith("."):
                whole = {**self.pipeline[job["extends"]], **job, "name": name}
                entries = job.get("parallel", {}).get("matrix", [{}])
                yield name, whole, job.get("needs", []), entries

    def wanted(self, job, before):
        is_in_pipeline = all(self.holds(rule["if"]) for rule in job.get("rules", []))
        return is_in_pipeline and set(before) <= {"passed"}

    def variables(self, job):
        return {
            **{name: value for name, value in self.env.items() if value},
            **self.predefined(),
            **self.workflow_rule().get("variables", {}),
            **self.matrix,
            "CI_PROJECT_DIR": self.work,
        }

    def fill(self, text):
        return re.sub(r"\$(\w+)", lambda match: str(self.machine[match[1]]), text)

    def run_job(self, name, job, matrix):
        self.start_machine(name, job, matrix, job.get("tags"))
        if job["variables"].get("GIT_STRATEGY") != "none":
            self.clone()
        if cache := job.get("cache"):
            others = [self.fill(key) for key in cache.get("fallback_keys", [])]
            self.restore(self.work / cache["paths"][0], self.fill(cache["key"]), others)
        for need in job.get("needs", []):
            if (self.artifacts(self.number) / need).exists():
                shutil.copytree(self.artifacts(self.number) / need, self.work, dirs_exist_ok=True)

        passed = self.script("\n".join(job["before_script"] + job["script"]), {}, "-eo", "pipefail")
        self.script("\n".join(job.get("after_script", [])), {}, "-eo", "pipefail")
        if cache and (passed or cache.get("when") == "always"):
            self.save(self.fill(cache["key"]), self.work / cache["paths"][0])
        for path in job.get("artifacts", {}).get("paths", []):
            if (self.work / path).exists():
                kept = self.artifacts(self.number) / job["name"] / path
                shutil.copytree(self.work / path, kept, dirs_exist_ok=True)
        self.sarif += self.work.glob(".felloe-ci/report/*.sarif") if "cache" in job else []
        return "passed" if passed else "failed"


SERVICES = {"github": GitHub, "azure": Azure, "gitlab": GitLab}

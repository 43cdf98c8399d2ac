"""The files that each release of felloe wrote, as `scripts/record-release` keeps them."""

import json
import shutil
import uuid
from pathlib import Path

from rigs import run

RELEASES = Path(__file__).with_name("releases")
VERSIONS = sorted(path.name for path in RELEASES.iterdir() if path.is_dir())
RUN = "recorded"
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}
# felloe believes Slurm when it says that it has granted a GPU.
GPU = {"SLURM_JOB_GPUS": "0"}
# The platform in each system's build ids.
PLATFORMS = {"linux": "manylinux_2_28_x86_64", "windows": "win_amd64"}


def make_keys(folder):
    """Writes the private keys that the recipe names, each with its public half as NAME.pem."""
    folder.mkdir()
    for command in (
        "genpkey -algorithm ed25519 -out provenance.key",
        "pkey -in provenance.key -pubout -out provenance.pem",
        "req -x509 -newkey rsa:2048 -nodes -keyout authenticode.key -out authenticode.pem "
        "-days 36500 -subj /CN=tester -addext extendedKeyUsage=codeSigning",
    ):
        run("openssl", *command.split(), cwd=folder)


def commit(project):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in ("init -q -b main", "add -A", "commit -q -m Release"):
        run(*git, *command.split(), cwd=project)


def read_json(path):
    return json.loads(path.read_text())


class Release:
    """A copy of one release's files. Calling it runs felloe in the copy of the project."""

    def __init__(self, files, folder, felloe):
        shutil.copytree(files, folder)
        self.folder, self.felloe = folder, felloe
        self.project, self.output = folder / "project", folder / "output"
        self.store, self.index = folder / "store", folder / "index/stable"

    def __call__(self, *arguments, env=None, **options):
        env = {"USER": "tester", **(NO_GPU if env is None else env)}
        return self.felloe(*arguments, cwd=self.project, env=env, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def wheel(self, system, folder="output"):
        pattern = {"linux": "*linux*.whl", "windows": "*win_amd64.whl"}[system]
        (wheel,) = (self.folder / folder).glob(pattern)
        return wheel

    def prepare_to_build(self):
        make_keys(self.folder / "private")
        # Without this, the cache would serve the jobs of an earlier test.
        (self.project / "unique.txt").write_text(uuid.uuid4().hex)
        commit(self.project)

"""Debian's packages and sources, of any release and architecture. Nothing is installed."""

import tempfile
from pathlib import Path

from rigs import run


def mirror():
    """The one that this machine's apt uses for Debian itself."""
    listing = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    return next(uri for uri in listing.split() if uri.rstrip("/").endswith("/debian"))


class Archive:
    """An apt with a state of its own, for as long as the `with` block lasts."""

    def __init__(self, release, architecture="amd64", kind="deb"):
        self.scratch = tempfile.TemporaryDirectory()
        self.state = Path(self.scratch.name)
        (self.state / "lists/partial").mkdir(parents=True)
        (self.state / "status").touch()
        (self.state / "sources.list").write_text(f"{kind} {mirror()} {release} main\n")
        settings = {
            "Debug::NoLocking": 1,
            "Dir::Cache": self.state,
            "Dir::State::Lists": self.state / "lists",
            "Dir::State::status": self.state / "status",
            "Dir::Etc::sourcelist": self.state / "sources.list",
            "Dir::Etc::sourceparts": "-",
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
        }
        self.command = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]

    def __enter__(self):
        self("update")
        return self

    def __exit__(self, *error):
        self.scratch.cleanup()

    def __call__(self, *arguments):
        return run(*self.command, *arguments, cwd=self.state)

    def with_dependencies(self, package):
        plan = self("--simulate", "--no-install-recommends", "install", package)
        return [line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")]

    def unpack(self, names, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self("download", *names)
        for file in self.state.glob("*.deb"):
            run("dpkg-deb", "--extract", file, folder)
            file.unlink()


def unpack_packages(release, architecture, names, folder):
    with Archive(release, architecture) as archive:
        archive.unpack(names, folder)


def unpack_sources(release, names, folder, members=()):
    """Puts the upstream files of each source package into a folder of its name."""
    with Archive(release, kind="deb-src") as archive:
        archive("source", "--download-only", *names)
        for name in names:
            [tarball] = [
                f for f in archive.state.glob(f"{name}_*.orig.tar.*") if f.suffix != ".asc"
            ]
            (folder / name).mkdir(parents=True)
            wanted = ["--wildcards", "--no-wildcards-match-slash", *members] if members else []
            run("tar", "xf", tarball, "--strip-components=1", "-C", folder / name, *wanted)

"""The outside components that a test may declare with `@pytest.mark.needs`."""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Component:
    """What to install, as words for the `need_*` functions of scripts/lib/provision.sh."""

    programs: str = ""  # PROGRAM, or PROGRAM=PACKAGE where Debian's package has another name
    python: str = ""  # Each is pinned in scripts/lib/tools.txt.
    marks: tuple = ()  # "network" and "root"
    group: str = ""  # The tests of a group run one after another.

    def program_names(self):
        return [entry.partition("=")[0] for entry in self.programs.split()]


# So many tests use these that none declares them.
BASICS = Component(
    "git gcc g++ make readelf=binutils pkg-config unzip patch openssl curl", python="uv"
)

COMPONENTS = {
    "abi3info": Component(python="abi3info"),
    "arm-compiler": Component("aarch64-linux-gnu-g++=g++-aarch64-linux-gnu"),
    "auditwheel": Component(python="auditwheel patchelf"),
    "build": Component(python="build"),
    "ccache": Component("ccache"),
    "check-jsonschema": Component(python="check-jsonschema"),
    "chromium": Component("chromium"),
    "cibuildwheel": Component(python="cibuildwheel"),
    # Packages from conda-forge, for felloe or for a rig. This also installs micromamba.
    "conda": Component(marks=("network",)),
    "cross-libcs": Component(
        "/usr/aarch64-linux-gnu/lib/libc.so.6=libc6-arm64-cross "
        "/usr/arm-linux-gnueabihf/lib/libgcc_s.so.1=libgcc-s1-armhf-cross "
        "/usr/i686-linux-gnu/lib/libc.so.6=libc6-i386-cross "
        "/usr/powerpc64le-linux-gnu/lib/libc.so.6=libc6-ppc64el-cross "
        "/usr/s390x-linux-gnu/lib/libc.so.6=libc6-s390x-cross "
        "s390x-linux-gnu-ld=binutils-s390x-linux-gnu"
    ),
    "cyclonedx": Component(python="cyclonedx-python-lib[json-validation]"),
    "delocate": Component(python="delocate"),
    "gdb": Component("gdb"),
    "hipcc": Component("hipcc"),
    "in-toto": Component(python="in-toto-attestation securesystemslib[crypto]"),
    "jsonschema": Component(python="jsonschema"),
    "llvm": Component(
        "clang ld.lld=lld lld-link=lld llvm-dlltool=llvm llvm-pdbutil=llvm llvm-readobj=llvm "
        "llvm-strip=llvm"
    ),
    "lmod": Component("/usr/share/lmod/lmod/libexec/lmod=lmod"),
    "mold": Component("ld.mold=mold"),
    "musl": Component("musl-gcc=musl-tools"),
    # Some distributions let only root make namespaces.
    "namespaces": Component("unshare=util-linux nsenter=util-linux", marks=("root",)),
    "osslsigncode": Component("osslsigncode"),
    "patchelf": Component(python="patchelf"),
    "pefile": Component(python="pefile"),
    # These tests share one store, and check which containers are left in it.
    "podman": Component("podman runc", marks=("root",), group="podman"),
    "qemu": Component("qemu-aarch64=qemu-user"),
    # These tests share a registry's folder. They run felloe as `nobody`.
    "registry": Component(marks=("network", "root"), group="registry"),
    "rpm": Component("rpm"),
    "shells": Component("fish zsh"),
    # These tests share one cluster, and check what is in its queue.
    "slurm": Component(
        "sbatch=slurm-client /usr/sbin/slurmctld=slurmctld /usr/sbin/slurmd=slurmd "
        "/usr/sbin/munged=munge",
        marks=("root",),
        group="slurm",
    ),
    "slurm-accounting": Component(
        "/usr/sbin/slurmdbd=slurmdbd /usr/sbin/mariadbd=mariadb-server", marks=("root",)
    ),
    "strace": Component("strace"),
    "twine": Component(python="passlib pypiserver twine"),
    "unearth": Component(python="unearth", marks=("network",)),
    # These tests share wine's prefix and server, and Windows' Python in felloe's cache.
    "wine": Component("wine /usr/lib/wine/wine64=wine64", group="wine"),
    "yaml": Component(python="pyyaml"),
}

# A test that takes one of these fixtures, directly or through another, needs its components.
FIXTURES = {
    "containers": ["podman"],
    "docker": ["conda"],
    "linker": ["llvm"],
    "lmod": ["lmod"],
    "minio_server": ["conda"],
    "project": ["conda"],
    "registry": ["registry", "conda"],
    "slurm": ["slurm"],
    "warm": ["conda"],
    "wine": ["wine", "conda"],
}

# What the running test has declared. It is None where a script, and not a test, uses the rigs.
declared = None


def require(name):
    """Fails a test that uses more than it declares, even where all is installed."""
    assert declared is None or name in declared, f'mark this test @pytest.mark.needs("{name}")'


def require_program(program):
    for name, component in COMPONENTS.items():
        if PurePath(program).name in [PurePath(own).name for own in component.program_names()]:
            require(name)

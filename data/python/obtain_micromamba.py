"""Install micromamba with py-rattler: obtain_micromamba.py PREFIX CACHE."""

import asyncio
import os
import re
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found,unused-ignore]


def channel_alias() -> str:
    """The server that the user's conda settings give for channels that go by name."""
    for name in ("MAMBA_CHANNEL_ALIAS", "CONDA_CHANNEL_ALIAS"):
        if os.environ.get(name):
            return os.environ[name]
    files = [os.environ.get("MAMBARC", ""), os.environ.get("CONDARC", "")]
    for file in [*files, "~/.mambarc", "~/.condarc", "/etc/conda/.condarc"]:
        path = Path(os.path.expanduser(file))
        text = path.read_text(encoding="utf-8") if os.path.isfile(path) else ""
        found = re.search(r"""^channel_alias:\s*["']?([^\s"']+)""", text, re.MULTILINE)
        if found:
            return found[1]
    return ""


async def obtain(prefix: Path, cache: Path) -> None:
    channel = os.environ.get("FELLOE_CONDA_CHANNEL") or "conda-forge"
    if "/" not in channel and channel_alias():
        channel = f"{channel_alias().rstrip('/')}/{channel}"
    records = await rattler.solve(
        [channel],
        ["micromamba >=2"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(obtain(Path(sys.argv[1]), Path(sys.argv[2])))
    os._exit(0)  # the library's threads can crash an interpreter that shuts down

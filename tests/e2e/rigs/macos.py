"""macOS from Linux: a linker for Mach-O files, and judges that felloe has no part in."""

import hashlib
import os
import struct
import subprocess
import zipfile
from pathlib import Path

from rigs import conda_prefix, kept_folder, run

LIBSYSTEM = """--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ dyld_stub_binder, _puts ]
...
"""
THIN, UNIVERSAL = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
ARM64, LC_CODE_SIGNATURE = 0x0100000C, 0x1D


def llvm_program(name):
    """Debian gives some of LLVM's programs no plain name on PATH."""
    return Path(run("clang", "-print-prog-name=llvm-objdump").strip()).resolve().with_name(name)


def link(path, source, *flags, archs=("arm64",), oldest="11.0", name=None):
    """A bundle for *.so, a library for *.dylib, and else a program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    code, system = path.with_name(path.name + ".c"), path.with_name("libSystem.tbd")
    code.write_text(source)
    system.write_text(LIBSYSTEM)
    kind = {
        ".so": ["-bundle", "-undefined", "dynamic_lookup"],
        ".dylib": ["-dylib", "-install_name", name or path],
    }.get(path.suffix, [])
    slices = [path.with_name(f"{path.name}.{arch}") for arch in archs]
    for arch, file in zip(archs, slices, strict=True):
        run("clang", f"--target={arch}-apple-macos{oldest}", "-w", "-c", code, "-o", f"{file}.o")
        target = ["-arch", arch, "-platform_version", "macos", oldest, oldest]
        run(llvm_program("ld64.lld"), *target, *kind, f"{file}.o", system, *flags, "-o", file)
    if len(slices) == 1:
        return slices[0].rename(path)
    run(llvm_program("llvm-lipo"), "-create", *slices, "-output", path)
    return path


def load_commands(path):
    """As LLVM reads them, from every slice: (command, its name or path)."""
    found, command = [], None
    for line in run("llvm-objdump", "--macho", "--arch=all", "-p", path).splitlines():
        key, _, value = line.strip().partition(" ")
        if key == "cmd":
            command = value
        elif key in ("name", "path"):
            found.append((command, value.rpartition(" (offset")[0]))
    return found


def slices_of(data):
    if data[:4] != UNIVERSAL:
        return [data] if data[:4] == THIN else []
    [count] = struct.unpack_from(">I", data, 4)
    places = [struct.unpack_from(">8xII", data, 8 + 20 * index) for index in range(count)]
    return [data[start : start + size] for start, size in places if data[start:].startswith(THIN)]


def signature_of(image):
    """No tool for Linux verifies a signature, so this hashes each page."""
    [count], offset, start = struct.unpack_from("<I", image, 16), 32, None
    for _ in range(count):
        command, size, first = struct.unpack_from("<III", image, offset)
        start = first if command == LC_CODE_SIGNATURE else start
        offset += size
    if start is None:
        return "none"
    [blobs] = struct.unpack_from(">I", image, start + 8)
    places = dict(struct.unpack_from(">II", image, start + 12 + 8 * i) for i in range(blobs))
    directory = start + places[0]
    hashes, pages, limit, size, kind, bits = struct.unpack_from(">16xI8xIIBBxB", image, directory)
    algorithm, signed = {1: hashlib.sha1, 2: hashlib.sha256}[kind], image[:limit]
    wanted = [algorithm(signed[at : at + 2**bits]).digest() for at in range(0, limit, 2**bits)]
    stored = image[directory + hashes : directory + hashes + pages * size]
    return "good" if limit == start and stored == b"".join(wanted) else "broken"


def badly_signed(wheel):
    """The members that macOS would refuse: arm64 needs a signature, and none may be broken."""
    with zipfile.ZipFile(wheel) as archive:
        images = [(n, image) for n in archive.namelist() for image in slices_of(archive.read(n))]
    assert images, f"{wheel} has no Mach-O file"
    refused = set()
    for name, image in images:
        needs_one = struct.unpack_from("<I", image, 4)[0] == ARM64
        if signature_of(image) not in (["good"] if needs_one else ["good", "none"]):
            refused.add(name)
    return sorted(refused)


def apple_tools():
    """A folder with the programs that delocate runs, from Apple's open sources."""

    def make(folder):
        programs = conda_prefix("cctools_osx-arm64", "sigtool") / "bin"
        folder.mkdir()
        for name in ("otool", "install_name_tool", "lipo", "codesign_allocate"):
            (folder / name).symlink_to(next(programs.glob(f"arm64-apple-darwin*-{name}")))
        (folder / "codesign").symlink_to(programs / "codesign")

    return kept_folder("apple-tools", make)


def delocate(command, *arguments, env=None):
    return subprocess.run(
        [f"delocate-{command}", *map(str, arguments)],
        env={**os.environ, **(env or {}), "PATH": f"{apple_tools()}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )


def assert_delocate_is_satisfied(wheel, folder):
    """It finds nothing to bundle, each slice that the tag promises, and no reason for a new tag."""
    archs = wheel.stem.rpartition("-")[2].split("_", 3)[3]
    done = delocate("wheel", f"--require-archs={archs}", "-w", folder, wheel)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(wheel) as ours, zipfile.ZipFile(folder / wheel.name) as theirs:
        assert {name for name in theirs.namelist() if name[-1] != "/"} == set(ours.namelist())
    assert badly_signed(wheel) == []

"""Seeded property tests of the ELF editor, and its work on other architectures and on musl."""

import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from binaries import MAIN, function, rpath, runpath
from rigs import conda_prefix, run

LINKERS = {
    "bfd": ["-z,noseparate-code", "-z,pack-relative-relocs", "--spare-dynamic-tags=1", "-z,ibt"],
    "gold": ["--rosegment", "--spare-dynamic-tags=0"],
    "lld": ["-z,rodynamic", "--no-rosegment", "-z,separate-loadable-segments"],
    "mold": ["-z,separate-code", "--spare-dynamic-tags=0", "--no-rosegment"],
}
ANY_LINKER = [
    ["--hash-style=sysv", "--hash-style=gnu", "--hash-style=both"],
    ["--build-id", "--build-id=none"],
    ["-z,now", "-z,lazy"],
    ["-z,relro", "-z,norelro"],
    ["-z,max-page-size=4096", "-z,max-page-size=65536", "-z,max-page-size=0x200000"],
    ["-O0", "-O2", "-s"],
]


def seeds(quick, full):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.full) for n in range(quick, full))]


def random_flags(chance):
    linker = chance.choice(sorted(LINKERS))
    options = [chance.choice(choices) for choices in ANY_LINKER]
    options += [option for option in LINKERS[linker] if chance.random() < 0.4]
    flags = [f"-fuse-ld={linker}", *(f"-Wl,{option}" for option in options)]
    if chance.random() < 0.6:
        flags.append(chance.choice([rpath, runpath])("/" + "b" * chance.choice([1, 30, 300])))
    return flags


def drop_section_headers(path):
    image = bytearray(path.read_bytes())
    struct.pack_into("<Q", image, 40, 0)
    struct.pack_into("<HH", image, 60, 0, 0)
    path.write_bytes(image)


def random_library(draft, chance, name, needed):
    """Adds one to the results of `needed`, by way of a constructor, .bss and a thread-local."""
    source = f"""
        static char room[{chance.choice([1, 5000, 9 << 20])}];
        static __thread int step;
        __attribute__((constructor)) static void start(void) {{ room[sizeof room - 1] = 1; }}
        static int own(void) {{ return step = room[sizeof room - 1]; }}
        {function(name, "own", *needed)}"""
    flags = random_flags(chance)
    soname = f"lib{name}{'x' * chance.choice([0, 60])}.so.1"
    if chance.random() < 0.5:
        script = draft.write(draft.root / "versions", f"{soname} {{ global: {name}; local: *; }};")
        flags.append(f"-Wl,--version-script,{script}")
    return draft.library(draft.lib / soname, source, *needed.values(), *flags)


@pytest.mark.needs("llvm", "mold")
@pytest.mark.parametrize("seed", seeds(20, 300))
def test_random_layouts_still_run_after_random_edits(draft, seed):
    chance = random.Random(seed)
    libraries, values = {}, {}
    for name in [f"f{i}" for i in range(chance.randrange(4))] + ["dep"]:
        needed = {other: path for other, path in libraries.items() if chance.random() < 0.6}
        libraries[name] = random_library(draft, chance, name, needed)
        values[name] = 1 + sum(values[other] for other in needed)
    links = [libraries["dep"], f"-Wl,-rpath-link,{draft.lib}"]
    extra = []
    if chance.random() < 0.3:
        extra.append(draft.library(draft.lib / "libpython3.9.so.1.0", function("unused", 0)))
    member = "demo/" + "deep/" * chance.randrange(20) + "core.so"
    core = draft.core(*links, *extra, *random_flags(chance), path=member)
    position = chance.choice([["-pie", "-fPIE"], ["-no-pie", "-fno-pie"]])
    tool = draft.program("demo/tool", MAIN, *links, *position, *random_flags(chance))
    bare = [path for path in (core, tool, *libraries.values()) if chance.random() < 0.2]
    for path in bare:
        drop_section_headers(path)

    if chance.random() < 0.5:  # edits on top of edits
        draft.repair("--exclude", libraries["dep"].name if chance.random() < 0.5 else "libf0*")
        for name, body in draft.members.items():
            if ".dist-info/" not in name:
                draft.write(name, body, 0o755)
    environment = draft.repair().install()

    def works():
        return (
            environment.answer(member) == int(run(environment.site / "demo/tool")) == values["dep"]
        )

    assert works()
    if not bare:
        files = [
            environment.site / name
            for name, body in draft.members.items()
            if body[:4] == b"\x7fELF"
        ]
        run(chance.choice(["strip", "llvm-strip"]), *files)
        assert works()


def test_code_right_behind_the_program_headers(draft):
    script = draft.write(
        draft.root / "layout",
        """SECTIONS {
          . = SIZEOF_HEADERS;
          .text : { *(.init) *(.text*) }
          .rela.dyn : { *(.rela.data* .rela.got .rela.init_array .rela.fini_array) }
          . = ALIGN(CONSTANT(MAXPAGESIZE));
          .data : { *(.data*) }
        }""",
    )
    flags = ["-nostdlib", f"-Wl,-z,noseparate-code,--build-id=none,-T,{script}"]
    draft.core(draft.dep(*flags), *flags)
    environment = draft.repair().install()
    assert environment.answer() == 42
    run("strip", *environment.site.glob("demo*/*.so*"))
    assert environment.answer() == 42


@pytest.mark.parametrize("flags", [[], [rpath("/" + "b" * 99), "-lm"]])
def test_a_dynamic_section_with_no_terminator(draft, flags):
    draft.core(draft.dep(), "-Wl,--spare-dynamic-tags=0", *flags)
    draft.dep("-Wl,--spare-dynamic-tags=0", *flags)
    assert draft.repair().install().answer() == 42


@pytest.mark.needs("llvm", "mold")
@pytest.mark.parametrize("linker", LINKERS)
def test_notes_of_mixed_alignment_survive(draft, linker):
    notes = "".join(
        rf"""__asm__(".section .note.{name},\"a\",@note; .balign {size}; .long 4, 8, 1");
             __asm__(".asciz \"{name}\"; .quad 7; .text");"""
        for name, size in (("low", 4), ("top", 8))
    )
    draft.library(
        "demo/core.so", notes + function("answer", "dep"), draft.dep(), f"-fuse-ld={linker}"
    )
    environment = draft.repair().install()
    run("strip", environment.site / "demo/core.so")
    assert {"low", "top"} <= set(run("readelf", "-n", environment.site / "demo/core.so").split())
    assert environment.answer() == 42


@pytest.mark.needs("patchelf")
def test_patchelf_may_come_before_and_after(draft):
    dep = draft.dep()
    for path in dep, draft.core(dep), draft.program("demo/tool", MAIN, dep, "-no-pie"):
        run("patchelf", "--set-rpath", "/before", path)
    environment = draft.repair().install()
    for path in environment.site / "demo/tool", *environment.site.glob("demo*/*.so*"):
        run("patchelf", "--add-rpath", "/after" * 20, path)
    assert environment.answer() == int(run(environment.site / "demo/tool")) == 42


def test_a_program_does_not_grow_with_its_bss(draft):
    tool = draft.program("demo/tool", "char room[1 << 29];\n" + MAIN, draft.dep(), "-no-pie")
    assert len(draft.repair().members["demo/tool"]) < tool.stat().st_size + 8192
    assert run(draft.install().site / "demo/tool") == "42"


@pytest.mark.parametrize("seed", seeds(2, 40))
def test_damaged_binaries_get_an_answer_and_no_crash(draft, seed):
    chance = random.Random(seed)
    files = [draft.dep("-g", "-Wl,-z,noseparate-code")]
    files.append(draft.core(files[0], "-g", "-Wl,-z,noseparate-code", rpath("/build")))
    wholes = [path.read_bytes() for path in files]
    for _ in range(25):
        for path, whole in zip(files, wholes, strict=True):
            image = bytearray(whole)
            for _ in range(chance.choice([0, 2, 20])):
                at = chance.randrange(chance.choice([64, 1400, len(image)]))
                image[at] = chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])
            path.write_bytes(image)
        for command in ["audit"], ["repair", "--sbom", "-w", draft.root / "out"]:
            done = draft.run(*command, draft.pack(), code=None, timeout=60)
            assert done.returncode == 0 or (done.returncode == 1 and "demo-1.0" in done.stderr), (
                done
            )


# The triplet, the emulator and the oldest policy.
FOREIGN = {
    "aarch64": ("aarch64-linux-gnu", "qemu-aarch64", "2_17"),
    "armv7l": ("arm-linux-gnueabihf", "qemu-arm", "2_17"),
    "i686": ("i686-linux-gnu", "qemu-i386", "2_5"),
    "ppc64le": ("powerpc64le-linux-gnu", "qemu-ppc64le", "2_17"),
    "s390x": ("s390x-linux-gnu", "qemu-s390x", "2_17"),
}


@pytest.mark.needs("cross-libcs", "llvm", "qemu")
@pytest.mark.parametrize("architecture", FOREIGN)
def test_another_architecture_runs_on_its_own_loader(draft, architecture):
    triplet, emulator, oldest = FOREIGN[architecture]
    system, root = Path("/usr") / triplet, draft.outside / "root"
    draft.tag = f"py3-none-linux_{architecture}"
    linker = "-fuse-ld=bfd" if architecture == "s390x" else "-fuse-ld=lld"
    draft.compiler = ["clang", f"--target={triplet}", "-nostdlib", "-fPIC", linker]
    script = draft.write(draft.root / "versions", "LEAF_1 { global: leaf; };")
    leaf = draft.library(
        root / "usr/lib/libleaf.so.1", function("leaf", 42), f"-Wl,--version-script,{script}"
    )
    dep = draft.library(
        root / "usr/lib" / triplet.replace("i686", "i386") / "libdep.so.1",
        function("dep", "leaf"),
        leaf,
    )
    source = "int dep(void), printf(const char*, ...); void exit(int);"
    source += 'void _start(void) { printf("%d", dep()); exit(0); }'
    links = [dep, system / "lib/libc.so.6", f"-Wl,-rpath-link,{leaf.parent}:{system}/lib"]
    draft.program("demo/tool", source, "-pie", *links, "-Wl,--dynamic-linker,/build/ld.so")
    draft.compiler = ["gcc"]
    draft.dep(value=1)  # this machine's own, which comes first on the path
    assert f"manylinux_{oldest}_{architecture}" in draft.repair("--sysroot", root).platforms
    assert (
        run(
            emulator,
            "-L",
            system,
            "-E",
            f"LD_LIBRARY_PATH={system}/lib",
            draft.unpack() / "demo/tool",
        )
        == "42"
    )


@pytest.mark.needs("musl")
def test_musl_inherits_a_runpath_and_promises_less(draft):
    draft.compiler = ["musl-gcc"]
    leaf = draft.library(draft.outside / "far/libgcc_s.so.1", function("leaf", 42))
    dep = draft.library(draft.lib / "libdep.so.1", function("dep", "leaf"), leaf)
    draft.program("demo/tool", MAIN, dep, runpath(leaf.parent))
    assert draft.repair("--plat", "musllinux_1_1_x86_64").platforms == ["musllinux_1_1_x86_64"]
    assert draft.repair().platforms == ["musllinux_1_2_x86_64"]
    assert len(draft.bundled) == 2
    assert (
        "libc.so => /lib/ld-musl-x86_64.so.1"
        in draft.run("lddtree", draft.tree / "demo/tool").stdout
    )
    assert run(draft.unpack() / "demo/tool") == "42"


@pytest.mark.needs("conda", "llvm", "mold")
@pytest.mark.full
@pytest.mark.parametrize("seed", range(30))
def test_random_layouts_run_on_the_loader_of_glibc_2_17(draft, seed):
    old = conda_prefix("sysroot_linux-64=2.17") / "x86_64-conda-linux-gnu/sysroot/lib64"
    chance = random.Random(seed)

    def flags():
        chosen = [flag for flag in random_flags(chance) if "pack-relative" not in flag]
        return [*chosen, "-nostdlib", "-fPIC"]

    leaf = draft.library(draft.lib / "libleaf.so.1", function("leaf", 42), *flags())
    dep = draft.library(draft.lib / "libdep.so.1", function("dep", "leaf"), leaf, *flags())
    source = "int dep(void); void _exit(int); void _start(void) { _exit(dep() - 42); }"
    links = [dep, old / "libc.so.6", f"-Wl,-rpath-link,{draft.lib}:{old}"]
    tool = draft.program("demo/tool", source, *links, *flags())
    for path in leaf, dep, tool:
        if chance.random() < 0.3:
            drop_section_headers(path)
    draft.repair("--plat", "manylinux2014_x86_64")
    run(old / "ld-linux-x86-64.so.2", "--library-path", old, draft.unpack() / "demo/tool")


@pytest.mark.needs("gdb")
@pytest.mark.full
def test_a_real_program_with_dozens_of_libraries(draft):
    draft.write("demo/gdb", Path(shutil.which("gdb")).read_bytes(), 0o755)
    draft.repair("--exclude", "libpython*")
    gdb = draft.install().site / "demo/gdb"
    loaded = re.findall(r"=> (\S+)", run("ldd", gdb))
    assert len([path for path in loaded if "demo.libs" in path]) == len(draft.bundled) > 20
    assert run(gdb, "-nx", "-batch", "-ex", "print 6 * 7") == "$1 = 42\n"
    run("strip", gdb, *gdb.parent.parent.glob("demo.libs/*"))
    assert run(gdb, "-nx", "-batch", "-ex", "print 6 * 7") == "$1 = 42\n"


@pytest.mark.full
def test_a_library_of_over_4_gib(draft):
    dep = draft.dep()
    draft.core(dep)
    os.truncate(dep, (4 << 30) + 12345)
    draft.run("repair", "-w", draft.root / "out", draft.pack())
    (draft.wheel,) = (draft.root / "out").iterdir()
    environment = draft.install()
    assert environment.answer() == 42
    shutil.rmtree(environment.prefix)

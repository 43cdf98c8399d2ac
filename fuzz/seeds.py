"""The first inputs of each fuzz target: small files from real compilers, linkers and signers.

Each function gets an empty folder, whose parent is where the target runs.
"""

import base64
import hashlib
import io
import itertools
import random
import shutil
import struct
import subprocess
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(folder: Path, command: str, text: str = "") -> bytes:
    done = subprocess.run(
        command.split(), cwd=folder, input=text.encode(), capture_output=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"error: {command}\n{(done.stdout + done.stderr).decode()}")
    return done.stdout


class Unseekable(io.BytesIO):
    """zipfile then follows each member with a data descriptor."""

    def seek(self, *_: int) -> int:
        raise OSError


def with_zip64_end(archive: bytes) -> bytes:
    count, size, offset = struct.unpack("<10xHII2x", archive[-22:])
    wide = struct.pack("<4sQ12x4Q", b"PK\6\6", 44, count, count, size, offset)
    return (
        archive[:-22] + wide + struct.pack("<4s4xQI", b"PK\6\7", offset + size, 1) + archive[-22:]
    )


def zip_seeds(_: Path) -> Iterator[bytes]:
    text = (ROOT / "LICENSE").read_bytes()[:1200]
    for kind, wide in itertools.product((io.BytesIO, Unseekable), (False, True)):
        file = kind()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open("a/é.py", "w", force_zip64=wide) as member:
                member.write(text[:200])
            archive.writestr("a/", "", zipfile.ZIP_STORED)
            archive.writestr("a\\./b", "stored", zipfile.ZIP_STORED)
        yield with_zip64_end(file.getvalue()) if wide else file.getvalue()
    noise = random.Random(1).randbytes(600)
    blocks = [text[:40] * 500, b"\0" * 30000, noise[:50], b"ab" * 20000, text[:9] * 3000]
    for pieces in ([text], [noise, text[:30]], blocks, [b"\0" * 530_000] * 2):
        for strategy in (zlib.Z_DEFAULT_STRATEGY, zlib.Z_FIXED):
            coder = zlib.compressobj(wbits=-15, strategy=strategy)
            coded = [coder.compress(piece) + coder.flush(zlib.Z_BLOCK) for piece in pieces]
            yield b"S" + b"".join(coded) + coder.flush()
    yield from (b"C" + text, b"C" + noise + text)


def elf_seeds(folder: Path) -> Iterator[bytes]:
    (folder / "versions").write_text("V1 { global: *; };")
    user = "int one(void), two(void); int main(void) { return one() + two(); }"
    tight = "-z max-page-size=16 -z common-page-size=16 -z norelro"
    for target in ("x86_64", "i686", "powerpc64"):
        build = f"clang --target={target}-linux-gnu -fPIC -O1 -xc - -xnone -nostdlib {tight}"
        for name in ("one", "two"):
            flags = f"-shared -fuse-ld=lld -Wl,-soname,{name}.so,--version-script=versions"
            run(folder, f"{build} {flags} -o {name}.so", f"int {name}(void) {{ return 1; }}")
        kinds = [
            "-fuse-ld=lld -shared -Wl,--version-script=versions,-rpath,/build/machine,-z,rodynamic",
            "-fuse-ld=lld -pie -Wl,--hash-style=sysv,-e,main,-z,execstack,-f,aux.so -shared -gdwarf-4",
        ]
        if target == "x86_64":
            kinds += [
                "-pie -Wl,-e,main,--build-id,-z,noseparate-code,-z,x86-64-v3 -gdwarf-5 -gz",
                "-shared -Wl,-soname,a.so,--disable-new-dtags,-rpath,/a,-z,noseparate-code -gdwarf-5",
            ]
        for flags in kinds:
            run(folder, f"{build} {flags} one.so two.so -o seed", user)
            yield (folder / "seed").read_bytes()
        run(folder, "llvm-strip --strip-sections seed")
        yield (folder / "seed").read_bytes()


def link_dll(folder: Path, target: str, flags: str) -> None:
    source = """
        int one(void), two(void);
        void* __stdcall __delayLoadHelper2(void* a, void* b) { return 0; }
        const struct { int size; char rest[156]; } _load_config_used = {160, {[50] = 1, [74] = 1}};
        __declspec(dllexport) int answer(void) { volatile char a[99]; return a[1] + one() + two(); }
    """
    compiler = f"clang --target={target}-pc-windows-msvc -O1 -g -gcodeview"
    run(folder, f"{compiler} -xc - -c -o a.obj", source)
    for name in ("one", "two"):
        (folder / "a.def").write_text(f"LIBRARY {name}.dll\nEXPORTS\n{name}")
        machine = "i386" if target == "i686" else "i386:x86-64"
        run(folder, f"llvm-dlltool -m {machine} -d a.def -l {name}.lib")
    usual = "/dll /noentry /nodefaultlib /safeseh:no /delayload:two.dll /export:far=other.far"
    run(folder, f"lld-link {usual} {flags} a.obj one.lib two.lib /out:a.dll")


def pe_seeds(folder: Path) -> Iterator[bytes]:
    (folder / "a.rc").write_text("1 VERSIONINFO FILEVERSION 14,40,0,0 {}")
    run(folder, "llvm-rc /no-preprocess a.rc")
    for target, flags in (("i686", "/debug:dwarf"), ("x86_64", "/debug /cetcompat a.res")):
        link_dll(folder, target, flags)
        yield (folder / "a.dll").read_bytes()
    yield (Path(__file__).parent / "found/overlapping-imports.dll").read_bytes()
    key = "-newkey rsa:1024 -nodes -keyout a.key -out a.pem"
    run(folder, f"openssl req -x509 {key} -subj /CN=seed -addext extendedKeyUsage=codeSigning")
    shutil.copy(folder / "a.pem", folder.parent / "anchor.pem")
    sign = "osslsigncode sign -key a.key -certs a.pem"
    run(folder, f"{sign} -h sha1 -in a.dll -out once.dll")
    run(folder, f"{sign} -h sha256 -nest -in once.dll -out twice.dll")
    yield from ((folder / name).read_bytes() for name in ("once.dll", "twice.dll"))


def macho_seeds(folder: Path) -> Iterator[bytes]:
    (folder / "m.c").write_text("int g(void); int f(void) { return g(); } int fg = 1;")
    link = "ld64.lld-14 -platform_version macos 11.0 11.0 -undefined dynamic_lookup -headerpad 400"
    for arch in ("x86_64", "arm64"):
        run(folder, f"clang -target {arch}-apple-macos11 -g -c m.c")
        run(folder, f"{link} -arch {arch} -dylib -install_name @rpath/a.dylib m.o -o a.dylib")
        run(folder, f"{link} -arch {arch} -bundle -rpath /b m.o a.dylib -o {arch}.so")
        yield from ((folder / name).read_bytes() for name in ("a.dylib", f"{arch}.so"))
    run(folder, "llvm-lipo-14 -create x86_64.so arm64.so -output both.so")
    yield (folder / "both.so").read_bytes()


def with_small_blocks(pdb: bytes) -> bytes:
    """The same streams in blocks of 512 bytes, since a PDB from a linker is mostly padding."""

    def numbers(data: bytes, at: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{count}I", data, at)

    def pack(*values: int) -> bytes:
        return struct.pack(f"<{len(values)}I", *values)

    step, _, _, directory_size, _, top = numbers(pdb, 32, 6)

    def gather(table: bytes, at: int, size: int) -> bytes:
        blocks = numbers(table, at, -(-size // step))
        return b"".join(pdb[block * step : (block + 1) * step] for block in blocks)[:size]

    out = bytearray(3 * 512)

    def store(data: bytes) -> bytes:
        first = len(out) // 512
        out.extend(data + bytes(-len(data) % 512))
        return pack(*range(first, len(out) // 512))

    old = gather(pdb, top * step, directory_size)
    sizes = numbers(old, 4, numbers(old, 0, 1)[0])
    directory = pack(len(sizes), *sizes)
    at = len(directory)
    for size in sizes:
        directory += store(gather(old, at, size))
        at += 4 * -(-size // step)
    place = store(store(directory))
    out[:56] = pdb[:32] + pack(512, 1, len(out) // 512, len(directory), 0) + place
    return bytes(out)


def pdb_seeds(folder: Path) -> Iterator[bytes]:
    for target in ("i686", "x86_64"):
        link_dll(folder, target, "/debug")
        yield with_small_blocks((folder / "a.pdb").read_bytes())


def gpu_seeds(folder: Path) -> Iterator[bytes]:
    def packed(data: bytes, codec: str) -> bytes:
        if codec == "zlib":
            return zlib.compress(data)
        (folder / "plain").write_bytes(data)
        if codec == "lz4":
            return run(folder, "lz4 -l -c plain")[8:]  # the block, without its frame
        return run(folder, "zstd -c plain") if codec else data

    def image(kind: int, flags: int, content: bytes) -> bytes:
        fields = (kind, 48, len(content), len(content), 7, 8, 90, flags)
        return struct.pack("<H2xIQI4xHHI8xQ", *fields) + content

    for codec, flag in {"": 0, "zlib": 0x1000, "lz4": 0x2000, "zstd": 0x8000}.items():
        cubin = (
            b"\x7fELF" + bytes(20_000 if codec else 60) + b"Cuda compilation tools, release 12.9,"
        )
        images = image(2, flag | 0x100000, packed(cubin, codec)) + image(1, 0, b"ptx")
        yield (struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(images)) + images + bytes(3)) * 2
    ids = [b"host-x86_64", b"hip-amdgcn-amd-amdhsa--gfx90a:xnack-", b"hip--gfx10-3-generic"]
    table = b"".join(
        struct.pack("<3Q", 100, 8, len(name)) + name for name in [*ids, b"amdgcnspirv"]
    )
    plain = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 4) + table
    yield plain
    for method, codec in enumerate(("zlib", "zstd")):
        stream = packed(plain, codec)
        for version, sizes in (
            (1, struct.pack("<I", len(plain))),
            (2, struct.pack("<II", 24 + len(stream), len(plain))),
            (3, struct.pack("<QQ", 32 + len(stream), len(plain))),
        ):
            yield b"CCOB" + struct.pack("<HH", version, method) + sizes + bytes(8) + stream


def metadata_seeds(_: Path) -> Iterator[bytes]:
    metadata = "Metadata-Version: 2.4\r\nName: demo\nVersion: 1.0\nRequires-Dist: a\n b\n\nBody"
    wheel = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    digest = base64.urlsafe_b64encode(hashlib.sha256(b"a").digest()).decode()
    record = f'"demo/a.py",sha256={digest},1\r\ndemo\\b/,,\n'
    record += f"demo-1.0.data/scripts/b,sha384={hashlib.sha384(b'b').hexdigest()},1\n"
    texts = [
        "Vv1!2.0.3-preview.4.post5.dev6+ROCm-06.1",
        "S>=1.2,!=1.3.*,~=1.2.3,<2rc1,>1.post1,===1.4\f1.4+cpu",
        "Ra ,",
        "Rdemo[a,b] (>=1,<2) ; (os_name == 'a' or extra == \"b\") and 'c' not in sys.platform",
        "Rdemo @ file:///a ; python_version < '3'",
        "Ndemo-1.0+a-1b-cp39.cp310-abi3-linux_x86_64.whl",
        "Ndemo.libs/libz-1a2b3c4d.so.1",
        'J{"a": [1, -2.5e3, true, null, {"b": "\\u00e9\\"[\\\\"}]}',
        f"F{metadata}",
        f"F{record}",
        f"F{metadata}\f{wheel}\f{record}",
    ]
    return map(str.encode, texts)


def recipe_seeds(_: Path) -> Iterator[bytes]:
    yield from (b"[\nbuild]", "é = 1".encode())
    yield b"""[dependency-groups]
test = ["a", { include-group = "test" }]
[tool.cibuildwheel]
build = "cp3{12..13}-*"
environment = { A = "$(b 'c') ${D}", PIP_CONSTRAINT = "e" }
before-all = "if true; then sh -c 'yum install a-devel'; fi # {project}"
build-frontend = "pip; args: -Ca=b"
repair-wheel-command = "LD_LIBRARY_PATH=$A auditwheel repair --exclude=a --plat manylinux2014"
test-command = ["#{project} {wheel}"]
test-groups = "test"
overrides = [{ select = "*313*", inherit.test-command = "append", test-command = "b" }]
"""
    for file in sorted([*ROOT.glob("examples/*/*.toml"), *ROOT.glob("corpus/*.toml")]):
        yield file.read_bytes()
    # Every key and every block that the manual shows.
    for page in sorted(ROOT.glob("docs/*.md")):
        for block in page.read_bytes().split(b"```toml\n")[1:]:
            yield block.partition(b"```")[0]
    section = b""
    for line in (ROOT / "docs/recipe-keys.md").read_bytes().splitlines():
        if line.startswith(b"## `["):
            section = line.split(b"`")[1]
        elif line.startswith(b"| `"):
            yield b"%s\n%s = '1'" % (section, line.split(b"`")[1])
    yield b'tool.felloe.test.command = """a "{project}" $(b \'{env:HOME}\') {{c}}"""'
    yield b"matrix.python = 3.13\fbuild.env.A={python}\ftest.requires=['...', 'a']"
    yield b"a = [1979-05-27T07:32:00Z, 0x1f, 1e3, inf, {b.'c' = '''d'''}]"


SEEDS: dict[str, Callable[[Path], Iterator[bytes]]] = {
    "zip": zip_seeds,
    "elf": elf_seeds,
    "pe": pe_seeds,
    "macho": macho_seeds,
    "pdb": pdb_seeds,
    "gpu": gpu_seeds,
    "metadata": metadata_seeds,
    "recipe": recipe_seeds,
}

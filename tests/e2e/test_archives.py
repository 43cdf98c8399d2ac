"""What felloe makes of odd and broken archives. `felloe edit` is the thinnest way to the code."""

import base64
import functools
import hashlib
import io
import random
import resource
import shutil
import struct
import subprocess
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from archives import Pipe, make_wheel, read_checked, record_hash, wheel_files, write_zip

NAME = "demo-1.0-py3-none-any.whl"
RECORD = "demo-1.0.dist-info/RECORD"
BODY = b"value = 'some text that compresses'\n" * 20
SOUND = wheel_files({"demo/a.py": BODY, "demo/b.py": "b"})


def zipped(members, **options):
    return write_zip(io.BytesIO(), members, **options).getvalue()


def changed(data, offset, layout, change):
    """`data` with `change` applied to the number at `offset`."""
    out = bytearray(data)
    struct.pack_into(layout, out, offset, change(*struct.unpack_from(layout, data, offset)))
    return bytes(out)


def changed_in_both_headers(local_offset, layout, change):
    data = changed(GOOD, LOCAL + local_offset, layout, change)
    return changed(data, CENTRAL + local_offset + 2, layout, change)


def with_record(old, new):
    return zipped({**SOUND, RECORD: SOUND[RECORD].replace(old.encode(), new.encode())})


def with_extra_field(field):
    entry = zipfile.ZipInfo("demo/c.py")
    entry.extra = field
    out = io.BytesIO(GOOD)
    with zipfile.ZipFile(out, "a") as archive:
        archive.writestr(entry, "c")
    return out.getvalue()


def without(name):
    return zipped({key: body for key, body in SOUND.items() if not key.endswith(name)})


GOOD = zipped(SOUND)
LOCAL, CENTRAL = GOOD.index(b"demo/a.py") - 30, GOOD.rindex(b"demo/a.py") - 46
END = len(GOOD) - 22

BROKEN = {
    "empty": (b"", "not a ZIP archive"),
    "web page": (b"<html>404</html>" * 9, "not a ZIP archive"),
    "cut in half": (GOOD[: len(GOOD) // 2], "truncated"),
    "last byte lost": (GOOD[:-1], "truncated"),
    "prefix": (b"#!/bin/sh\n" + GOOD, "bytes were added or lost"),
    "suffix": (GOOD + b"\n", "followed by 1 stray byte"),
    "two archives": (GOOD + GOOD, "bytes were added or lost"),
    "two names": (GOOD.replace(b"demo/a.py", b"demo/z.py", 1), "calls it 'demo/z.py'"),
    "two sizes": (changed(GOOD, LOCAL + 22, "<I", lambda n: n + 1), "contradicts the directory"),
    "overlap": (changed(GOOD, CENTRAL + 42, "<I", lambda n: 0), "overlaps"),
    "hidden member": (
        changed(changed(GOOD, END + 8, "<H", lambda n: n - 1), END + 10, "<H", lambda n: n - 1),
        "holds more than its end record counts",
    ),
    "name in extra field": (with_extra_field(b"up\6\0\1\0\0\0\0x"), "gives it another name"),
    "wrong CRC": (changed_in_both_headers(14, "<I", lambda n: n ^ 1), "a.py: it is damaged"),
    "too small a size": (changed_in_both_headers(22, "<I", lambda n: n - 1), "719 bytes, not 720"),
    "broken stream": (changed(GOOD, LOCAL + 39, "B", lambda n: n | 6), "a.py: its compressed data"),
    "absurd size": (changed_in_both_headers(22, "<I", lambda n: 1 << 31), "unpack to 2147483648"),
    "encrypted": (changed_in_both_headers(6, "<H", lambda n: 1), "a.py: it is encrypted"),
    "bzip2": (zipped(SOUND, method=zipfile.ZIP_BZIP2), "must be stored or deflated"),
    "link": (zipped(SOUND, modes={"demo/b.py": 0o120777}), "b.py: it is a symbolic link"),
    "differing twins": (zipped([("demo/b.py", "x"), *SOUND.items()]), "b.py: the archive has"),
    "twins in disguise": (zipped([("demo/./b.py", "x"), *SOUND.items()]), "more than once"),
    "file and folder": (zipped(wheel_files({"a": "", "a/b": ""})), "both a file and the folder"),
    "parent": (zipped(wheel_files({"demo/../../x": ""})), "escapes"),
    "parent by backslash": (zipped(wheel_files({"..\\x": ""})), "escapes"),
    "absolute": (zipped(wheel_files({"/x": ""})), "escapes"),
    "drive": (zipped(wheel_files({"C:x": ""})), "escapes"),
    "control character": (zipped(wheel_files({"a\x1b[2J": ""})), "a\\x1b[2J' is not printable"),
    "long name": (zipped(wheel_files({"a" * 5000: ""})), "limit of 4096 bytes"),
    "wrong hash": (zipped({**SOUND, "demo/b.py": "c"}), "b.py: its content does not match"),
    "wrong size": (with_record(",720", ",721"), "a.py"),
    "weak hash": (with_record(record_hash(BODY), "md5=abc"), "is not sha256"),
    "lost member": (without("b.py"), "RECORD lists demo/b.py"),
    "escaping row": (with_record("RECORD,,", "RECORD,,\n../../x,,"), "escapes"),
    "no RECORD": (without("RECORD"), "RECORD is missing"),
    "short row": (with_record("RECORD,,", "RECORD"), "row 5 of RECORD"),
    "two dist-infos": (zipped(wheel_files({"b-1.dist-info/x": ""})), "more than one .dist-info"),
    "another project": (zipped(wheel_files(name="other")), "but it holds other-1.0.dist-info"),
    "later format": (zipped(wheel_files({"{info}/WHEEL": "Wheel-Version: 2.0\n"})), "2.0"),
    "huge METADATA": (zipped(wheel_files(metadata="\n" * 16_000_001)), "the limit is 16"),
}


@pytest.fixture
def rewrite(felloe, tmp_path):
    def run(data=None, **options):
        if data is not None:
            (tmp_path / NAME).write_bytes(data)
        out = tmp_path / "out"
        return felloe("edit", "--version", "1.0", "-w", out, tmp_path / NAME, **options)

    return run


def written(done):
    return Path(done.stdout.strip())


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_wheel_gets_one_message_and_no_output(rewrite, tmp_path, case):
    data, message = BROKEN[case]
    first, *rest = rewrite(data, code=1).stderr.splitlines()
    assert first.startswith(f"error: {tmp_path / NAME}: ")
    assert message in first
    assert all(line.startswith("hint: ") for line in rest)
    assert not list(tmp_path.glob("out/*"))
    assert (tmp_path / NAME).read_bytes() == data


def test_random_damage_is_refused_or_harmless(rewrite):
    chance = random.Random(1)
    for _ in range(200):
        data = bytearray(GOOD)
        for _ in range(chance.choice([1, 1, 4])):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        done = rewrite(data, code=None)
        assert done.returncode in (0, 1), done.stderr
        if done.returncode == 0:
            assert read_checked(written(done))["demo/a.py"] == BODY


SHA512 = "sha512=" + base64.urlsafe_b64encode(hashlib.sha512(BODY).digest()).decode()
HARMLESS = {
    "data descriptors": bytes(write_zip(Pipe(), SOUND).data),
    "stored": zipped(SOUND, method=zipfile.ZIP_STORED),
    "comment": GOOD[:-2] + b"\2\0hi",
    "equal twins": zipped([("demo/b.py", "b"), ("demo/b.py", "b"), *SOUND.items()]),
    "folders": zipped({"demo/": "", **SOUND, RECORD: b"demo/,,\n" + SOUND[RECORD]}),
    "backslashes": zipped(wheel_files({"demo\\a.py": BODY, "demo\\b.py": "b"})),
    "backslashes in RECORD": with_record("demo/", "demo\\"),
    "sha512": with_record(record_hash(BODY), SHA512),
    "no size": with_record(",720", ","),
    "signature": zipped({**SOUND, RECORD + ".jws": "{}"}),
    "any order": zipped(reversed(SOUND.items())),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_harmless_oddities_are_written_in_the_one_form(rewrite, case):
    expected = read_checked(written(rewrite(GOOD)))
    done = rewrite(HARMLESS[case])
    assert list(read_checked(written(done)).items()) == list(expected.items())
    assert done.stderr == ""


def test_a_member_that_record_omits_is_listed_with_a_warning(rewrite):
    done = rewrite(zipped({**SOUND, "demo/late.py": ""}))
    assert "RECORD has no hash for demo/late.py" in done.stderr
    assert "demo/late.py" in read_checked(written(done))


def test_names_modes_and_order_survive(rewrite, tmp_path):
    names = ["zz/last.py", 'demo/a, "b".txt', "demo/한글.py", "demo/tool"]
    make_wheel(tmp_path, dict.fromkeys(names, "x"), modes={"demo/tool": 0o104755})
    path = written(rewrite(env={"LC_ALL": "C"}))
    assert list(read_checked(path))[:4] == sorted(names)
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo("demo/tool").external_attr >> 16 == 0o100755
        assert {entry.date_time for entry in archive.infolist()} == {(2024, 5, 6, 7, 8, 10)}


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (0, (1980, 1, 1, 0, 0, 0)),
        (1700000001, (2023, 11, 14, 22, 13, 20)),
        (10**12, (2107, 12, 31, 23, 59, 58)),
    ],
)
def test_source_date_epoch_is_clamped_and_in_utc(rewrite, seconds, expected):
    path = written(rewrite(GOOD, env={"SOURCE_DATE_EPOCH": seconds, "TZ": "XXX-9"}))
    with zipfile.ZipFile(path) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {expected}


def test_stored_members_get_compressed(rewrite):
    members = wheel_files({"demo/big.py": BODY * 5000})
    path = written(rewrite(zipped(members, method=zipfile.ZIP_STORED)))
    assert read_checked(path)["demo/big.py"] == BODY * 5000
    assert path.stat().st_size < 1.1 * len(zipped(members))


def test_a_bomb_is_refused_before_it_is_unpacked(rewrite):
    filler = random.Random(2).randbytes(1000)
    data = zipped(wheel_files({f"z{i}": filler for i in range(5)}), method=zipfile.ZIP_STORED)
    for i in range(5):
        data = changed(data, data.rindex(b"z%dPK" % i) - 46 + 24, "<I", lambda n: 4 * 10**9)
    assert "the limit is 100 times" in rewrite(data, code=1).stderr


def install_with_uv(wheel, site):
    options = ["--quiet", "--no-index", "--no-cache", "--target", site]
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", *options, wheel], check=True)


def library_with_a_build_path(folder):
    """Repair must edit it."""
    link = ["gcc", "-shared", "-fPIC", "-xc", "-", "-Wl,-rpath,/build/machine", "-o", "a.so"]
    subprocess.run(link, input=b"int answer() { return 42; }", cwd=folder, check=True)
    return (folder / "a.so").read_bytes()


@pytest.mark.parametrize("level", [[], ["-z", "6"]])
def test_other_decoders_take_spliced_and_joined_streams(felloe, tmp_path, level):
    """With this many members, the joints fall on every bit of a byte."""
    library, chance = library_with_a_build_path(tmp_path), random.Random(3)
    payloads = {}
    for i in range(32):
        noise = chance.randbytes(40_000)
        payloads[f"demo/a{i}.so"] = (
            chance.randbytes(150_000).hex().encode() + noise + noise[-300:] + noise[::-1] * 2
        )
    files = {name: library + payload for name, payload in payloads.items()}
    wheel = make_wheel(tmp_path, files, tag="py3-none-linux_x86_64")
    path = written(felloe("repair", *level, "-w", tmp_path / "out", wheel))
    members = read_checked(path)
    subprocess.run(["unzip", "-qt", path], check=True)
    install_with_uv(path, tmp_path / "site")
    for name, payload in payloads.items():
        assert members[name] != files[name]
        assert payload in members[name] == (tmp_path / "site" / name).read_bytes()
    assert path.stat().st_size < 1.01 * wheel.stat().st_size


def test_many_threads_fit_under_a_limit_on_memory(felloe, tmp_path):
    content = library_with_a_build_path(tmp_path) + bytes(3 << 20)
    wheel = make_wheel(
        tmp_path, {f"a{i}.so": content for i in range(40)}, tag="py3-none-linux_x86_64"
    )
    free = written(felloe("repair", "-j", "1", "-w", tmp_path / "free", wheel))
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_DATA, (256_000_000,) * 2)
    held = written(felloe("repair", "-j", "64", "-w", tmp_path / "held", wheel, preexec_fn=limit))
    assert held.read_bytes() == free.read_bytes()


@pytest.mark.full
def test_more_members_than_plain_zip_counts(rewrite, tmp_path):
    make_wheel(tmp_path, {f"demo/{i // 500}/{i}": "" for i in range(66_000)})
    path = written(rewrite())
    assert len(read_checked(path)) == 66_003
    install_with_uv(path, tmp_path / "site")
    assert (tmp_path / "site/demo/131/65999").exists()


@pytest.mark.full
def test_a_wheel_over_4_gb_satisfies_uv_as_a_file_and_as_a_stream(felloe, tmp_path):
    """One member passes 4 GB and is edited. Stored, it also puts the later members past 4 GB."""
    name = "demo-1.0-py3-none-linux_x86_64.whl"
    members = wheel_files({"demo/z.py": BODY}, tag="py3-none-linux_x86_64")
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("demo/a.so", "w", force_zip64=True) as member:
            member.write(library_with_a_build_path(tmp_path))
            for _ in range(65):
                member.write(bytes(64 << 20))
        for path, body in members.items():
            archive.writestr(path, body)

    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "out")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for level in ([], ["-z", "0"]):
            wheel = written(felloe("repair", *level, "-w", tmp_path / "out", tmp_path / name))
            assert (wheel.stat().st_size > 1 << 32) == bool(level)
            felloe("scan", wheel)
            for source in (wheel, f"http://127.0.0.1:{server.server_port}/{wheel.name}"):
                install_with_uv(source, tmp_path / "site")
                code = "import ctypes; assert ctypes.CDLL('demo/a.so').answer() == 42"
                subprocess.run([sys.executable, "-c", code], cwd=tmp_path / "site", check=True)
                assert (tmp_path / "site/demo/z.py").read_bytes() == BODY
                shutil.rmtree(tmp_path / "site")
        server.shutdown()

"""Writes wheels member by member, sound or not, and judges the ones that felloe writes."""

import base64
import csv
import hashlib
import io
import struct
import warnings
import zipfile
import zlib

TAG = "py3-none-any"


def record_hash(data):
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest())
    return "sha256=" + digest.decode().rstrip("=")


def wheel_files(files=(), name="demo", version="1.0", tag=TAG, metadata=""):
    """`files` with METADATA, WHEEL and a true RECORD. A name may start with {info} or {data}."""
    info, data = f"{name}-{version}.dist-info", f"{name}-{version}.data"
    given = {
        "{info}/METADATA": f"Metadata-Version: 2.4\nName: {name}\nVersion: {version}\n{metadata}",
        "{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        **dict(files),
    }
    members = {
        path.replace("{info}", info).replace("{data}", data): (
            body.encode() if isinstance(body, str) else body
        )
        for path, body in given.items()
    }
    record = io.StringIO()
    rows = [(path, record_hash(body), len(body)) for path, body in members.items()]
    csv.writer(record).writerows([*rows, (f"{info}/RECORD", "", "")])
    return {**members, f"{info}/RECORD": record.getvalue().encode()}


def write_zip(target, members, modes=(), method=zipfile.ZIP_DEFLATED):
    """`members` is a dict, or pairs where a name is to come twice."""
    with zipfile.ZipFile(target, "w") as archive, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate name")
        for name, body in members.items() if isinstance(members, dict) else members:
            entry = zipfile.ZipInfo(name, (2024, 5, 6, 7, 8, 10))
            entry.external_attr = dict(modes).get(name, 0o100644) << 16
            archive.writestr(entry, body, method)
    return target


def make_wheel(folder, files=(), name="demo", version="1.0", tag=TAG, metadata="", **options):
    folder.mkdir(parents=True, exist_ok=True)
    members = wheel_files(files, name, version, tag, metadata)
    return write_zip(folder / f"{name}-{version}-{tag}.whl", members, **options)


class Pipe(io.RawIOBase):
    """Cannot seek, so zipfile follows each member with a data descriptor."""

    def __init__(self):
        self.data = bytearray()

    def write(self, data):
        self.data += data
        return len(data)


def read_checked(path):
    """The members, read from the front as uv does, and held against the directory and RECORD."""
    data, offset, members = path.read_bytes(), 0, {}
    while data[offset : offset + 4] == b"PK\3\4":
        flags, method, crc, packed, size, name_size, extra_size = struct.unpack_from(
            "<6xHH4xIIIHH", data, offset
        )
        start = offset + 30 + name_size
        name, body = data[offset + 30 : start].decode(), data[start : start + packed]
        assert (flags, extra_size) == (0 if name.isascii() else 0x800, 0)
        body = zlib.decompress(body, -15) if method else body
        assert (len(body), zlib.crc32(body)) == (size, crc)
        assert name not in members
        members[name], offset = body, start + packed
    with zipfile.ZipFile(path) as archive:
        assert archive.start_dir == offset
        assert {name: archive.read(name) for name in archive.namelist()} == members
    *others, record = members
    assert record.endswith(".dist-info/RECORD")
    expected = [[name, record_hash(members[name]), str(len(members[name]))] for name in others]
    assert list(csv.reader(io.StringIO(members[record].decode()))) == [*expected, [record, "", ""]]
    return members

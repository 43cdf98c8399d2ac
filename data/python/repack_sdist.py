"""Writes an sdist again as a plain tar file whose bytes depend on its content alone."""

import gzip
import shutil
import sys
import tarfile
import tempfile


def plain_header(member: tarfile.TarInfo, time: int) -> tarfile.TarInfo:
    header = tarfile.TarInfo(member.name)
    header.mtime = time
    header.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    if member.isdir() or member.issym():
        header.type, header.linkname = member.type, member.linkname
    return header


def copy_members(old: tarfile.TarFile, new: tarfile.TarFile, time: int) -> None:
    members = {member.name: member for member in old}
    for name in sorted(members):
        header = plain_header(members[name], time)
        # A hard link becomes a file, since the new order may put it before its target.
        content = old.extractfile(members[name]) if header.isfile() else None
        if content is not None:
            header.size = content.seek(0, 2)
            content.seek(0)
        new.addfile(header, content)


def main(sdist: str, output: str, time: str) -> None:
    with tempfile.TemporaryFile() as plain:
        # The members are read out of order, and each step back in a gzip stream starts it again.
        with gzip.open(sdist) as compressed:
            shutil.copyfileobj(compressed, plain)
        plain.seek(0)
        pax = tarfile.PAX_FORMAT
        with tarfile.open(fileobj=plain) as old, tarfile.open(output, "w", format=pax) as new:
            copy_members(old, new, int(time))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Runs a program as if the kernel lacked some system calls, or gave it no privileges."""

import ctypes
import errno
import os
import platform
import struct
from pathlib import Path

UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
LANDLOCK = 444


def without(*calls):
    """The options for `subprocess.run` that make these calls fail, by a seccomp filter."""
    load_number, jump_if_equal, answer = 0x20, 0x15, 0x06
    steps = [(load_number, 0, 0, 0)]
    for call in calls:
        steps += [(jump_if_equal, 0, 1, call), (answer, 0, 0, 0x50000 | errno.ENOSYS)]
    steps.append((answer, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong]

    def install():
        no_new_privileges, set_seccomp, with_filter = 38, 22, 2
        assert prctl(no_new_privileges, 1, None, 0, 0) == 0
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        assert prctl(set_seccomp, with_filter, program, 0, 0) == 0

    return {"preexec_fn": install}


def only_landlock():
    return without(UNSHARE)


def no_confinement():
    return without(UNSHARE, LANDLOCK)


def unprivileged():
    """Makes even root an ordinary user, who still owns the same files."""
    user, group, libc = os.geteuid(), os.getegid(), ctypes.CDLL(None)

    def enter():
        new_user_namespace = 0x10000000
        assert libc.unshare(new_user_namespace) == 0
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"1000 {user} 1")
        Path("/proc/self/gid_map").write_text(f"1000 {group} 1")

    return {"preexec_fn": enter}

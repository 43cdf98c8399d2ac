"""Runs a program as if the kernel lacked some system calls."""

import ctypes
import errno
import platform
import struct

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

"""An aarch64 machine, as far as its programs can tell."""

HEADER = r"\x7fELF\x02\x01" + r"\x00" * 12 + r"\xb7\x00"
MASK = r"\xff" * 6 + r"\x00" * 12 + r"\xff\xff"
REGISTER = f"""
rules=/proc/sys/fs/binfmt_misc
mount -t binfmt_misc none $rules &&
printf %s ':arm:M::{HEADER}:{MASK}:'"$(command -v qemu-aarch64):F" >$rules/register &&
QEMU_LD_PREFIX=/usr/aarch64-linux-gnu exec "$@"
"""
# The start of a command whose aarch64 programs, and their children, run under qemu. The rule holds
# only in its own namespace.
ARM_MACHINE = ["unshare", "--map-root-user", "--mount", "sh", "-c", REGISTER, "sh"]

"""Bazel from conda-forge, set up to need no network."""

import shlex

from rigs import conda_prefix

# Bazel 6 would download these two repositories, though their rules only wrap built-in ones.
RULES = {
    "cc": "cc_binary cc_library cc_toolchain cc_toolchain_suite",
    "java": "java_binary java_import java_library java_runtime java_toolchain",
}
QUICK_START = "startup --host_jvm_args=-XX:TieredStopAtLevel=1\n"


def install_bazel(prefix):
    """Writes `prefix`/bin/bazel, as a site without network would."""
    # The tests keep their stack under /tmp, which the sandbox would hide.
    settings = ["--experimental_repository_disable_download", "--sandbox_add_mount_pair=/tmp"]
    for language, rules in RULES.items():
        repository = prefix / f"rules_{language}"
        (repository / language).mkdir(parents=True)
        for name in ("WORKSPACE", "BUILD", f"{language}/BUILD"):
            (repository / name).touch()
        (repository / language / "defs.bzl").write_text(
            "".join(f"def {rule}(**k):\n    native.{rule}(**k)\n" for rule in rules.split())
        )
        settings.append(f"--override_repository=rules_{language}={repository}")
    (prefix / "bazelrc").write_text(f"{QUICK_START}build {shlex.join(settings)}\n")

    real = conda_prefix("bazel=6")
    command = [
        "env",
        f"JAVA_HOME={real}/lib/jvm",
        f"{real}/bin/bazel",
        f"--bazelrc={prefix}/bazelrc",
    ]
    program = prefix / "bin/bazel"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    program.chmod(0o755)

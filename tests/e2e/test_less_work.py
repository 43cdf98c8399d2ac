"""What saves a build time must not change what it makes."""

import shutil

import pytest

from projects import MODULE, expects, use_backend

# Each compile of these two ends only once the other has begun.
RENDEZVOUS = """#!/bin/sh
case "$*" in *-c*first.c*) touch first; other=second ;; *-c*second.c*) touch second; other=first ;; esac
until [ -z "$other" ] || [ -e "$other" ]; do sleep 0.05; done
exec gcc "$@"
"""


def use_setuptools(project, extensions, more=""):
    use_backend(project, "setuptools")
    project.write("first.c", "int answer(void) { return ANSWER; }")
    project.write("second.c", "int second(void) { return 2; }")
    project.write("other.c", MODULE.replace("_core", "_other"))
    project.write(
        "setup.py",
        "from setuptools import Extension, setup\n"
        "def module(name, answer, *sources, **options):\n"
        "    return Extension(name, list(sources), define_macros=[('ANSWER', answer)], **options)\n"
        f"{more}\nsetup(packages=['demo'], ext_modules=[{extensions}])",
    )


@pytest.mark.parametrize(
    "extensions",
    [
        "module('demo._core', '42', 'src/module.c', 'first.c', 'second.c')",
        "module('demo._core', '42', 'src/module.c', 'first.c'),"
        "module('demo._other', '1', 'other.c', 'second.c', 'src/answer.cpp')",
    ],
    ids=["sources", "extensions"],
)
def test_setuptools_compiles_side_by_side(project, extensions):
    use_setuptools(project, extensions)
    project.write("cc.sh", RENDEZVOUS).chmod(0o755)
    project.recipe('build.env.CC = "./cc.sh"', 'build.timeout = "90s"', expects(42))
    project.build("-j", "2")
    assert list(project.results().values()) == ["passed"]


def test_extensions_that_share_a_source_get_the_same_bytes_at_any_j(project):
    use_setuptools(
        project,
        "module('demo._core', '42', 'src/module.c', 'first.c', 'second.c'),"
        "module('demo._other', '7', 'other.c', 'first.c')",
    )
    check = "from demo import _core, _other; assert (_core.answer(), _other.answer()) == (42, 7)"
    project.recipe(f"test.command = \"python -c '{check}'\"")
    project.build("-j", "4")
    parallel = project.wheel().read_bytes()
    project.build("-j", "1", "--rebuild")
    assert project.wheel().read_bytes() == parallel


def test_a_project_that_builds_in_parallel_itself_links_only_finished_objects(project):
    use_setuptools(
        project,
        "module('demo._core', '42', 'src/module.c', 'first.c'),"
        "module('demo._other', '1', 'other.c', 'second.c', 'src/answer.cpp')",
    )
    project.write("setup.cfg", "[build_ext]\nparallel = 2\n")
    project.write("cc.sh", RENDEZVOUS).chmod(0o755)
    project.recipe('build.env.CC = "./cc.sh"', 'build.timeout = "90s"', expects(42))
    project.build("-j", "4")
    assert list(project.results().values()) == ["passed"]


def test_a_failed_compile_fails_only_its_own_extension(project):
    broken = "module('demo._other', '1', 'other.c', 'second.c', optional={})"
    good = ", module('demo._core', '42', 'src/module.c', 'first.c')"
    project.recipe('scan.exclude = [{ rule = "FE9010", reason = "optional" }]', expects(42))
    for optional in (True, False):
        use_setuptools(project, broken.format(optional) + good)
        project.write("second.c", "#error no such luck")
        done = project.build("-j", "2", code=0 if optional else 1)
        if optional:
            assert not any("_other" in name for name in project.members())
    assert "no such luck" in done.stderr


def test_a_large_source_is_handed_on_without_what_a_job_did_to_it(project):
    for number in range(2000):
        project.write(f"many/{number // 100}/{number}", "as committed")
    project.write(
        "before.sh",
        """
        set -e
        ls -i many/9/900 >demo/inode.txt
        test "$(cat many/0/0 many/1/100 many/2/200)" = "as committedas committedas committed"
        test ! -e many/new && test ! -x many/3/300 && test -x many/4 && test -f many/5/500
        test -z "$(find . -type f -newer many/9/900 ! -path './.git/*' ! -name inode.txt)"
        cp -p many/0/0 kept && printf 'AS COMMITTED' >many/0/0 && touch -r kept many/0/0
        rm many/1/100 && ln -sf /dev/null many/2/200 && mkdir many/new && echo private >many/new/x
        chmod +x many/3/300 && chmod 600 many/4 && rm -r many/5 && ln -s 6 many/5
        """,
    )
    project.recipe('build.before = "sh before.sh"', expects(42))
    project.commit()
    project.build()
    inode = project.members()["demo/inode.txt"]
    assert not list(project.felloe.cache.glob("kept/source-*/files/many/new"))

    project.write("demo/added.txt", "")
    (project.folder / "demo/unique.txt").unlink()
    project.code("int answer(void) { return 43; }")
    project.recipe('build.before = "sh before.sh"', expects(43))
    project.build()
    assert project.members()["demo/inode.txt"] == inode
    assert {"demo/added.txt", "demo/unique.txt"} & set(project.members()) == {"demo/added.txt"}


def test_neither_a_new_felloe_nor_new_docs_recompile_a_file(project, tmp_path):
    unique = (project.folder / "demo/unique.txt").read_text()
    project.write("third.h", f'#define ANSWER 42\nstatic char third[] = "{unique}";\n')
    project.code("#include <third.h>\nint answer(void) { return ANSWER; }")
    project.recipe('dependencies.command = "install -D third.h {prefix}/include/third.h"')
    project.commit()
    project.build()

    project.write("README.md", "Some words.")
    project.commit()
    project.felloe.program = shutil.copy(project.felloe.program, tmp_path / "newer")
    with project.felloe.program.open("ab") as program:
        program.write(b"\0")
    project.build()
    assert project.ran()[:2] == ["dependencies", "compile"]
    assert project.jobs("compile")[0]["ccache"] == {"hits": 2, "misses": 0}


def test_explain_says_why_ccache_missed_and_the_report_where_the_time_went(project):
    unique = int((project.folder / "demo/unique.txt").read_text(), 16) % 10**9
    project.write("src/value.h", f"#define VALUE {unique}\n")
    project.code('#include "value.h"\nint answer(void) { return VALUE; }')

    def why(*flags):
        lines = project.build("--explain", *flags).stderr.splitlines()
        [line] = [line for line in lines if "ccache missed" in line and "src/answer.c" in line]
        return line.rpartition(": ")[2]

    assert why() == "this build has not compiled it before"
    project.code('#include "value.h"\nint answer(void) { return -VALUE; }')
    assert why() == "the source changed"
    project.write("src/value.h", f"#define VALUE {unique + 1}\n")
    assert why().startswith("a header changed")
    assert why("--set", "build.env.CFLAGS=-O1") == "the compiler or its flags changed"

    project.felloe("report", project.out)
    page = (project.out / "records/report.html").read_text()
    path, slowest = page.split('id="critical-path"')[1].split('id="slowest"')
    places = [path.index(f"<td>{step} cp312") for step in ("compile", "finish", "scan", "test")]
    assert places == sorted(places)
    assert "src/answer.c, in compile cp312" in slowest


def test_git_sees_each_edit_in_a_source_that_was_handed_on(project):
    for number in range(2000):
        project.write(f"many/{number // 100}/{number}", "as committed")
    # An index that is less than a second old is not handed on.
    status = "git --no-optional-locks status --porcelain -uno >demo/status.txt && sleep 1"
    project.recipe(f"build.before = '{status}'")
    project.commit()

    def changed():
        project.build()
        return project.members()["demo/status.txt"].decode().split()[1::2]

    assert changed() == []
    project.write("many/0/0", "AS COMMITTED")
    assert changed() == ["many/0/0"]
    project.write("many/0/0", "as committed")
    project.write("many/0/1", "AS COMMITTED")
    assert changed() == ["many/0/1"]
    project.commit()
    assert changed() == []

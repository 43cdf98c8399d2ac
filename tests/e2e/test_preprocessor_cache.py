"""An unchanged file is not preprocessed again, and every change that could matter is seen."""

import os

import pytest

from projects import expects, use_backend


class Builder:
    """Builds with a folder of entries of its own, in which one is src/answer.c's."""

    def __init__(self, project, folder):
        self.project, self.folder = project, folder
        self.builds = 0

    def entries(self):
        return {file.name: file.stat().st_ino for file in self.folder.glob("cpp-*")}

    def preprocessed(self, value, flags="", *recipe, env=None):
        """How many of the two files were preprocessed and kept. The module must give `value`."""
        self.builds += 1
        self.project.write("demo/build.txt", str(self.builds))
        self.project.recipe(
            f"build.env = {{ CFLAGS = '{flags}', FELLOE_PREPROCESSED = '{self.folder}' }}",
            *recipe,
            expects(value),
        )
        before = self.entries()
        self.project.build(env=env)
        return len(self.entries().items() - before.items())


@pytest.fixture
def builder(project, tmp_path):
    return Builder(project, tmp_path / "entries")


def test_only_an_edited_file_is_preprocessed_again(project, builder):
    project.write("src/value.h", '#warning "kept too"\n#define VALUE 42\n')
    project.code('#include <stdio.h>\n#include "value.h"\nint answer(void) { return VALUE; }')
    assert builder.preprocessed(42, "-MD") == 2
    build_id = project.readelf("--notes")
    project.write("src/unused.h", "#error never read\n")
    assert builder.preprocessed(42, "-MD") == 0
    assert project.jobs("compile")[0]["ccache"] == {"hits": 2, "misses": 0}
    assert project.readelf("--notes") == build_id
    project.write("src/value.h", "#define VALUE 43\n")
    assert builder.preprocessed(43, "-MD") == 1


def test_each_change_of_what_the_preprocessor_finds_is_seen(project, builder):
    project.write("first/deep/other.h", "")
    project.write("second/deep/other.h", "")
    project.write("second/value.h", "#define VALUE 1\n")
    project.code(
        "#include <../value.h>\n#define HAS(name) __has_include(<name.h>)\n"
        "#if HAS(optional)\nint answer(void) { return 10 + VALUE; }\n"
        "#else\nint answer(void) { return VALUE; }\n#endif"
    )
    flags = "-Ifirst/deep -Isecond/deep"
    assert builder.preprocessed(1, flags) == 2
    # It lies in none of the folders that are searched.
    project.write("first/value.h", "#define VALUE 2\n")
    assert builder.preprocessed(2, flags) == 1
    asked_for = project.write("second/deep/optional.h", "")
    assert builder.preprocessed(12, flags) == 1
    asked_for.unlink()
    assert builder.preprocessed(2, flags) == 1


@pytest.mark.parametrize("linked", ["", "value.h"], ids=["folder", "file"])
def test_a_link_that_leads_to_another_system_header_is_seen(project, builder, tmp_path, linked):
    project.code("#include <value.h>\nint answer(void) { return VALUE; }")
    current = tmp_path / "current-version"
    link = current / linked
    link.parent.mkdir(exist_ok=True)
    for version in (1, 2):
        (tmp_path / f"v{version}").mkdir()
        (tmp_path / f"v{version}/value.h").write_text(f"#define VALUE {version}\n")
        link.unlink(missing_ok=True)
        link.symlink_to(tmp_path / f"v{version}" / linked)
        assert builder.preprocessed(version, f"-isystem {current}") >= 1


def test_a_header_that_names_the_jobs_folder_hits_and_gives_the_new_folder(project, builder):
    project.write("tool.c", '#include "here.h"\nint puts(const char*);\nint main() { puts(HERE); }')
    project.write(
        "before.sh",
        """
        echo "#define HERE \\"$PWD\\"" >here.h
        $CC -c tool.c && $CC tool.o -o tool && test "$(./tool)" = "$PWD"
        """,
    )
    assert builder.preprocessed(42, "", "build.before = 'sh before.sh'") == 3
    assert builder.preprocessed(42, "", "build.before = 'sh before.sh'") == 0


def test_so_does_one_that_names_scikit_build_cores_install_prefix(project, builder):
    use_backend(project, "scikit-build-core")
    with (project.folder / "CMakeLists.txt").open("a") as lists:
        lists.write('file(WRITE src/config.h "#define PREFIX \\"${CMAKE_INSTALL_PREFIX}\\"")\n')
    project.code('#include "config.h"\nextern "C" int answer() { return 42; }', ".cpp")
    assert builder.preprocessed(42) == 2
    assert builder.preprocessed(42) == 0


@pytest.mark.parametrize(
    ("expression", "values"), [("__DATE__[10] - 48", (1, 2)), ("__TIME__[7] - 48", (0, 7))]
)
def test_the_date_and_the_time_are_not_kept(project, builder, expression, values):
    project.code(f"int answer(void) {{ return {expression}; }}")
    for epoch, value in zip((1_000_000_000, 1_030_000_007), values, strict=True):
        builder.preprocessed(value, env={"SOURCE_DATE_EPOCH": epoch})
    assert len(builder.entries()) == 1


def test_a_file_that_inline_assembly_includes_is_read_again(project, builder):
    project.code(
        r"""
        __asm__(".section .rodata\nvalue: .incbin \"src/value.bin\"\n.text");
        extern const char value[] __attribute__((visibility("hidden")));
        int answer(void) { return value[0]; }
        """
    )
    for text in "AB":
        project.write("src/value.bin", text)
        builder.preprocessed(ord(text))


def test_a_changed_precompiled_header_is_seen(project, builder):
    project.code('#include "value.h"\nint answer(void) { return value(); }')
    precompile = "build.before = '$CC -fPIC -x c-header src/value.h'"
    for value in (1, 2):
        project.write("src/value.h", f"static int value(void) {{ return {value}; }}\n")
        builder.preprocessed(value, "-fpch-preprocess", precompile)


def test_a_damaged_entry_is_made_again(builder):
    assert builder.preprocessed(42) == 2
    for file in builder.folder.iterdir():
        os.truncate(file, 100)
    assert builder.preprocessed(42) == 2

"""The checks of CMake and Meson are not compiled again, and each change that matters is seen."""

import pytest

from projects import expects, use_backend

ANSWER = 'extern "C" int answer() { return VALUE; }'


class Builder:
    """Builds with a folder of entries of its own."""

    def __init__(self, project, folder):
        self.project, self.folder = project, folder
        self.builds = 0

    def use(self, backend, file, text):
        use_backend(self.project, backend)
        self.project.code(ANSWER, ".cpp")
        lines = (self.project.folder / file).read_text().splitlines()
        # The last lines of both build files make the module.
        self.project.write(file, "\n".join([*lines[:3], *text.splitlines(), *lines[3:]]))

    def entries(self):
        return {file.name: file.stat().st_ino for file in self.folder.glob("check-*")}

    def kept(self, value, *flags, env=None):
        """How many calls of checks ran and were kept. The module must give `value`."""
        self.builds += 1
        self.project.write("demo/build.txt", str(self.builds))
        self.project.recipe(
            f"build.env = {{ FELLOE_PREPROCESSED = '{self.folder}' }}", expects(value)
        )
        before = self.entries()
        self.project.build(*flags, env=env)
        return len(self.entries().items() - before.items())


@pytest.fixture
def builder(project, tmp_path):
    return Builder(project, tmp_path / "entries")


def run_in_cmake(builder, flags=""):
    """The module gives what check.c returns, or 0 where that does not compile."""
    builder.use(
        "scikit-build-core",
        "CMakeLists.txt",
        "try_run(RAN COMPILED SOURCES ${CMAKE_SOURCE_DIR}/check.c COMPILE_DEFINITIONS "
        f"-I${{CMAKE_SOURCE_DIR}}/first -I${{CMAKE_SOURCE_DIR}}/second {flags})\n"
        "if(NOT COMPILED)\nset(RAN 0)\nendif()\nadd_compile_definitions(VALUE=${RAN})",
    )


def test_cmakes_checks_run_again_only_where_their_files_change(project, builder):
    run_in_cmake(builder)
    project.write("check.c", "#include <value.h>\nint main(void) { return VALUE; }")
    assert builder.kept(0) > 0
    # The failed check was not kept. Its compile and its link now are.
    project.write("second/value.h", "#define VALUE 1\n")
    assert builder.kept(1) == 2
    assert builder.kept(1) == 0
    project.write("first/value.h", "#define VALUE 2\n")
    assert builder.kept(2) == 2
    assert builder.kept(2, "--rebuild") == len(builder.entries())


@pytest.mark.parametrize("way", ["-DHERE=${CMAKE_SOURCE_DIR}/check.c", "-include here.h"])
def test_a_check_that_names_the_jobs_folder_gets_the_new_one(project, builder, way):
    run_in_cmake(builder, way)
    lists = project.folder / "CMakeLists.txt"
    header = 'file(WRITE first/here.h "#define HERE ${CMAKE_SOURCE_DIR}/check.c\\n")\n'
    lists.write_text(lists.read_text().replace("try_run(", header + "try_run("))
    project.write(
        "check.c",
        "#include <unistd.h>\n#define QUOTE(word) #word\n#define TEXT(word) QUOTE(word)\n"
        "int main(void) { char path[] = TEXT(HERE); return access(path, F_OK) ? 1 : 2; }",
    )
    builder.kept(2)
    builder.kept(2)


def test_a_check_gets_the_date_of_its_own_build(project, builder):
    run_in_cmake(builder)
    project.write("check.c", "int main(void) { return __DATE__[10] - '0'; }")
    builder.kept(1, env={"SOURCE_DATE_EPOCH": 1_000_000_000})
    builder.kept(2, env={"SOURCE_DATE_EPOCH": 1_030_000_007})


def test_mesons_checks_are_kept_too(project, builder):
    builder.use(
        "meson-python",
        "meson.build",
        "ran = meson.get_compiler('c').run(files('check.c'))\n"
        "add_project_arguments('-DVALUE=@0@'.format(ran.returncode()), language: 'cpp')",
    )
    project.write("check.c", "int main(void) { return 1; }")
    assert builder.kept(1) > 0
    assert builder.kept(1) == 0
    project.write("check.c", "int main(void) { return 2; }")
    assert builder.kept(2) == 1

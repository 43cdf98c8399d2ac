"""`felloe report`, on a real run in which one build passes and one fails its scan."""

import hashlib
import html
import json
import re

import pytest

from rigs import run

MARKUP = "<img src=x onerror=alert(1)>|*b*"


@pytest.fixture
def output(project):
    project.recipe(
        """
        [matrix]
        gate = ["clean", "strict"]

        [[when]]
        match = { gate = "strict" }
        scan.fail-on = ["note"]
        """
    )
    project.build(code=1)
    path = project.out / "records/run.json"
    record = json.loads(path.read_text())
    assert [build["result"] for build in record["builds"]] == ["passed", "failed"]
    record["builds"][1]["error"] += f"\n{MARKUP}"
    record["builds"][1]["findings"][0] |= {"level": "error", "message": MARKUP}
    path.write_text(json.dumps(record))
    return project.out


def test_the_page_and_the_summary(felloe, output, project):
    path = felloe("report", output).stdout.strip()
    assert path == str(output / "records/report.html")
    page = (output / "records/report.html").read_text()
    assert "<img" not in page and page.count(html.escape(MARKUP)) == 2
    assert not re.search(r"<script|<link|https?:|url\(", page)
    assert "1 failed, 1 passed" in page and "demo/_core.cpython-312" in page
    assert all(job["name"] in page for job in project.last_run()["jobs"])

    summary = felloe("report", output, "--markdown").stdout
    assert "| cp312-manylinux_2_28_x86_64-clean | passed |" in summary
    assert f"\n    {MARKUP}\n" in summary
    assert r"| \<img src=x onerror=alert(1)\>\|\*b\* |" in summary

    project.wheel().unlink()
    assert "no longer in the folder" in felloe("report", output, "-o", "-").stdout


def test_the_page_says_what_to_sign_off(project, tmp_path):
    project.recipe("wheel.version = '0.9'")
    project.build()
    (tmp_path / "earlier").mkdir()
    project.wheel().rename(tmp_path / "earlier" / project.wheel().name)
    project.write("demo/new.py", "")
    project.recipe(f"""
        wheel.requires = ["six>=1.10"]
        scan.last-release = "{tmp_path}/earlier"
        publish = {{ index = "index", branches = "main" }}
        test.stages.lint.command = "true"
    """)

    def page():
        project.build()
        return html.unescape(project.felloe("report", project.out, "-o", "-").stdout)

    refused = page()
    assert "It may not be published" in refused and "it was built from no branch" in refused
    project.commit()
    text = page()
    assert "It may be published" in text and ">unsigned<" in text
    assert hashlib.sha256(project.wheel().read_bytes()).hexdigest() in text
    assert "New requirements: six>=1.10" in text and "New files: demo/new.py" in text
    assert re.search(r"<th>lint</th><td>oldest, x86_64, Python 3.12.\d+, glibc 2.28", text)


def test_accepted_findings_can_be_left_out_of_the_sarif(project):
    project.recipe("scan.exclude = [{ rule = 'hardening', reason = 'known' }]")
    project.build()

    def states(*more):
        sarif = json.loads(project.felloe("report", project.out, "--sarif", *more).stdout)
        return {result["properties"]["state"] for result in sarif["runs"][0]["results"]}

    assert "excluded" in states() and "excluded" not in states("--only-open")


@pytest.mark.needs("chromium")
@pytest.mark.full
def test_chromium_lays_the_page_out(felloe, output, tmp_path):
    measure = """<script>
    const widths = s => [...document.querySelectorAll(s)].map(e => e.getBoundingClientRect().width);
    const root = document.documentElement;
    document.title = JSON.stringify([root.scrollWidth <= root.clientWidth, document.images.length,
                                     widths("#jobs .track div"), widths(".sizes .track div")]);
    </script>"""
    page = tmp_path / "page.html"
    page.write_text(felloe("report", output, "-o", "-").stdout + measure)
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    shown = run("chromium", *options, f"--user-data-dir={tmp_path}/profile", page.as_uri())
    fits, images, jobs, sizes = json.loads(re.search("<title>(.*)</title>", shown)[1])
    assert fits and images == 0
    assert len(jobs) >= 7 and max(jobs) > 20 and min(jobs) > 0
    assert len(sizes) == 2 and max(sizes) > 100


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "there is no"),
        ("{", "not valid JSON"),
        ('{"format": 2}', "format 1"),
        ('{"format": 1, "builds": [{"id": 3}]}', "malformed"),
    ],
)
def test_a_bad_record_is_refused(felloe, tmp_path, text, cause):
    (tmp_path / "records").mkdir()
    if text:
        (tmp_path / "records/run.json").write_text(text)
    message = felloe("report", tmp_path, code=1).stderr
    assert cause in message and "run.json" in message
    assert not (tmp_path / "records/report.html").exists()

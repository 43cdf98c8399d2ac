"""Every planted secret is found, none is printed, and what only looks like one does not block.

The secrets are put together from random characters as the tests run, so this file holds none.
"""

import base64
import gzip
import io
import json
import random
import string
import subprocess

import pytest

from archives import make_wheel, wheel_files, write_zip

CHANCE = random.Random(1)
ALNUM = string.ascii_letters + string.digits


def noise(count, alphabet=ALNUM):
    return "".join(CHANCE.choices(alphabet, k=count))


def pem(label, separator="\n", headers=()):
    lines = ["MII" + noise(61), noise(64), noise(20) + "=="]
    return separator.join([f"-----BEGIN {label}-----", *headers, *lines, f"-----END {label}-----"])


def planted(rule, form, secret):
    return rule, form.replace("$", secret), secret[-16:] if "-----" not in secret else secret[60:80]


PLANTED = [
    planted("FE2001", "$", pem("PRIVATE KEY")),
    planted("FE2001", "$", pem("OPENSSH PRIVATE KEY", "\r\n")),
    planted("FE2001", '{"private_key": "$"}', pem("RSA PRIVATE KEY", "\\n")),
    planted("FE2001", 'KEY = ("$")', pem("EC PRIVATE KEY", '\\n"\n    "')),
    planted("FE2001", "$", pem("PGP PRIVATE KEY BLOCK", headers=["Version: 2", ""])),
    planted("FE2001", "key-data: $", base64.b64encode(pem("PRIVATE KEY").encode()).decode()),
    planted("FE2002", "id = AKIA$", noise(16, string.ascii_uppercase + "234567")),
    planted("FE2002", "aws_secret_access_key = $", noise(38) + "/+"),
    planted("FE2002", '"SecretAccessKey": "$"', noise(40)),
    planted("FE2002", "https://maps.test/?key=AIza$", noise(35)),
    planted("FE2002", "AccountName=a;AccountKey=$==;", noise(86)),
    planted("FE2002", "https://a.test/b?sv=2022-11-02&sig=$%3D", noise(43)),
    planted("FE2003", 'token = "ghp_$"', noise(36)),
    planted("FE2003", "github_pat_$", noise(22) + "_" + noise(59)),
    planted("FE2003", "-DTOKEN=glpat-$", noise(20)),
    planted("FE2004", "password = pypi-AgEIcHlwaS5vcmc$", noise(120)),
    planted("FE2004", "_authToken=npm_$", noise(36)),
    planted("FE2004", "line\\nhf_$", noise(34)),
    planted("FE2005", "xoxb-1234567890-1234567890-$", noise(24)),
    planted("FE2006", "https://deploy:$@example.com/simple", noise(14) + "7a"),
    planted("FE2006", "redis://:$@10.1.2.3:6379", "hunter2"),
    planted("FE2006", "postgresql+psycopg://app:$@db/app", "Tr0ub4dor%263#x!"),
    planted("FE2007", "Server=tcp:db.corp.net;User Id=sa;Password=$;", "c0rrect-Horse"),
    planted("FE2007", "Driver={X};PWD=$;UID=sa", noise(12) + "1"),
    planted("FE2007", "host=db.corp.net user=app password=$", "battery"),
    planted("FE2007", "jdbc:mysql://db/app?user=a&password=$", noise(12) + "1"),
]

HARMLESS = [
    "-----BEGIN RSA PRIVATE KEY-----\0-----END RSA PRIVATE KEY-----\0" + noise(64),
    "if line == '-----BEGIN PRIVATE KEY-----':\n    return load_the_key_from_these_lines(lines)",
    "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    pem("CERTIFICATE"),
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp_" + "x" * 36,
    "MKVLAAKIAGLLTRSDEQWNPFYHCMKV",
    noise(40) + "/AIza" + noise(35) + "+" + noise(40),
    "\0_Z19highs_setcbSolutionP18HighsCallbackInputN8pybind117array_tIdLi17EEE\0",
    "mssql+pyodbc://scott:tiger^5HHH@mssql2017:1433/test",
    "from a import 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",
    "https://user:password@host.com https://a:${TOKEN}@b.com https://%s:%s@%s ftp://u:<pw>@h.org",
    "postgresql://scott:tiger@localhost/test mysql://root:my_secret_pw@db.company.com",
    "http://host.org:8080?mail=someone@there.org git+ssh://git@forge.org:a/b.git",
    "connect(host=host, password=the_given1)",
    "connect(host='h', password='a1b2c3d4e5')",
    "Server=db;Uid=sa;Pwd={password};",
]


@pytest.fixture
def scan(felloe, tmp_path):
    def run(files, *arguments, code=None, env=None):
        wheel = make_wheel(tmp_path, files)
        done = felloe("scan", "--json", wheel, *arguments, code=code, env=env)
        return json.loads(done.stdout)["wheels"][0]["findings"]

    return run


def blocking(findings):
    return {(finding["path"], finding["rule"]) for finding in findings if finding["blocking"]}


@pytest.mark.parametrize("medium", ["text", "binary", "utf-16", "gzip", "zip"])
def test_every_planted_secret_is_found(scan, medium):
    wrap = {
        "text": lambda text: f"# first line\n{text}\n",
        "binary": lambda text: b"\0".join([CHANCE.randbytes(999), text.encode(), b"next"]),
        "utf-16": lambda text: b"\0" + text.encode("utf-16"),
        "gzip": lambda text: gzip.compress(text.encode() + b"\n" * 99),
        "zip": lambda text: write_zip(io.BytesIO(), {"in": text + "\n" * 99}).getvalue(),
    }[medium]
    files = {f"demo/{i}": wrap(text) for i, (_, text, _) in enumerate(PLANTED)}
    found = {(path.removesuffix("/in"), rule) for path, rule in blocking(scan(files, code=1))}
    assert found == {(f"demo/{i}", rule) for i, (rule, _, _) in enumerate(PLANTED)}


def test_no_report_holds_a_secret(felloe, tmp_path):
    token = "ghp_" + noise(36)
    files = {f"demo/{i}.py": text for i, (_, text, _) in enumerate(PLANTED)}
    files[f"demo/{token}.txt"] = token
    wheel = make_wheel(tmp_path, files, metadata=f"Requires-Dist: a @@ https://u:{token}@h.org x\n")
    reports = ["--sarif", tmp_path / "sarif", "--write-baseline", tmp_path / "baseline"]
    runs = [felloe("scan", wheel, *more, code=None) for more in (["-v"], ["--json", *reports])]
    everything = "".join(run.stdout + run.stderr for run in runs)
    everything += (tmp_path / "sarif").read_text() + (tmp_path / "baseline").read_text()
    assert "demo/***.txt" in everything
    for secret in [token[-16:], *(secret for _, _, secret in PLANTED)]:
        assert secret not in everything


def test_what_only_looks_like_a_secret_does_not_block(scan):
    assert blocking(scan({f"demo/{i}": text for i, text in enumerate(HARMLESS)})) == set()


def test_a_secret_is_found_once_wherever_the_pieces_are_cut(scan):
    lines, filler = {}, "." * 63 + "\n"
    for cut in (2**18, 2**19 - 4096, 2**19, 2**21):
        for back in (0, 2, 20, 40):
            before = (filler * (cut // 64))[: cut - back]
            lines[f"demo/{cut}-{back}"] = before.count("\n") + 1, before
    files = {name: f"{text}ghp_{noise(36)}\n{filler * 9000}" for name, (_, text) in lines.items()}
    found = [(finding["path"], finding["line"]) for finding in scan(files, code=1)]
    assert found == sorted((name, line) for name, (line, _) in lines.items())


def test_a_token_is_found_among_joined_strings(scan):
    token = "AKIA" + noise(15, string.ascii_uppercase) + "7"
    (finding,) = scan({"demo/go.bin": f"\0\0closed file{token}bad descriptor"}, code=1)
    assert (finding["rule"], finding["offset"]) == ("FE2002", 13)


@pytest.mark.parametrize("algorithm", ["rsa", "ed25519", "ec -pkeyopt ec_paramgen_curve:P-256"])
def test_keys_from_openssl_are_found(scan, algorithm):
    def key(form):
        command = f"openssl genpkey -quiet -outform {form} -algorithm {algorithm}"
        return subprocess.check_output(command.split())

    found = blocking(scan({"demo/a": key("PEM"), "demo/b": key("DER")}))
    assert found == {("demo/a", "FE2001"), ("demo/b", "FE2001")}


def test_credential_files(scan):
    bad = [".env", "demo/.env.production", "demo/.pypirc", "demo/.netrc", "demo/.aws/credentials"]
    files = dict.fromkeys([*bad, "demo/.env.example", "demo/env.py", "demo/.npmrc"], "a=b\n")
    assert blocking(scan({**files, "demo/empty/.env": ""})) == {(name, "FE2008") for name in bad}


def test_keys_among_test_data_only_warn_but_tokens_block(scan):
    findings = scan({"demo/tests/key.pem": pem("PRIVATE KEY"), "demo/tests/a": "ghp_" + noise(36)})
    assert {f["rule"]: f["level"] for f in findings} == {"FE2001": "warning", "FE2003": "error"}


def test_the_value_of_a_secret_variable_is_found_in_its_encodings(scan):
    value = "open sesame/" + noise(9)
    forms = [value.encode(), value.encode("utf-16"), value.replace(" ", "%20").replace("/", "%2F")]
    forms += [base64.b64encode(f"{user}:{value}!".encode()) for user in ("a", "ab", "abc")]
    files = {f"demo/{i}": form for i, form in enumerate(forms)}
    assert scan(files, code=0, env={"KEY": value}) == []
    findings = scan(files, "--secret", "KEY", code=1, env={"KEY": value})
    assert blocking(findings) == {(name, "FE2009") for name in files}
    assert {finding["message"] for finding in findings} == {"the value of KEY"}


def test_a_secret_is_found_in_a_wheel_that_is_also_broken(felloe, tmp_path):
    members = {**wheel_files({"demo/a.py": ""}), "demo/a.py": "ghp_" + noise(36)}
    wheel = write_zip(tmp_path / "demo-1.0-py3-none-any.whl", members)
    report = felloe("scan", wheel, code=1).stdout
    assert "FE2003" in report
    assert "FE3010" in report

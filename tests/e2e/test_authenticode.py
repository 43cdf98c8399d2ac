"""Signing Windows binaries. osslsigncode and wine's loader are the judges."""

import json

import pytest

from archives import make_wheel, read_checked
from rigs import run
from rigs.timestamps import timestamp_server
from rigs.windows import Linker, certificate, windows_python

pytestmark = pytest.mark.needs("llvm", "conda")

TAG = "cp312-cp312-win_amd64"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in ("ours", "other"):
        certificate(folder, name)
    certificate(folder, "server", usage="serverAuth")
    return folder


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    linker = Linker(tmp_path_factory.mktemp("files"))
    return {
        "demo/__init__.py": b"",
        "demo/m.pyd": linker.module("m", "7").read_bytes(),
        "demo/it's $here.EXE": linker.link("t.exe", "int main(void) { return 0; }").read_bytes()
        + b"odd",
        "demo/msvcp140.dll": (windows_python() / "msvcp140.dll").read_bytes(),
    }


@pytest.fixture
def sign(felloe, tmp_path, files):
    def call(*flags, code=0, members=files, **options):
        wheel = make_wheel(tmp_path / "in", members, tag=TAG)
        call.done = felloe("sign", wheel, "-w", tmp_path / "out", *flags, code=code, **options)
        assert (tmp_path / "out" / wheel.name).exists() == (code == 0)
        return call.done.stderr if code else tmp_path / "out" / wheel.name

    return call


def key(keys, name="ours"):
    return ["--authenticode-key", keys / f"{name}.key", "--authenticode-cert", keys / f"{name}.pem"]


def judge(data, tmp_path, *flags):
    (tmp_path / "judged").write_bytes(data)
    return run("osslsigncode", "verify", *flags, "-in", tmp_path / "judged")


@pytest.mark.needs("osslsigncode")
def test_signed_files_verify_and_load_and_a_vendors_are_kept(sign, keys, files, wine, tmp_path):
    wheel = sign(*key(keys))
    members = read_checked(wheel)
    for name in ("demo/m.pyd", "demo/it's $here.EXE"):
        assert "Succeeded" in judge(members[name], tmp_path, "-CAfile", keys / "ours.pem")
    assert members["demo/msvcp140.dll"] == files["demo/msvcp140.dll"]
    assert "msvcp140.dll keeps the signature of Microsoft" in sign.done.stderr
    assert wine.python("import demo.m", wheel, site=tmp_path / "site").returncode == 0


def test_verify_fails_what_is_unsigned_altered_or_by_a_stranger(
    felloe, sign, keys, files, tmp_path
):
    wheel = sign(*key(keys))
    trust = ["--authenticode-ca", keys / "ours.pem", "--vendor-files", "msvcp*"]
    report = json.loads(felloe("verify", "--json", wheel, *trust).stdout)
    assert {"file": "demo/m.pyd", "signer": "ours", "timestamped": False} in (
        report["wheels"][0]["authenticode"]
    )
    assert "msvcp140.dll is signed by Micro" in felloe("verify", wheel, *trust[:2], code=1).stderr

    good = read_checked(wheel)["demo/m.pyd"]
    flipped = lambda at: good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]  # noqa: E731
    for data, words in [
        (files["demo/m.pyd"], "is not signed"),
        (flipped(1030), "altered after signing"),
        (flipped(len(good) - 40), "not made with the key"),
        (good + b"12345678", "data was added"),
        (good[:-100], "cut off"),
        (read_checked(sign(*key(keys, "other")))["demo/m.pyd"], "other, who is not trusted"),
    ]:
        bad = make_wheel(tmp_path / "bad", {"demo/m.pyd": data}, tag=TAG)
        assert words in felloe("verify", bad, *trust, code=1).stderr
    wheel = sign(*key(keys, "server"))
    message = felloe("verify", wheel, "--authenticode-ca", keys / "server.pem", code=1).stderr
    assert "not for signing code" in message


def test_a_broken_signature_is_replaced_and_patterns_choose(felloe, sign, keys, files):
    broken = files["demo/msvcp140.dll"].replace(b"bad allocation", b"bad allocatioN")
    members = {**files, "demo/msvcp140.dll": broken}
    wheel = sign(*key(keys), "--authenticode-files", "*.dll", members=members)
    assert read_checked(wheel)["demo/m.pyd"] == files["demo/m.pyd"]
    felloe("verify", wheel, "--authenticode-files=*.dll", "--authenticode-ca", keys / "ours.pem")
    assert "no Windows binary" in sign_again(sign, wheel, *key(keys), "--authenticode-files=none")


def sign_again(sign, earlier, *flags, **options):
    earlier.unlink(missing_ok=True)
    return sign(*flags, code=1, **options)


@pytest.mark.needs("osslsigncode")
def test_a_protected_pfx_and_provenance_in_one_call(felloe, sign, keys, tmp_path):
    pfx = tmp_path / "ours.pfx"
    export = ["-inkey", keys / "ours.key", "-in", keys / "ours.pem", "-passout", "pass:open sesame"]
    run("openssl", "pkcs12", "-export", *export, "-out", pfx)
    flags = ["--authenticode-key", pfx, "--key", keys / "other.key"]
    assert "osslsigncode" in sign(*flags, env={"FELLOE_AUTHENTICODE_PASSPHRASE": "no"}, code=1)
    wheel = sign(*flags, env={"FELLOE_AUTHENTICODE_PASSPHRASE": "open sesame"})
    done = felloe("verify", wheel, "--key", keys / "other.pem", "--authenticode")
    assert "hash and RECORD verified" in done.stdout
    assert "m.pyd is signed by ours" in done.stdout


@pytest.mark.needs("osslsigncode")
def test_a_command_gets_all_files_at_once_and_is_not_believed(sign, keys, tmp_path):
    one = f'osslsigncode sign -key {keys}/ours.key -certs {keys}/ours.pem -in "$f" -out "$f.s"'
    command = f'echo run >>{tmp_path}/calls; for f in {{files}}; do {one}; mv "$f.s" "$f"; done'
    wheel = sign("--authenticode-command", command)
    assert (tmp_path / "calls").read_text() == "run\n"
    assert sign.done.stderr.count("is signed by ours") == 2

    changing = command.replace("do ", 'do echo extra >>"$f"; ')
    for line, words in [
        ("true", "left it unsigned"),
        (changing, "changed more than its signature"),
        ("PIN=4711; echo denied; exit 3", "exited with code 3\n  denied"),
    ]:
        message = sign_again(sign, wheel, "--authenticode-command", line)
        assert words in message
        assert "4711" not in message


@pytest.mark.needs("osslsigncode")
def test_a_timestamp_server_countersigns(sign, keys, tmp_path):
    with timestamp_server(tmp_path) as url:
        wheel = sign(*key(keys), "--timestamp-url", url, env={"no_proxy": "127.0.0.1"})
    trust = ["-CAfile", keys / "ours.pem", "-TSA-CAfile", tmp_path / "clock.pem"]
    verdict = judge(read_checked(wheel)["demo/m.pyd"], tmp_path, *trust)
    assert "Timestamp Server Signature verification: ok" in verdict
    assert "no timestamp" not in sign.done.stderr

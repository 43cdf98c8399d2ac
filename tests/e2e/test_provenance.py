"""`felloe sign` and `felloe verify`, judged by securesystemslib and in-toto's own schema."""

import base64
import hashlib
import json
import shlex
import sys

import pytest

from archives import wheel_files, write_zip
from rigs import run

NAME = "demo-1.0-py3-none-any.whl"
COMMIT = "0123456789abcdef0123456789abcdef01234567"
ALGORITHMS = {
    "ed25519": "-algorithm ed25519",
    "p256": "-algorithm ec -pkeyopt ec_paramgen_curve:P-256",
    "p384": "-algorithm ec -pkeyopt ec_paramgen_curve:P-384",
    "p521": "-algorithm ec -pkeyopt ec_paramgen_curve:P-521",
    "rsa": "-algorithm rsa -pkeyopt rsa_keygen_bits:2048",
    "weak": "-algorithm rsa -pkeyopt rsa_keygen_bits:1024",
    "x25519": "-algorithm x25519",
}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name, options in ALGORITHMS.items():
        run("openssl", "genpkey", *options.split(), "-out", f"{name}.pem", cwd=folder)
        run("openssl", "pkey", "-in", f"{name}.pem", "-pubout", "-out", f"{name}.pub", cwd=folder)
    return folder


def write_wheel(path, code=b"x = 1\n", recorded=None):
    members = wheel_files({"demo.py": recorded or code}, tag="py3-none-any")
    return write_zip(path, {**members, "demo.py": code})


@pytest.fixture
def wheel(tmp_path):
    return write_wheel(tmp_path / NAME)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def attestation(wheel):
    return wheel.with_name(wheel.name + ".intoto.jsonl")


def write_record(wheel, dirty=False):
    url = "https://ci:hunter2@example.org/demo.git"
    record = {
        "format": 1,
        "build": "cp312-manylinux_2_28_x86_64",
        "felloe": "0.0.9",
        "wheel": {"name": wheel.name, "sha256": sha256(wheel), "size": wheel.stat().st_size},
        "source": {"commit": COMMIT, "url": url, "dirty": dirty, "digest": "ab" * 32},
        "recipe": {"build.type": "Release"},
        "toolchain": [{"name": "gcc", "version": "14.3.0", "build": "h0_1", "sha256": "cd" * 32}],
        "requirements": [{"name": "torch", "version": "2.6.0+cpu"}],
        "findings": [],
        "tests": [{"build": "cp312", "result": "passed", "runtime": "glibc 2.28"}],
    }
    path = wheel.parent / "records" / f"{wheel.name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(record))
    return path


def judged_statement(wheel, public_key):
    """The statement, once the peers have accepted its signature and its form."""
    from cryptography.hazmat.primitives import serialization
    from google.protobuf import json_format
    from in_toto_attestation.predicates.provenance.v1 import provenance_pb2
    from in_toto_attestation.v1 import statement_pb2
    from in_toto_attestation.v1.resource_descriptor import ResourceDescriptor
    from in_toto_attestation.v1.statement import Statement
    from securesystemslib.dsse import Envelope
    from securesystemslib.signer import SSlibKey

    envelope = Envelope.from_dict(json.loads(attestation(wheel).read_text()))
    key = SSlibKey.from_crypto(serialization.load_pem_public_key(public_key.read_bytes()))
    envelope.verify([key], 1)
    assert envelope.payload_type == "application/vnd.in-toto+json"
    Statement.copy_from_pb(
        json_format.Parse(envelope.payload, statement_pb2.Statement())
    ).validate()
    statement = json.loads(envelope.payload)
    provenance = json_format.ParseDict(statement["predicate"], provenance_pb2.Provenance())
    for descriptor in provenance.build_definition.resolved_dependencies:
        ResourceDescriptor.copy_from_pb(descriptor).validate()
    assert provenance.build_definition.build_type and provenance.run_details.builder.id
    assert statement["predicateType"] == "https://slsa.dev/provenance/v1"
    assert statement["subject"] == [{"name": wheel.name, "digest": {"sha256": sha256(wheel)}}]
    return statement


def sign_with_peer(wheel, key, payload_type="application/vnd.in-toto+json", **changes):
    from cryptography.hazmat.primitives import serialization
    from securesystemslib.dsse import Envelope
    from securesystemslib.signer import CryptoSigner

    statement = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": wheel.name, "digest": {"sha256": sha256(wheel)}}],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {},
        **changes,
    }
    envelope = Envelope(json.dumps(statement).encode(), payload_type, {})
    envelope.sign(CryptoSigner(serialization.load_pem_private_key(key.read_bytes(), None)))
    attestation(wheel).write_text(json.dumps(envelope.to_dict(), indent=2))


@pytest.mark.needs("in-toto")
@pytest.mark.parametrize("kind", ["ed25519", "p256", "p384", "p521", "rsa"])
def test_each_side_accepts_the_other(felloe, wheel, keys, kind):
    before = sha256(wheel)
    done = felloe("sign", wheel, "--key", keys / f"{kind}.pem")
    assert done.stdout == f"{attestation(wheel)}\n" and "no build record" in done.stderr
    assert sha256(wheel) == before
    judged_statement(wheel, keys / f"{kind}.pub")
    felloe("verify", wheel, "--key", keys / f"{kind}.pub")

    sign_with_peer(wheel, keys / f"{kind}.pem")
    assert "verified" in felloe("verify", wheel, "--key", keys / f"{kind}.pub").stdout


@pytest.mark.needs("in-toto")
def test_the_build_record_becomes_provenance(felloe, wheel, keys):
    record = write_record(wheel)
    felloe("sign", wheel, "--key", keys / "ed25519.pem", "--builder", "https://example.org/ci")
    predicate = judged_statement(wheel, keys / "ed25519.pub")["predicate"]
    definition, details = predicate["buildDefinition"], predicate["runDetails"]
    assert "hunter2" not in json.dumps(predicate)
    assert definition["externalParameters"]["recipe"] == {"build.type": "Release"}
    assert [entry["uri"] for entry in definition["resolvedDependencies"]] == [
        "git+https://example.org/demo.git",
        "pkg:conda/gcc@14.3.0?build=h0_1",
        "pkg:pypi/torch@2.6.0%2Bcpu",
    ]
    assert definition["resolvedDependencies"][0]["digest"]["gitCommit"] == COMMIT
    assert details["builder"] == {"id": "https://example.org/ci", "version": {"felloe": "0.0.9"}}
    assert details["byproducts"][0]["digest"] == {"sha256": sha256(record)}

    verify = ["verify", wheel, "--key", keys / "ed25519.pub", "--commit"]
    (result,) = json.loads(felloe(*verify, COMMIT, "--json").stdout)["wheels"]
    assert result["verified"] and result["commit"] == COMMIT
    assert f"built from commit {COMMIT}" in felloe(*verify, "f" * 40, code=1).stderr
    write_record(wheel, dirty=True)
    felloe("sign", wheel, "--key", keys / "ed25519.pem")
    assert "uncommitted" in felloe(*verify, COMMIT, code=1).stderr


@pytest.mark.needs("in-toto")
def test_a_record_of_other_bytes_is_refused(felloe, wheel, keys):
    write_record(wheel)
    write_wheel(wheel, b"x = 2\n")
    sign = ["sign", wheel, "--key", keys / "ed25519.pem"]
    assert "not the one in its build record" in felloe(*sign, code=1).stderr
    assert not attestation(wheel).exists()
    felloe(*sign, "--no-record")
    predicate = judged_statement(wheel, keys / "ed25519.pub")["predicate"]
    assert predicate["buildDefinition"]["buildType"] == "urn:felloe:existing-wheel:v1"


@pytest.mark.needs("in-toto")
def test_verify_names_what_is_wrong(felloe, wheel, keys):
    def refusal(path=wheel, key="p256.pub", more=()):
        done = felloe("verify", path, "--key", keys / key, *more, code=1)
        assert done.stdout == ""
        return done.stderr

    assert "is not signed" in refusal()
    felloe("sign", wheel, "--key", keys / "p256.pem")
    assert "no valid signature" in refusal(key="ed25519.pub")

    renamed = wheel.with_name("demo-1.0-py2-none-any.whl")
    renamed.write_bytes(wheel.read_bytes())
    assert "another name" in refusal(renamed, more=["--attestation", attestation(wheel)])

    signed_hash = sha256(wheel)
    write_wheel(wheel, b"x = 2\n")
    assert "not the one that was signed" in refusal()

    envelope = json.loads(attestation(wheel).read_text())
    payload = base64.b64decode(envelope["payload"]).decode().replace(signed_hash, sha256(wheel))
    envelope["payload"] = base64.b64encode(payload.encode()).decode()
    attestation(wheel).write_text(json.dumps(envelope))
    assert "no valid signature" in refusal()

    sign_with_peer(wheel, keys / "p256.pem", payload_type="text/plain")
    assert "not an in-toto statement" in refusal()
    sign_with_peer(wheel, keys / "p256.pem", predicateType="https://example.org/other")
    assert "SLSA provenance" in refusal()


@pytest.mark.needs("in-toto")
def test_a_wrong_record_file_fails_under_a_good_signature(felloe, wheel, keys):
    write_wheel(wheel, b"x = 2\n", recorded=b"x = 1\n")
    assert "RECORD" in felloe("sign", wheel, "--key", keys / "p256.pem", code=1).stderr
    sign_with_peer(wheel, keys / "p256.pem")
    assert "RECORD" in felloe("verify", wheel, "--key", keys / "p256.pub", code=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "{",
        '{"payloadType": 1}',
        '{"payloadType": "x", "payload": "!"}',
        '{"payloadType": "x", "payload": "", "signatures": []}',
        '{"payloadType": "x", "payload": "", "signatures": [3]}',
        '{"payloadType": "x", "payload": "", "signatures": [{"sig": ""}]}',
    ],
)
def test_a_malformed_envelope_is_refused(felloe, wheel, keys, text):
    attestation(wheel).write_text(text)
    done = felloe("verify", wheel, "--key", keys / "ed25519.pub", code=1)
    assert attestation(wheel).name in done.stderr


def test_several_wheels_keys_and_envelopes(felloe, wheel, keys, tmp_path):
    lines = ""
    for kind in ("rsa", "p256"):
        felloe("sign", wheel, "--key", keys / f"{kind}.pem", "-o", tmp_path / "records")
        signed = tmp_path / "records" / attestation(wheel).name
        lines += signed.read_text()
    signed.write_text(lines)
    certificate = tmp_path / "certificate.pem"
    run("openssl", "req", "-x509", "-key", keys / "p256.pem", "-subj", "/CN=t", "-out", certificate)
    unsigned = write_wheel(tmp_path / "demo-1.0-1-py3-none-any.whl")
    trusted = ["--key", keys / "ed25519.pub", "--key", certificate]
    results = json.loads(felloe("verify", unsigned, wheel, *trusted, "--json", code=1).stdout)
    assert [result["verified"] for result in results["wheels"]] == [False, True]


@pytest.mark.needs("in-toto")
@pytest.mark.parametrize("form", [[], ["-traditional"]])
def test_an_encrypted_key(felloe, wheel, keys, tmp_path, form):
    key, file = tmp_path / "locked.pem", tmp_path / "passphrase"
    file.write_text("open sesame\n")
    lock = ["-aes256", "-passout", f"file:{file}", *form]
    run("openssl", "pkey", "-in", keys / "p256.pem", *lock, "-out", key)
    sign = ["sign", wheel, "--key", key]
    assert "FELLOE_KEY_PASSPHRASE" in felloe(*sign, code=1).stderr
    wrong = felloe(*sign, env={"FELLOE_KEY_PASSPHRASE": "barley"}, code=1).stderr
    assert "passphrase is wrong" in wrong and "barley" not in wrong
    felloe(*sign, env={"FELLOE_KEY_PASSPHRASE": "open sesame"})
    felloe(*sign, "--passphrase-file", file)
    judged_statement(wheel, keys / "p256.pub")


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("weak.pem", "RSA key of 1024 bits"),
        ("x25519.pem", "not supported"),
        ("p256.pub", "no private key"),
        ("absent.pem", "No such file"),
    ],
)
def test_a_bad_key_is_refused(felloe, wheel, keys, key, cause):
    message = felloe("sign", wheel, "--key", keys / key, code=1).stderr
    assert key in message and cause in message


BARE_ECDSA = (
    "import sys; from cryptography.hazmat.primitives.asymmetric import utils; "
    "pair = utils.decode_dss_signature(sys.stdin.buffer.read()); "
    "sys.stdout.buffer.write(b''.join(n.to_bytes(32, 'big') for n in pair))"
)


@pytest.mark.needs("in-toto")
@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("p256", "openssl dgst -sha256 -sign p256.pem"),
        ("p256", "openssl dgst -sha256 -sign p256.pem | base64"),
        (
            "p256",
            "openssl dgst -sha256 -sign p256.pem | "
            + shlex.join([sys.executable, "-c", BARE_ECDSA]),
        ),
        (
            "ed25519",
            "echo hi; openssl pkeyutl -sign -rawin -inkey ed25519.pem -in {input} -out {output}",
        ),
    ],
    ids=["der", "base64", "bare", "files"],
)
def test_a_signing_command(felloe, wheel, keys, kind, command):
    felloe("sign", wheel, "--command", command, "--public-key", f"{kind}.pub", cwd=keys)
    judged_statement(wheel, keys / f"{kind}.pub")


def test_a_command_may_sign_with_pkcs1(felloe, wheel, keys):
    felloe("sign", wheel, "--command", "openssl dgst -sha256 -sign rsa.pem", cwd=keys)
    felloe("verify", wheel, "--key", keys / "rsa.pub")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (": --pin 314159; echo no token >&2; exit 3", "exited with code 3\n  no token"),
        ("true", "gave no signature"),
        ("openssl dgst -sha256 -sign rsa.pem", "does not verify with p256.pub"),
    ],
)
def test_a_failed_command_leaves_nothing(felloe, wheel, keys, command, cause):
    done = felloe("sign", wheel, "--command", command, "--public-key", "p256.pub", cwd=keys, code=1)
    assert cause in done.stderr and "314159" not in done.stderr
    assert not attestation(wheel).exists()

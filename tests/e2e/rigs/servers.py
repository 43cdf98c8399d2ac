"""Servers on loopback: MinIO, and a Slurm cluster of two nodes. Pass `.env` to felloe."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

from rigs import conda_prefix, run


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(*command, env, log):
    with open(log, "a") as output:
        variables = {**os.environ, **{name: str(value) for name, value in env.items()}}
        server = subprocess.Popen(
            list(map(str, command)), env=variables, stdout=output, stderr=output
        )
    try:
        yield server
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    folder, (port,) = tmp_path_factory.mktemp("minio"), free_ports(1)
    secret = uuid.uuid4().hex
    settings = {
        "MINIO_ROOT_USER": "tester",
        "MINIO_ROOT_PASSWORD": secret,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "HOME": folder,
    }
    command = [
        conda_prefix("minio-server") / "bin/minio",
        "server",
        "--address",
        f"127.0.0.1:{port}",
        folder / "data",
    ]
    with serving(*command, env=settings, log=folder / "log"):
        wait_for(lambda: listens(port))
        yield SimpleNamespace(address=f"http://127.0.0.1:{port}", secret=secret)


@pytest.fixture
def minio(minio_server):
    """An empty bucket at `.url`. `.curl(path, ...)` makes a signed request inside it."""
    bucket = "b" + uuid.uuid4().hex[:12]

    def curl(path, *options):
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"tester:{minio_server.secret}"]
        signed += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--noproxy", "*"]
        return run(
            "curl",
            "-fsS",
            "--retry",
            "8",
            *signed,
            *options,
            f"{minio_server.address}/{bucket}{path}",
        )

    curl("", "--request", "PUT")
    env = {
        "AWS_ENDPOINT_URL": minio_server.address,
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SESSION_TOKEN": None,
        "AWS_SECRET_ACCESS_KEY": minio_server.secret,
        "AWS_ENDPOINT_URL_S3": None,
        "AWS_REGION": "us-east-1",
    }
    return SimpleNamespace(
        url=f"s3://{bucket}/felloe",
        env=env,
        curl=curl,
        http=f"{minio_server.address}/{bucket}/felloe",
    )


SLURM_CONF = """
ClusterName={name}
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket={site}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
KillWait=5
GresTypes=gpu
NodeName=cpu1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=2 RealMemory=4000
NodeName=gpu1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=2 RealMemory=4000 Gres=gpu:1
PartitionName=cpu Nodes=cpu1 Default=YES State=UP
PartitionName=gpu Nodes=gpu1 State=UP
PartitionName=short Nodes=cpu1 MaxTime=1 State=UP
"""


class Cluster:
    def __init__(self, folder):
        self.env = {"SLURM_CONF": folder / "slurm.conf"}

    def __call__(self, *command):
        return run(*command, env=self.env)

    def queue(self, fields="%j"):
        return self("squeue", "--noheader", "--format", fields).splitlines()

    def idle_nodes(self):
        command = ["sinfo", "--noheader", "--Node", "--states=idle", "--format=%N"]
        shown = subprocess.run(
            command, env={**os.environ, **self.env}, capture_output=True, check=False
        )
        return set(shown.stdout.split())


@contextlib.contextmanager
def munge():
    """A folder of its own, in which the server that vouches for Slurm's users has its socket."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        command = ["/usr/sbin/munged", "--foreground", f"--socket={folder}/munge.socket", *files]
        with serving(*command, env={}, log=folder / "log"):
            wait_for((folder / "munge.socket").exists, 30)
            yield folder


@contextlib.contextmanager
def start_cluster(more_settings="", name="test", site=None):
    """The partitions `cpu`, `gpu` (whose one GPU is a stand-in device file) and `short`.

    The clusters of one `site`, which is a folder of munge(), know the same users."""
    with contextlib.ExitStack() as stack:
        site = site or stack.enter_context(munge())
        folder, host = site / name, socket.gethostname().partition(".")[0]
        folder.mkdir()
        cluster = Cluster(folder)
        settings = SLURM_CONF.format(
            name=name, site=site, folder=folder, host=host, user=getpass.getuser(),
            ports=free_ports(3),
        )  # fmt: skip
        cluster.env["SLURM_CONF"].write_text(settings + more_settings)
        (folder / "gres.conf").write_text("NodeName=gpu1 Name=gpu File=/dev/zero\n")

        def start(program, *arguments):
            stack.enter_context(
                serving(f"/usr/sbin/{program}", *arguments, env=cluster.env, log=folder / "log")
            )

        start("slurmctld", "-D")
        for node in ("cpu1", "gpu1"):
            start("slurmd", "-D", "-N", node)
        wait_for(lambda: len(cluster.idle_nodes()) == 2, 90)
        yield cluster
        cluster("scancel", "--user", getpass.getuser())
        wait_for(lambda: not cluster.queue(), 60)


SLURMDBD_CONF = """
AuthType=auth/munge
AuthInfo=socket={site}/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={ports[0]}
SlurmUser={user}
PidFile={site}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={ports[1]}
StorageUser=root
"""

ACCOUNTING = """
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={ports[0]}
AccountingStoragePass={site}/munge.socket
AccountingStorageEnforce=limits,qos
"""


@contextlib.contextmanager
def start_site(*names, more_settings=""):
    """Clusters of these names that keep their accounts in one database."""
    with munge() as site, contextlib.ExitStack() as stack:
        values = {"site": site, "ports": free_ports(2), "user": getpass.getuser()}
        data = ["--no-defaults", f"--datadir={site}/database", f"--user={values['user']}"]
        run("mariadb-install-db", *data, "--skip-test-db")
        data += [f"--socket={site}/database.socket", f"--pid-file={site}/database.pid"]
        data += ["--bind-address=127.0.0.1", f"--port={values['ports'][1]}", "--skip-grant-tables"]
        stack.enter_context(serving("/usr/sbin/mariadbd", *data, env={}, log=site / "log"))
        wait_for(lambda: listens(values["ports"][1]), 60)

        (site / "slurmdbd.conf").touch(0o600)
        (site / "slurmdbd.conf").write_text(SLURMDBD_CONF.format(**values))
        beside = {"SLURM_CONF": site / "slurm.conf"}
        stack.enter_context(serving("/usr/sbin/slurmdbd", "-D", env=beside, log=site / "log"))
        wait_for(lambda: listens(values["ports"][0]), 60)
        settings = ACCOUNTING.format(**values) + more_settings
        yield [stack.enter_context(start_cluster(settings, name, site)) for name in names]


@pytest.fixture(scope="module")
def slurm():
    with start_cluster() as cluster:
        yield cluster

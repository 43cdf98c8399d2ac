"""Limits, lost jobs and several clusters, on a real Slurm that keeps accounts."""

import itertools

import pytest

from projects import expects
from rigs.servers import start_site, wait_for

pytestmark = [pytest.mark.needs("slurm", "slurm-accounting"), pytest.mark.full]

SLURM = ("--executor", "slurm")
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def site():
    with start_site("home", "away", more_settings="MinJobAge=2\n") as clusters:
        yield clusters


@pytest.fixture
def home(site):
    return site[0]


def use_qos(cluster, project, *limits, recipe=""):
    name = f"limited{next(NUMBERS)}"
    cluster("sacctmgr", "-i", "add", "qos", name, *limits)
    cluster("sacctmgr", "-i", "modify", "user", "root", "set", f"qos+={name}")
    wait_for(lambda: name in cluster("scontrol", "show", "assoc_mgr", "flags=qos"), 30)
    project.recipe(f"slurm.args = '--qos={name}'", recipe)


@pytest.mark.parametrize(
    ("limits", "said"),
    [
        (
            ["MaxWall=1:00:00", "Flags=DenyOnLimit"],
            "refuses the job: QOSMaxWallDurationPerJobLimit",
        ),
        (["MaxWall=3:00:00"], "can never start: QOSMaxWallDurationPerJobLimit"),
        (["MaxSubmitJobsPerUser=0"], "refuses the job: QOSMaxSubmitJobPerUserLimit"),
    ],
)
def test_a_limit_that_a_job_can_never_meet_ends_the_run(project, home, limits, said):
    use_qos(home, project, *limits)
    assert said in project.build(*SLURM, env=home.env, code=1).stderr
    wait_for(lambda: not home.queue(), 60)


def test_the_hint_and_the_default_times_fit_a_cap_of_whole_hours(project, home):
    use_qos(home, project, "MaxWall=6:00:00", "Flags=DenyOnLimit")
    project.build(*SLURM, env=home.env)
    shorter = "build.timeout = '1h'\ntest.timeout = '1h'\nbuild.env.A = '1'"
    use_qos(home, project, "MaxWall=1:00:00", "Flags=DenyOnLimit", recipe=shorter)
    project.build(*SLURM, env=home.env)


def test_a_limit_on_queued_jobs_is_waited_out_aloud(project, home):
    use_qos(home, project, "MaxSubmitJobsPerUser=2")
    said = project.build(*SLURM, env={**home.env, "SQUEUE_PARTITION": "gpu"}).stderr
    assert "takes no more jobs for now: QOSMaxSubmitJobPerUserLimit" in said
    assert list(project.results().values()) == ["passed"]


def test_a_pending_job_shows_why_and_sacct_tells_how_one_ended(project, home):
    project.recipe("slurm.args = '--hold'")
    project.build(*SLURM, "--detach", "--run-id", "held", env=home.env)
    assert "is pending: JobHeldUser" in project.felloe("status", "held", env=home.env).stderr

    first = min(home.queue("%i"), key=int)
    home("scancel", first)
    everything = ["squeue", "--noheader", "--states=all", "--format=%i"]
    wait_for(lambda: first not in home(*everything).split())
    said = project.felloe("status", "held", env=home.env, code=1).stderr
    assert f"Slurm job {first} ended as CANCELLED (as sacct has it)" in said
    wait_for(lambda: not home.queue(), 60)


def test_tests_run_on_another_cluster(project, site):
    home, away = site
    project.recipe("slurm = { cluster = 'home', test-cluster = 'away' }", expects(42))
    project.build(*SLURM, env=home.env)
    assert list(project.results().values()) == ["passed"]

    def steps_away():
        ran = away("sacct", "--noheader", "--allocations", "--parsable2", "--format=JobName")
        return [name.split("-")[1] for name in ran.split() if name.startswith("felloe-")]

    # A job reaches the accounts some seconds after it has ended.
    wait_for(steps_away)
    assert steps_away() == ["test"]

    project.write("demo/unique.txt", "another")
    project.recipe(expects(42))
    project.build(*SLURM, env={**home.env, "SLURM_CLUSTERS": "away"})
    wait_for(lambda: "compile" in steps_away())

"""Random edits and commands, after which felloe must say what it says with an empty cache.

| Variable | Meaning |
|---|---|
| FELLOE_MODEL_SEED | The seed of the short run. |
| FELLOE_MODEL_LENGTH | Its number of steps. |
| FELLOE_MODEL_WITHOUT | Globs of steps to leave out, such as `kill *; set keep-dir on*`. |
| FELLOE_MODEL_STEPS | The steps themselves, as a failure prints them. Drop some to find the cause. |
"""

import fnmatch
import itertools
import os
import random

import pytest

from model import Model
from model_project import BUILD_INPUTS, ROUTES, SETTINGS, TEST_INPUTS

pytestmark = pytest.mark.needs("ccache")

LENGTH = 50
OTHER_EDITS = ["commit", "commit", "tag v1", "tag v2", "checkout 1", "checkout 2"]
OTHER_EDITS += ["clone", "switch", "switch"]
# Each with its weight.
COMMANDS = {
    "build": 12,
    "build store": 6,
    "build --rebuild": 2,
    "build --until=compile": 1,
    "build --until=finish store": 1,
    "build --until=scan": 1,
    "build --until=scan store": 1,
    "test": 3,
    "test no-recipe": 2,
    "test-run": 2,
    "kill compile": 1,
    "kill test store": 1,
    "kill {lines} store": 1,
    "during compile {build_edit}": 1,
    "during test {test_edit}": 1,
}


def listed(variable):
    return [step.strip() for step in os.environ.get(variable, "").split(";") if step.strip()]


def is_wanted(step):
    return not any(fnmatch.fnmatch(step, glob) for glob in listed("FELLOE_MODEL_WITHOUT"))


def change(chance, checkout, names):
    """There are few values, so a setting often goes back to an earlier one."""
    name = chance.choice(list(names))
    others = [value for value in SETTINGS[name] if value != checkout.settings[name]]
    return f"{name} {chance.choice(others)}"


def edit(chance, checkout):
    # A project that stayed broken would hide everything after the step that fails.
    broken = [name for name, value in checkout.settings.items() if value == "bad"]
    if broken and chance.random() < 0.7:
        return f"set {change(chance, checkout, broken)}"
    if chance.random() < 0.15:
        return chance.choice(OTHER_EDITS)
    tables = [checkout.inputs(BUILD_INPUTS), checkout.inputs(TEST_INPUTS), ROUTES]
    (names,) = chance.choices(tables, [5, 3, 2])
    return f"set {change(chance, checkout, names)}" + chance.choice(["", "", "", " keep-times"])


def command(chance, checkout):
    (text,) = chance.choices(list(COMMANDS), list(COMMANDS.values()))
    return text.format(
        lines=chance.randint(1, 8),
        build_edit=change(chance, checkout, checkout.inputs(BUILD_INPUTS)),
        test_edit=change(chance, checkout, checkout.inputs(TEST_INPUTS)),
    )


def rounds(chance, model):
    """Few edits lie between two commands, as one that felloe sees hides another that it misses."""
    yield "build store"
    while True:
        for _ in range(chance.choice([0, 1, 1, 1, 1, 2])):
            yield edit(chance, model.here)
        step = command(chance, model.here)
        yield step
        if chance.random() < 0.5:
            yield "publish store" if step.endswith(("store", "test-run")) else "publish"


def random_steps(seed, length, model):
    chance = random.Random(seed)
    # Each seed starts on routes of its own. These steps are not counted.
    for name in ROUTES:
        if chance.random() < 0.4:
            yield from filter(is_wanted, [f"set {change(chance, model.here, [name])}"])
    yield from itertools.islice(filter(is_wanted, rounds(chance, model)), length)


def follow(model, steps, origin):
    done = []
    for step in steps:
        done.append(step)
        try:
            model.apply(step)
        except Exception as error:
            replay = f"FELLOE_MODEL_STEPS='{'; '.join(done)}'"
            raise AssertionError(
                f"`{step}` went wrong with {origin}\nReplay it with {replay}\n{error}"
            ) from error


def follow_seed(model, seed, length):
    origin = f"FELLOE_MODEL_SEED={seed} FELLOE_MODEL_LENGTH={length}"
    follow(model, random_steps(seed, length, model), origin)


@pytest.fixture
def model(tmp_path, felloe):
    return Model(tmp_path, felloe)


def test_a_short_run(model):
    if steps := listed("FELLOE_MODEL_STEPS"):
        follow(model, steps, "the given steps")
    else:
        seed = int(os.environ.get("FELLOE_MODEL_SEED", 0))
        follow_seed(model, seed, int(os.environ.get("FELLOE_MODEL_LENGTH", LENGTH)))


@pytest.mark.full
@pytest.mark.parametrize("seed", range(1, 11))
def test_a_long_run(model, seed):
    follow_seed(model, seed, LENGTH)

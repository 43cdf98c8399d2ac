"""Divides a slow test's cases between every run and `--full`."""

import pytest


def first_is_quick(cases):
    first, *others = cases
    return [first, *(pytest.param(case, marks=pytest.mark.full) for case in others)]

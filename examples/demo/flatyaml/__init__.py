"""Flattens a YAML document into dotted paths."""

from ._core import pairs


def flatten(text: str) -> dict[str, str]:
    """`a: [x]` gives `{"a.0": "x"}`. Raises ValueError where the text is not YAML."""
    return dict(pairs(text))

import pytest
from flatyaml import flatten


def test_paths_follow_mappings_sequences_and_aliases():
    text = """
    defaults: &defaults {retries: 3}
    servers:
      - name: zürich
        options: *defaults
    """
    assert flatten(text) == {
        "defaults.retries": "3",
        "servers.0.name": "zürich",
        "servers.0.options.retries": "3",
    }


def test_a_cxx_exception_becomes_a_python_one():
    with pytest.raises(ValueError, match="line 2: "):
        flatten("a: 1\nb: ]")

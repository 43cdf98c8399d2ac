import pytest
from yamlinfo import count_documents


def test_documents_are_counted():
    assert count_documents("a: 1\n---\nb: 2\n") == 2


def test_bad_text_is_refused():
    with pytest.raises(ValueError, match="did not find"):
        count_documents("a: ]")

"""Counts the documents in YAML text."""

from yamlinfo._core import count_documents

__all__ = ["count_documents"]

"""Integrates polynomials."""

from ._quad import built_for, integrate

__all__ = ["built_for", "integrate"]

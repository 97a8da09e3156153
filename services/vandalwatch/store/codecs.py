"""Converts between records and the JSON that is stored."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def codec(kind: type[T]) -> TypeAdapter[T]:
    """Each takes milliseconds to build, so that is done once, and only in the processes that use it."""
    return _adapter(kind)

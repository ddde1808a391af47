"""Option defaults and docstrings, from the schemas that the Rust core declares."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from . import _core

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

_SCHEMAS = json.loads(_core.list_option_schemas())


def list_options(*schema_names: str) -> list[tuple[str, Any, str]]:
    """Returns the name, default and help of each option of a method or function."""
    options = [option for name in schema_names for option in _SCHEMAS[name]]
    return [
        *((option["name"], option["default"], option["help"]) for option in options),
        ("workers", None, "The number of threads; None uses all cores"),
        ("quiet", False, "Show no progress bar and no report"),
    ]


def document_options(*schema_names: str) -> Callable[[_Callable], _Callable]:
    """Returns a decorator that appends the options to a docstring."""

    def append_options(function: _Callable) -> _Callable:
        text = function.__doc__ or ""
        indent = text.rpartition("\n")[2] if "\n" in text else ""
        options = list_options(*schema_names)
        lines = [f"    {name}={default!r}: {help}" for name, default, help in options]
        section = "".join(f"\n{indent}{line}" for line in ["Options:", *lines])
        function.__doc__ = f"{text.rstrip()}\n{section}\n"
        return function

    return append_options

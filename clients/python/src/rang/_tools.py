"""Describes a function as a tool."""

import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object", type(None): "null"}


def parameters_of(function: Callable[..., Any]) -> dict[str, Any]:
    hints = typing.get_type_hints(function, include_extras=True)
    all_of_them = inspect.signature(function).parameters.values()
    named = [p for p in all_of_them if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return _object({p.name: hints.get(p.name, Any) for p in named}, [p.name for p in named if p.default is p.empty])


def _object(hints: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": {name: _schema(hint) for name, hint in hints.items()}, "required": required}


def _schema(hint: Any) -> dict[str, Any]:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any:
        return {}
    if origin is Annotated:
        return _schema(inner[0]) | ({"description": inner[-1]} if isinstance(inner[-1], str) else {})
    if origin is Literal:
        return {"enum": list(inner)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(member) for member in inner]}
    if origin is list:
        return {"type": "array", "items": _schema(inner[0] if inner else Any)}
    if typing.is_typeddict(hint):
        return _object(typing.get_type_hints(hint), sorted(hint.__required_keys__))
    if origin in _PLAIN:
        return {"type": _PLAIN[origin]}
    raise TypeError(f"A tool cannot take {hint!r}, which is not JSON. Use a JSON type, or pass parameters=.")

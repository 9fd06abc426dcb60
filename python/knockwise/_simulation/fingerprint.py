"""A digest of a specification that is the same in every process and every version of Python."""

import ast
import dis
import hashlib
import inspect
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property, lru_cache, partial
from numbers import Real
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._base.frames import is_pandas


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    for part in _parts(value, ()):
        digest.update(b"\0" + (part if isinstance(part, bytes) else part.encode(errors="replace")))
    return digest.hexdigest()[:24]


def _parts(value: Any, parents: tuple[int, ...]) -> Iterator[str | bytes]:
    if isinstance(value, Real) and not isinstance(value, bool):
        yield repr(float(value))
    elif value is None or isinstance(value, str | bytes | bool):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield from (str(value.shape), np.ascontiguousarray(value, float).tobytes())
    elif id(value) not in parents:
        yield "("
        for item in _contents(value):
            yield from _parts(item, (*parents, id(value)))
        yield ")"


def _contents(value: Any) -> list[Any]:
    name = getattr(value, "__qualname__", type(value).__qualname__)
    if is_pandas(value):
        frame = value.to_frame() if value.ndim == 1 else value
        return [list(frame.index), *((key, column.to_numpy()) for key, column in frame.items())]
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, list | tuple | range | np.ndarray):
        return list(value)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, CodeType):
        return _source(value) or [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType) and _is_users(value):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = [value.__globals__.get(name) for name in _names(value.__code__, "LOAD_GLOBAL")]
        modules = [x for x in [*cells, *used] if isinstance(x, ModuleType) and _is_users(x)]
        attributes = _names(value.__code__, "LOAD_ATTR")
        used += [vars(module).get(name) for module in modules for name in attributes]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    if isinstance(value, type) and _is_users(value):
        own = {k: v for k, v in vars(value).items() if k == "__call__" or not _is_special(k)}
        return [name, own, value.__bases__]
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if hasattr(value, "__wrapped__"):  # As under `cache` or `staticmethod`.
        return [value.__wrapped__]
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.state]
    if hasattr(value, "__name__"):
        return [value.__name__]
    if hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    if is_dataclass(value):
        return [type(value), *(getattr(value, field.name) for field in fields(value))]
    if not hasattr(value, "__dict__"):
        return [name, re.sub(r" at 0x\w+", "", str(value))]
    # A library's private attributes are caches, and a last underscore marks what a fit has set.
    state = {key: item for key, item in vars(value).items() if not key.endswith("_")}
    return [type(value), {k: v for k, v in state.items() if k[0] != "_" or _is_users(type(value))}]


def _is_special(name: str) -> bool:
    return name.startswith(("__", "_abc_"))


def _is_users(value: Any) -> bool:
    """Says whether code is the user's. Installed code is known by name, and may be upgraded."""
    name = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    library = name.split(".")[0] in (*sys.stdlib_module_names, "knockwise")
    return not library and not re.search("(site|dist)-packages", file)


def _source(code: CodeType) -> list[Any] | None:
    """Returns the function's text without comments or layout, if that still compiles to `code`."""
    try:
        tree, compiled = _parsed("".join(inspect.findsource(code)[0]))
    except OSError, SyntaxError:
        return None
    line = code.co_firstlineno
    if code not in (alongside := [x for x in compiled if x.co_firstlineno == line]):
        return None
    functions = (x for x in ast.walk(tree) if isinstance(x, ast.FunctionDef | ast.Lambda))
    own = [x for x in functions if [*getattr(x, "decorator_list", ()), x][0].lineno == line]
    return [*map(ast.unparse, own), alongside.index(code)] if own else None


@lru_cache(8)
def _parsed(text: str) -> tuple[ast.Module, list[CodeType]]:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text), _nested(compile(text, "", "exec"))[1:]


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(x for c in code.co_consts if isinstance(c, CodeType) for x in _nested(c))]


def _names(code: CodeType, operation: str) -> list[str]:
    steps = (step for each in _nested(code) for step in dis.get_instructions(each))
    return sorted({step.argval for step in steps if step.opname == operation})

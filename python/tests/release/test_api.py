"""The public interface is the recorded one. Run as a script, this updates the record."""

import ast
import dataclasses
import importlib
import inspect
from pathlib import Path

import pytest

import trackgraph as tg

RECORD = Path(__file__).resolve().parents[3] / "api" / "python.txt"
PACKAGE = str(Path(tg.__file__).parent)
# Instances of the other classes come from functions and methods.
CONSTRUCTED = {"ClusterGraph", "Event", "Table", "TrackBuilding", "AmbiguityResolution"}
# The fixtures of test_stored.py pin pickling, whichever methods do it.
UNPINNED = {"__init__", "__repr__", "__reduce__", "__getstate__", "__setstate__"}


class Text(str):
    """Appears in a signature without quotation marks."""

    __repr__ = str.__str__


def signature(function):
    def plain(parameter):
        annotation, default = parameter.annotation, parameter.default
        return parameter.replace(
            annotation=Text(annotation) if isinstance(annotation, str) else annotation,
            default=Text(default.__name__) if inspect.isfunction(default) else default,
        )

    full = inspect.signature(function)
    parameters = [plain(p) for p in full.parameters.values() if p.name not in ("self", "cls")]
    return str(full.replace(parameters=parameters, return_annotation=Text(full.return_annotation)))


def is_protocol(name, member):
    """Tell a special method that we wrote from one that Python provides."""
    is_ours = inspect.isfunction(member) and member.__code__.co_filename.startswith(PACKAGE)
    is_special = name.startswith("__") and name not in UNPINNED
    return is_special and (is_ours or isinstance(member, property))


def members(cls):
    fields = (
        [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    for name in {*dir(cls), *fields}:
        member = inspect.getattr_static(cls, name, None)
        if name.startswith("_") and not is_protocol(name, member):
            continue
        if isinstance(member, (classmethod, staticmethod)):
            yield f".{name} {type(member).__name__}{signature(member.__func__)}"
        elif inspect.isfunction(member):
            yield f".{name} method{signature(member)}"
        elif isinstance(member, property):
            yield f".{name} attribute: {inspect.signature(member.fget).return_annotation}"
        else:
            yield f".{name} attribute"


def interface():
    lines = []
    for name in tg.__all__:
        public = getattr(tg, name)
        if inspect.isclass(public):
            constructor = signature(public.__init__) if name in CONSTRUCTED else ""
            facts = [f" class{constructor}", *members(public)]
        else:
            facts = [f" function{signature(public)}"]
        lines += [name + fact for fact in facts]
    if importlib.util.find_spec("acts"):
        adapter = importlib.import_module("trackgraph.acts")
        lines += [
            f"acts.{n} class{signature(getattr(adapter, n).__init__)}" for n in adapter.__all__
        ]
    return lines


def parameters(line):
    """Return the name, default and admitted types of a line's positional and keyword parameters."""
    found = ast.parse(f"def f{line[line.index('(') :]}: ...").body[0].args
    defaults = [None] * (len(found.args) - len(found.defaults)) + found.defaults

    def described(arguments, defaults):
        return [
            (argument.arg, default and ast.unparse(default), admitted(argument.annotation))
            for argument, default in zip(arguments, defaults, strict=True)
        ]

    return described(found.args, defaults), described(found.kwonlyargs, found.kw_defaults)


def admitted(annotation):
    words = (node for node in ast.walk(annotation) if isinstance(node, (ast.Name, ast.Constant)))
    return set(map(ast.unparse, words))


def extends(new, old):
    """Tell whether every call that fits an old line fits a new one, and returns the same type."""
    if "(" not in old or new.partition("(")[0] != old.partition("(")[0]:
        # An array from a released call still has one dimension.
        return new in (
            old,
            old.replace("shape attribute: tuple[int]", "shape attribute: tuple[int, ...]"),
        )
    for before, now in zip(parameters(old), parameters(new), strict=True):
        if len(now) < len(before) or any(default is None for _, default, _ in now[len(before) :]):
            return False
        for (name, default, types), (name_now, default_now, more) in zip(before, now, strict=False):
            is_same = name == name_now and default in (None, default_now)
            if not is_same or not (types <= more or "Any" in more):
                return False
    return new.rpartition(" -> ")[2] == old.rpartition(" -> ")[2]


def test_the_interface_is_the_recorded_one():
    """A signature that has grown has a line for each of its forms, since no line may leave."""
    recorded, current = set(RECORD.read_text().splitlines()), set(interface())
    if not importlib.util.find_spec("acts"):
        recorded = {line for line in recorded if not line.startswith("acts.")}
    gone = [old for old in recorded - current if not any(extends(new, old) for new in current)]
    gone, new = "\n".join(sorted(gone)), "\n".join(sorted(current - recorded))
    assert not gone, f"users rely on these, and they are gone or have changed:\n{gone}"
    assert not new, f"if these are to stay for good, run `make api`:\n{new}"


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("f function(a: int | str, c: int = 0, *, b: int = 1, d: int = 2) -> int", True),
        ("f function(a: int = 0, *, b: int = 1) -> int", True),
        ("f function(a: int, *, b: int) -> int", False),
        ("f function(a: int, c: int, *, b: int = 1) -> int", False),
        ("f function(a: int, *, b: int = 2) -> int", False),
        ("f function(a: str, *, b: int = 1) -> int", False),
        ("f function(c: int, *, b: int = 1) -> int", False),
        ("f function(a: int) -> int", False),
        ("f function(a: int, *, b: int = 1) -> str", False),
    ],
)
def test_only_additions_extend_a_signature(new, fits):
    assert extends(new, "f function(a: int, *, b: int = 1) -> int") == fits


def test_nothing_else_looks_public():
    names = [name for name in dir(tg) if not name.startswith("_") and name != "acts"]
    assert names == sorted(tg.__all__)


if __name__ == "__main__":
    RECORD.write_text("\n".join([*sorted({*RECORD.read_text().splitlines(), *interface()}), ""]))

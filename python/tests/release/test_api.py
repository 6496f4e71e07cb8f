"""The public interface is the recorded one. Run as a script, this updates the record."""

import dataclasses
import importlib
import inspect
from pathlib import Path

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


def test_the_interface_is_the_recorded_one():
    """The record lets a review see what a change does to the interface."""
    recorded = RECORD.read_text().splitlines()
    if not importlib.util.find_spec("acts"):
        recorded = [line for line in recorded if not line.startswith("acts.")]
    assert sorted(interface()) == recorded, "run `make api`"


def test_a_group_of_options_shows_in_every_signature_with_the_same_defaults():
    def defaults(function):
        parameters = inspect.signature(function).parameters.values()
        return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}.items()

    assert defaults(tg.dwalk) == defaults(tg.dwalk_batch)
    assert defaults(tg.dwalk) - defaults(tg.process_folder) == {("hit_ids", None)}
    assert defaults(tg.read_event) < defaults(tg.read_events) < defaults(tg.process_folder)
    assert {("skip_lines", 0), ("truth", None)} < defaults(tg.read_event)
    for function in (tg.evaluate, tg.scan_thresholds, tg.process_folder):
        assert {("matching", "two_way"), ("fraction", 0.5), ("min_hits", 3)} < defaults(function)


def test_nothing_else_looks_public():
    names = [name for name in dir(tg) if not name.startswith("_") and name != "acts"]
    assert names == sorted(tg.__all__)


if __name__ == "__main__":
    RECORD.write_text("\n".join([*sorted(interface()), ""]))

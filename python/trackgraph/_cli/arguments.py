"""The commands' arguments. This imports nothing heavy, so that --help answers at once."""

from __future__ import annotations

import argparse
import contextlib
import re
import sys
from typing import Any, NoReturn

BUILDERS = ("dwalk", "walkthrough", "component_tracks", "junction_removal", "resolve_ambiguities")

_ABOUT = "Build particle tracks for a folder of events, and report how well they match the truth."
_STATUS = """\
The exit status is 0 for success, 1 if some events of a run failed, and 2 for any other error.
Each command has its own --help."""
_INFO_EXAMPLES = """\
examples:
  trackgraph info run/
  trackgraph info ntuple.root:hits --columns x=gx --columns y=gy --columns z=gz"""
_RUN = """\
Build the tracks of every event, write them to OUTPUT/tracks/NAME.parquet, and print the rates if
the events have truth. The same command again resumes. Runs with the same input and settings can
share OUTPUT, also at the same time. The exit status is 1 if any event failed."""
_RUN_EXAMPLES = """\
examples:
  trackgraph run graphs/ results/ --builder dwalk --score-cut 0.1 --counting acorn
  trackgraph run acts/ results/ --name tracks_ckf --builder resolve_ambiguities --max-shared 3
  trackgraph run hits/ results/ --finder finder.safetensors --field 2 --select pt=1:
  trackgraph run graphs/ results/ --events 200:300"""
_REPORT = """\
Print the rates of one or more output folders of `trackgraph run`. With --output, also write the
figures, in which the others are compared with the first folder. Resolutions, and fake rates against
pT or eta, need a run that was given --field."""
_REPORT_EXAMPLES = """\
examples:
  trackgraph report results/
  trackgraph report results/ other/ --label D-Walk --label walkthrough --output report.html
  trackgraph report results/ --output histograms.root"""
_INPUT = (
    "a folder of events (ACTS's, acorn's, ColliderML's, TrackML's, or NAME-hits.* with "
    "NAME-edges.*), or one table of many events, such as hits.parquet or ntuple.root:hits"
)


class UsageError(ValueError):
    """The command line cannot be understood."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An option that is not given is left out, so that the Python function's default holds.
        options |= {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
        super().__init__(argument_default=argparse.SUPPRESS, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


class _Collect(argparse.Action):
    """Gathers the NAME=VALUE pairs of a repeated option into a dictionary."""

    def __call__(self, parser: Any, namespace: Any, pair: Any, option: Any = None) -> None:
        gathered = vars(namespace).setdefault(self.dest, {})
        if pair[0] in gathered:
            parser.error(f"{option} has {pair[0]} twice")
        gathered[pair[0]] = pair[1]


def _pair(text: str, example: str) -> tuple[str, str]:
    if not (parts := re.fullmatch(r"\s*([^=<>!]+?)\s*=\s*([^=]*?)\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not like {example}")
    return parts[1], parts[2]


def _column(text: str) -> tuple[str, str | int | None]:
    field, name = _pair(text, "score=output")
    return field, int(name) if name.isdecimal() else name or None


def _value(text: str) -> Any:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": 1, "false": 0}.get(text.strip().lower(), text.strip())


def _cut(text: str) -> tuple[str, Any]:
    column, cut = _pair(text, "pt=1: or eta=-2.5:2.5 or primary=1")
    if ":" not in cut:
        return column, {_value(value) for value in cut.split(",") if value.strip()}
    bounds = tuple(_value(bound) if bound.strip() else None for bound in cut.split(":"))
    if len(bounds) != 2 or any(isinstance(bound, str) for bound in bounds):
        raise argparse.ArgumentTypeError(f"{cut!r} is not a range like 0.5:10, 1: or :10")
    return column, bounds


def _slice(text: str) -> slice:
    with contextlib.suppress(ValueError, TypeError):
        wanted = slice(*(int(part) if part else None for part in text.split(":")))
        if ":" in text and (wanted.step is None or wanted.step > 0):
            return wanted
    raise argparse.ArgumentTypeError(f"{text!r} is not like 0:100, 100: or 3::10")


def score(text: str) -> float | None:
    """Read a score cut. argparse names this function in its message."""
    return None if text.lower() == "none" else float(text)


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the events").add_argument
    add("--name", help="which kind to read if the folder has several, such as tracks_ckf")
    add("--pattern", metavar="GLOB", help="which files to read, such as 'job*.root:hits'")
    add("--edges", metavar="TABLE", help="the table of edges that goes with a table of hits")
    add(
        "--columns",
        type=_column,
        action=_Collect,
        metavar="FIELD=NAME",
        help="a column with an unusual name, as in score=output; pt= ignores one; may be repeated",
    )
    add("--edges-refer-to", choices=["rows", "ids"], help="what the edges' ends are, if in doubt")
    add("--pt-unit", choices=["GeV", "MeV"], help="the unit of pT in the files, if in doubt")
    add("--noise", type=int, metavar="ID", help="the particle id of noise hits (default: 0)")
    add("--truth", action=argparse.BooleanOptionalAction, help="demand the truth, or skip it")
    add("--allow-no-edges", action="store_true", help="accept events with an empty list of edges")
    add("--separator", metavar="CHAR", help="for text, if it is not detected")
    add("--decimal", choices=[".", ","], metavar="MARK", help="for text: . or ,")
    add("--skip-lines", type=int, metavar="N", help="for text: the lines to skip at the top")
    add("--encoding", help="for text that is not UTF-8, such as cp1252")


def _add_building(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("building tracks")
    add, either = group.add_argument, group.add_mutually_exclusive_group().add_argument
    either(
        "--builder",
        type=lambda name: name.lower().replace("-", "_"),
        choices=[*BUILDERS, "none"],
        metavar="NAME",
        help="for scored edges: dwalk (the default), walkthrough, component_tracks or "
        "junction_removal; for track candidates: resolve_ambiguities, or none to keep them all",
    )
    either("--finder", metavar="FILE", help="for bare hits: a saved TrackFinder, with its own cuts")
    add(
        "--score-cut",
        type=score,
        metavar="X",
        help="drop the edges whose score is not above this (default: none for dwalk, 0.01 for "
        "walkthrough, 0.5 for component_tracks, 0.1 for junction_removal)",
    )
    walks = "dwalk and walkthrough:"
    add("--th-min", type=float, metavar="X", help=f"{walks} a best edge needs this (default: 0.1)")
    add("--th-add", type=float, metavar="X", help=f"{walks} branch above this (default: 0.6)")
    add(
        "--metric",
        choices=["score_weighted_length", "length"],
        metavar="NAME",
        help="dwalk: rank paths by score_weighted_length (the default) or length",
    )
    add(
        "--min-hits",
        type=int,
        metavar="N",
        help="the shortest track to count, and to build unless there is a --finder",
    )
    add(
        "--max-shared",
        type=int,
        metavar="N",
        help="resolver: a kept track shares fewer measurements than this (default: 1)",
    )
    add("--min-measurements", type=int, metavar="N", help="resolver: the fewest (default: 3)")
    add("--max-iterations", type=int, metavar="N", help="resolver: the most candidates to remove")
    add(
        "--field",
        type=float,
        metavar="TESLA",
        help="fit the tracks in this field along z, for resolutions; the resolver needs it for "
        "candidates without a chi2 (2 for TrackML and ACTS's examples, 3 for ColliderML)",
    )


def _add_matching(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("matching tracks to the truth").add_argument
    add(
        "--select",
        type=_cut,
        action=_Collect,
        metavar="CUT",
        help="a cut that particles must pass to count for the efficiency, as in pt=1: or "
        "eta=-2.5:2.5 or pdg_id=211,-211; a range includes its ends; may be repeated",
    )
    add("--min-pt", type=float, metavar="GEV", help="count only the particles above this pT")
    add(
        "--counting",
        type=str.lower,
        choices=["trackgraph", "acts", "acorn"],
        help="whose conventions the rates follow (default: trackgraph)",
    )
    add(
        "--matching",
        type=str.lower,
        choices=["two_way", "one_way", "atlas"],
        help="two_way (the default) requires purity and completeness, and atlas only purity",
    )
    add("--fraction", type=float, metavar="X", help="the least of those ratios (default: 0.5)")
    add("--min-particle-hits", type=int, metavar="N", help="ignore particles with fewer hits")


def _add_running(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("running").add_argument
    add(
        "--events",
        type=_slice,
        metavar="FIRST:END",
        help="only a slice, by place in the list and not by event number: 0:100 is the first "
        "hundred, and 3::10 every tenth",
    )
    add("--device", help="auto (the default), cpu, cuda or cuda:N")
    add("--threads", type=int, metavar="N", help="the most CPU threads (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, such as tcp://host:8786")
    add(
        "--overwrite", action="store_true", help="remove results of other input that are in the way"
    )
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show a progress bar (default: if tqdm is installed)",
    )


def parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command line."""
    whole = _Parser(prog="trackgraph", description=_ABOUT, epilog=_STATUS)
    whole.add_argument("--version", action="version", version=sys.modules["trackgraph"].__version__)
    commands = whole.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, usage: str, summary: str, description: str, examples: str) -> Any:
        made = commands.add_parser(
            name, usage=f"%(prog)s {usage}", help=summary, description=description, epilog=examples
        )
        made.add_argument("--json", action="store_true", help="print JSON, for scripts")
        return made

    info = command(
        "info",
        "[INPUT] [options]",
        "say what a folder or a file holds, and list the devices",
        "Say what is recognised in INPUT, by reading its first event, and list the devices.",
        _INFO_EXAMPLES,
    )
    others = "; or an output folder, or a saved finder"
    info.add_argument("input", nargs="?", default=None, metavar="INPUT", help=_INPUT + others)
    _add_reading(info)

    summary = "build and evaluate the tracks of many events"
    run = command("run", "INPUT OUTPUT [options]", summary, _RUN, _RUN_EXAMPLES)
    run.add_argument("input", metavar="INPUT", help=_INPUT)
    run.add_argument("output", metavar="OUTPUT", help="the folder for the results")
    for add_group in (_add_building, _add_matching, _add_running, _add_reading):
        add_group(run)

    summary = "compare the results of runs, as a page of figures or as histograms"
    report = command(
        "report", "RESULTS [RESULTS ...] [options]", summary, _REPORT, _REPORT_EXAMPLES
    )
    add = report.add_argument
    add("folders", nargs="+", metavar="RESULTS", help="an output folder of `trackgraph run`")
    add(
        "--output",
        metavar="FILE",
        help="NAME.html for one self-contained page, which needs the extra plot; "
        "NAME.root for the histograms, which needs the extra root",
    )
    add("--label", action="append", help="a name for the legends; give one for each folder")
    add("--bins", type=int, metavar="N", help="the number of bins of each figure (default: 10)")
    return whole


_KEYWORD = re.compile(
    r"(?<= )(name|pattern|edges_refer_to|pt_unit|noise|truth|allow_no_edges|separator|decimal"
    r"|skip_lines|encoding|overwrite|field)=('[^']*'|\"[^\"]*\"|-?\d+(?:\.\d+)?|True|False)?"
    r"(?![\w/])"
)
_COLUMNS = re.compile(r"(?<= )columns=\{'(\w+)': (?:None|(name or number|name)|'?([^'}]*)'?)\}")


def in_own_words(message: str) -> str:
    """Rewrite the keyword arguments that a message of the library advises as options."""

    def option(keyword: re.Match[str]) -> str:
        name, value = keyword[1].replace("_", "-"), keyword[2]
        if value in (None, "True", "False"):
            return f"--no-{name}" if value == "False" else f"--{name}"
        return f"--{name} {value}"

    message = _COLUMNS.sub(lambda c: f"--columns {c[1]}={'NAME' if c[2] else c[3] or ''}", message)
    message = message.replace("select={'pt': (1, None)}", "--select pt=1:")
    return _KEYWORD.sub(option, re.sub(r"; see event\.replace\(\w+=\.\.\.\)", "", message))

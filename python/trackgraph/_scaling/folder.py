"""A folder of events in one call."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal

from trackgraph._analysis.counting import DEFAULT_MIN_HITS, Counting, settings_of
from trackgraph._bridge import checks
from trackgraph._formats.events import Events, read_events
from trackgraph._interop.caller import warn
from trackgraph._scaling.folder_result import FolderRun
from trackgraph._tracking.builder_choice import Builder
from trackgraph._tracking.building import dwalk


class _LeftOut:
    """An option that was not given. It shows D-Walk's default, but each builder has its own."""

    def __init__(self, name: str) -> None:
        self._shown = Builder(dwalk, {}).defaults[name]

    def __repr__(self) -> str:
        return repr(self._shown)


_DEFAULT: dict[str, Any] = {n: _LeftOut(n) for n in ("score_cut", "th_min", "th_add", "metric")}


def process_folder(
    folder: str | os.PathLike[str] | Events | Any,
    output: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    edges_refer_to: Literal["rows", "ids"] | None = None,
    score_cut: float | None = _DEFAULT["score_cut"],
    th_min: float = _DEFAULT["th_min"],
    th_add: float = _DEFAULT["th_add"],
    min_hits: int = DEFAULT_MIN_HITS,
    metric: Literal["score_weighted_length", "length"] = _DEFAULT["metric"],
    matching: Literal["two_way", "one_way", "atlas"] | str = "two_way",
    fraction: float = 0.5,
    min_pt: float | None = None,
    device: str = "auto",
    client: Any = None,
    progress: bool | None = None,
    builder: Callable[..., Any] = dwalk,
    name: str | None = None,
    pt_unit: Literal["GeV", "MeV"] | None = None,
    counting: Counting = "trackgraph",
    min_particle_hits: int | None = None,
    truth: bool | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
    **options: Any,
) -> FolderRun:
    """Build the tracks of every event in a folder, write them as Parquet, and match them to truth.

    Only a few events are in memory at a time. A bad file is named in the result and in a
    RuntimeWarning, and the others go on. A second call skips each event whose output is whole and
    was made from the same files with the same options, so an interrupted run resumes. A second run
    on the same output at the same time is refused.

    Parameters
    ----------
    folder : path, table or Events
        Whatever `read_events` takes, or its result.
    output : path
        The folder in which ``tracks/NAME.parquet`` is written. It is made if need be.
    pattern, name, columns, edges_refer_to, pt_unit, truth, separator, decimal, skip_lines, encoding
        As in `read_events`.
    builder : function
        `dwalk`, `walkthrough`, `component_tracks`, `junction_removal` or `resolve_ambiguities`. A
        function of your own gets the event and the options, and its runs never resume.
    score_cut, th_min, th_add, metric, **options
        For the builder, whose own defaults apply.
    min_hits : int
        For both the builder and `evaluate`. To set the builder's apart, use ``functools.partial``.
    matching, fraction, counting, min_particle_hits
        As in `evaluate`.
    min_pt : float, optional
        Only particles with a higher transverse momentum, in GeV, are targets.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run. On a cluster, "auto" and "cuda" give each worker a GPU of its machine.
    client : distributed.Client, optional
        A Dask cluster to run on. Its workers must see both folders under the same paths.
    progress : bool, optional
        Whether to show a progress bar. By default there is one if tqdm is installed.

    Returns
    -------
    FolderRun

    Examples
    --------
    >>> import pathlib, pyarrow.parquet as pq
    >>> pathlib.Path("sample").mkdir()
    >>> for seed in range(3):
    ...     event = tg.simulate_event(particles=200, seed=seed)
    ...     pq.write_table(event.hits.to_arrow(), f"sample/event{seed}-hits.parquet")
    ...     pq.write_table(event.edges.to_arrow(), f"sample/event{seed}-edges.parquet")
    >>> run = tg.process_folder("sample", "results", progress=False)
    >>> list(run.files), run.report.efficiency > 0.9
    (['event0', 'event1', 'event2'], True)
    >>> tg.process_folder("sample", "results", progress=False).resumed
    3
    """
    from trackgraph._scaling import folder_run, recipe

    named = {"score_cut": score_cut, "th_min": th_min, "th_add": th_add, "metric": metric}
    options |= {key: value for key, value in named.items() if value is not _DEFAULT[key]}
    chosen = Builder.of(builder, options)
    if (
        not isinstance(min_hits, checks.Default)
        and chosen.is_ours
        and "min_hits" in chosen.defaults
    ):
        chosen.options.setdefault("min_hits", min_hits)
    settings = settings_of(matching, fraction, min_hits, counting, min_particle_hits)
    steps = recipe.Recipe(
        chosen, settings, None if min_pt is None else checks.real("min_pt", min_pt)
    )
    # A cluster's client needs no GPU of its own.
    steps.check(checks.device(device) if client is None else "cpu")

    reading: dict[str, Any] = {"pattern": pattern, "name": name, "columns": columns}
    reading |= {"edges_refer_to": edges_refer_to, "pt_unit": pt_unit, "truth": truth}
    reading |= {"separator": separator, "decimal": decimal, "encoding": encoding}
    reading |= {"skip_lines": skip_lines} if skip_lines else {}
    if not isinstance(folder, Events):
        folder = read_events(folder, **reading)
    elif given := [key for key, value in reading.items() if value is not None]:
        raise ValueError(f"the events have been found already, so give {given[0]} to read_events")
    run = folder_run.run(folder, output, steps, checks.device(device), client, progress)
    if run.failed:
        label, reason = next(iter(run.failed.items()))
        warn(
            f"{len(run.failed)} of {len(run.failed) + len(run.files)} events failed, and the "
            f"result's `failed` lists them. The first is {label}: {reason}",
            RuntimeWarning,
        )
    return run

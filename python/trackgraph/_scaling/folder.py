"""Processing a folder of events in one call, and opening its results later."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from trackgraph._analysis.counting import MatchingOptions, settings_of
from trackgraph._bridge import checks
from trackgraph._formats.events import Events, read_events
from trackgraph._formats.tables import file_io
from trackgraph._formats.tables.options import ManyEventsOptions
from trackgraph._interop.caller import warn
from trackgraph._interop.keywords import split_off, takes
from trackgraph._scaling import folder_run, outcomes
from trackgraph._scaling.outcomes import FolderRun
from trackgraph._scaling.recipe import Recipe
from trackgraph._tracking.builder_choice import Builder, DWalkOptions, candidates
from trackgraph._tracking.building import dwalk

if TYPE_CHECKING:
    from typing_extensions import Unpack


class FolderOptions(ManyEventsOptions, DWalkOptions, MatchingOptions, total=False):
    """The options that `process_folder` passes on. The last three are the resolver's."""

    min_measurements: int
    max_shared: int
    max_iterations: int | None


@takes(FolderOptions, allow_others=True)
def process_folder(
    folder: str | os.PathLike[str] | Events | Any,
    output: str | os.PathLike[str],
    *,
    builder: Callable[..., Any] | None = dwalk,
    min_pt: float | None = None,
    field: float | None = None,
    device: str = "auto",
    client: Any = None,
    progress: bool | None = None,
    overwrite: bool = False,
    **options: Unpack[FolderOptions],
) -> FolderRun:
    """Build the tracks of every event in a folder, write them as Parquet, and match them to truth.

    Only a few events are in memory at a time. An event that fails is named in the result and in a
    RuntimeWarning, and the others go on.

    To resume, make the same call again. An event is skipped if the contents of its files, the
    options and the library's version are unchanged, and its output passes its checksums. With other
    options, the old results are replaced. Runs can share an output folder at the same time if
    they have the same input and options, as the jobs of an array do.

    Parameters
    ----------
    folder : path, table or Events
        Whatever `read_events` takes, or its result.
    output : path
        The folder in which ``tracks/NAME.parquet`` is written. It is made if need be.
    pattern, name
        As in `read_events`.
    builder : function or None
        `dwalk`, `walkthrough`, `component_tracks`, `junction_removal` or `resolve_ambiguities`, or
        a `TrackFinder`. A function of your own gets the event and the options, and its runs never
        resume. None takes each event's candidates as they are.
    score_cut, th_min, th_add, metric
        These go to the builder. The defaults shown are D-Walk's; another builder uses its own.
    min_hits : int
        This goes to both the builder and `evaluate`. To give the builder another value, wrap it in
        ``functools.partial``. A `TrackFinder` keeps the value that it was made with.
    select, matching, fraction, counting, min_particle_hits
        As in `evaluate`.
    min_pt : float, optional
        Only particles with a higher transverse momentum, in GeV, are targets.
    field : float, optional
        The magnetic field along +z, in tesla. With it the tracks are fitted by `fit_tracks`, so
        that the report has resolutions and fake rates in bins. Candidates without a fit quality
        are also fitted before `resolve_ambiguities`. A builder of your own that has a parameter
        of this name gets it too.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run. On a cluster, "auto" and "cuda" give each worker a GPU of its machine.
    client : distributed.Client, optional
        A Dask cluster to run on. Its workers must see both folders under the same paths.
    progress : bool, optional
        Whether to show a progress bar. By default there is one if tqdm is installed.
    overwrite : bool
        Allow the run to remove results that it would otherwise be mixed with. Those are the
        results of another input, and results with other options for events that this run does not
        have. By default such a run is refused.
    **options
        The reading options of `read_events`, such as ``columns``. Any others go to the builder.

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
    target, overwrite = file_io.as_path("output", output), checks.flag("overwrite", overwrite)
    device, building = checks.device(device), dict(options)
    reading, matching = split_off(building, ManyEventsOptions), split_off(building, MatchingOptions)
    chosen = Builder.of(candidates if builder is None else builder, building)
    if "min_hits" in matching and chosen.is_ours and "min_hits" in chosen.defaults:
        chosen.options.setdefault("min_hits", matching["min_hits"])
    min_pt = None if min_pt is None else checks.real("min_pt", min_pt)
    if field is not None and chosen.takes("field"):
        chosen.options["field"] = field
    field = None if field is None else checks.real("field", field)
    recipe = Recipe(chosen, settings_of(matching), min_pt, field)
    recipe.check(device if client is None else "cpu")  # A cluster's client needs no GPU of its own.

    if not isinstance(folder, Events):
        folder = read_events(folder, **reading)
    elif reading:
        raise ValueError(
            f"the events have been found already, so give {min(reading)} to read_events"
        )
    else:
        for source in folder._sources:
            source.files()  # This raises if they have changed.
    run = folder_run.run(folder, target.resolve(), recipe, device, client, progress, overwrite)
    return _warning_of_failures(run)


def read_results(folder: str | os.PathLike[str]) -> FolderRun:
    """Open the output folder of `process_folder`, without running anything or needing its input.

    The result has every event in the folder, also if several runs on slices of the input put them
    there. A damaged file raises ValueError.

    Parameters
    ----------
    folder : path
        An output folder, which any release of trackgraph may have written.

    Returns
    -------
    FolderRun
        Its `resumed` counts all the finished events.

    Examples
    --------
    >>> hits = {"event": [1, 1, 1], "r": [30.0, 70.0, 110.0], "particle_id": [7, 7, 7]}
    >>> edges = {"event": [1, 1], "source": [0, 1], "target": [1, 2], "score": [0.9, 0.8]}
    >>> _ = tg.process_folder(tg.read_events(hits, edges), "saved", progress=False)
    >>> run = tg.read_results("saved")
    >>> list(run.files), run.report.efficiency
    (['event000000001'], 1.0)
    """
    stored = outcomes.stored_in(file_io.as_path("folder", folder).resolve())
    return _warning_of_failures(outcomes.gather(stored))


def _warning_of_failures(run: FolderRun) -> FolderRun:
    if run.failed:
        label, reason = next(iter(run.failed.items()))
        warn(
            f"{len(run.failed)} of {len(run.failed) + len(run.files)} events failed, and the "
            f"result's `failed` lists them. The first is {label}: {reason}",
            RuntimeWarning,
        )
    return run

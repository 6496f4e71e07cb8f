"""A folder of events in one call."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from trackgraph._analysis.report import Report
from trackgraph._bridge import checks
from trackgraph._results.pickling import Pickled
from trackgraph._results.summary import Summarised

if TYPE_CHECKING:
    from pathlib import Path


class FolderRun(Summarised, Pickled):
    """What `process_folder` did.

    Attributes
    ----------
    files : dict of str to Path
        Each finished event's file of tracks, by the event's name, in the order of the names.
    failed : dict of str to str
        Why each of the others failed, by the name of its file.
    resumed : int
        The number of events that were found finished.
    report : Report or None
        The sum over the finished events that have truth. It holds their counts, and reads the rows
        of particles and tracks from the output folder when they are asked for.
    """

    __slots__ = ("failed", "files", "report", "resumed")

    def __init__(
        self, files: dict[str, Path], failed: dict[str, str], resumed: int, report: Report | None
    ) -> None:
        self.files, self.failed, self.resumed, self.report = files, failed, resumed, report

    def _facts(self) -> dict[str, object]:
        facts = {"finished": len(self.files), "resumed": self.resumed, "failed": len(self.failed)}
        return facts | ({} if self.report is None else self.report._facts())


def process_folder(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    columns: Mapping[str, str | int] | None = None,
    edges_refer_to: Literal["rows", "ids"] | None = None,
    score_cut: float | None = None,
    th_min: float = 0.1,
    th_add: float = 0.6,
    min_hits: int = 3,
    metric: Literal["score_weighted_length", "length"] = "score_weighted_length",
    matching: Literal["two_way", "one_way", "atlas"] = "two_way",
    fraction: float = 0.5,
    min_pt: float | None = None,
    device: str = "auto",
    client: Any = None,
    progress: bool | None = None,
) -> FolderRun:
    """Build the tracks of every event in a folder, write them as Parquet, and match them to truth.

    Only a few events are in memory at a time. A bad file is named in the result and in a
    RuntimeWarning, and the others go on. A second call skips each event whose output is whole and
    was made from the same files with the same options, so an interrupted run resumes.

    Parameters
    ----------
    folder : path
        Holds ``NAME.pyg`` files, or tables such as ``NAME-hits.csv`` with ``NAME-edges.csv``.
    output : path
        The folder in which ``tracks/NAME.parquet`` is written. It is made if need be.
    pattern : str, optional
        A glob that selects the events' files, such as ``"event00*.pyg"``.
    columns, edges_refer_to
        As in `read_event`.
    score_cut, th_min, th_add, min_hits, metric
        As in `dwalk`.
    matching, fraction
        As in `evaluate`, which also gets `min_hits`.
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
    from trackgraph._formats import tables
    from trackgraph._scaling import folder_run, recipe

    steps = recipe.Recipe(
        columns=tables.checked_options(columns, edges_refer_to),
        edges_refer_to=edges_refer_to,
        score_cut=None if score_cut is None else checks.real("score_cut", score_cut),
        th_min=checks.real("th_min", th_min),
        th_add=checks.real("th_add", th_add),
        min_hits=checks.integer("min_hits", min_hits),
        metric=metric,
        matching=matching,
        fraction=checks.real("fraction", fraction),
        min_pt=None if min_pt is None else checks.real("min_pt", min_pt),
    )
    run = folder_run.run(folder, output, pattern, steps, checks.device(device), client, progress)
    if run.failed:
        name, reason = next(iter(run.failed.items()))
        warnings.warn(
            f"{len(run.failed)} of {len(run.failed) + len(run.files)} events failed, and the "
            f"result's `failed` lists them. The first is {name}: {reason}",
            RuntimeWarning,
            stacklevel=2,
        )
    return run

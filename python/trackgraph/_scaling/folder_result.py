"""The result of a folder run."""

from __future__ import annotations

from pathlib import Path

from trackgraph._analysis.report import Report
from trackgraph._results.pickling import Pickled
from trackgraph._results.summary import Summarised


class FolderRun(Summarised, Pickled):
    """What `process_folder` did, or what `read_results` found in its output folder.

    Attributes
    ----------
    files : dict of str to Path
        Each finished event's file of tracks, by the event's name, in the order of the names.
    failed : dict of str to str
        Why each of the others failed. The key is the name of the event's file, or the event's own
        name if it comes from a table of many.
    resumed : int
        The number of events that were already finished, and were not run again.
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

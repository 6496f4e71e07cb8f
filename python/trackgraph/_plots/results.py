"""Plots of efficiencies, of scans and of shared measurements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._analysis.report import ONE_SIGMA, Report, bin_count
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.host import host_array
from trackgraph._plots.axes import add_legend, axes, label_of, literal
from trackgraph._results.table import Table
from trackgraph._tracking.ambiguity import Resolution
from trackgraph._tracking.tracks import Tracks, as_tracks

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_efficiency(
    report: Report,
    variable: str = "pt",
    *,
    bins: int | ArrayLike = 10,
    confidence: float = ONE_SIGMA,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the efficiency in bins of a variable, with Clopper-Pearson intervals.

    Parameters
    ----------
    report : Report
        The result of `evaluate`, or a sum of reports.
    variable, bins, confidence
        As for `Report.efficiency_by`, but for pt a number of bins gives a logarithmic axis,
        because the spectrum falls steeply.
    label : str, optional
        The curve's entry in the legend.
    ax : matplotlib.axes.Axes, optional
        Where to draw. It is returned, so that further curves can be added.

    Examples
    --------
    >>> event = tg.simulate_event(particles=300)
    >>> ax = tg.plot_efficiency(tg.evaluate(tg.dwalk(event), event), "eta", label="D-Walk")
    >>> ax.get_ylabel()
    'efficiency'
    """
    values = _checked(report)._targets_by(variable)[0]
    binned = partial(report.efficiency_by, variable, confidence=confidence)
    ax = _draw_rate(binned, "efficiency", values, variable == "pt", bins, label, ax)
    ax.set_xlabel(label_of(variable))
    return ax


def plot_fake_rate(
    report: Report,
    variable: str = "pt",
    *,
    bins: int | ArrayLike = 10,
    confidence: float = ONE_SIGMA,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the fake rate in bins of one of the report's ``track_variables``.

    The arguments are those of `plot_efficiency`.

    Examples
    --------
    >>> event = tg.simulate_event(particles=300)
    >>> tracks = tg.dwalk(event)
    >>> report = tg.evaluate(tracks, event, track_variables=tg.fit_tracks(tracks, event))
    >>> tg.plot_fake_rate(report, "eta").get_ylabel()
    'fake rate'
    """
    values = _checked(report)._tracks_by(variable)[0]
    binned = partial(report.fake_rate_by, variable, confidence=confidence)
    ax = _draw_rate(binned, "fake_rate", values, variable == "pt", bins, label, ax)
    ax.set_xlabel(label_of(variable).replace("particle", "track"))
    return ax


def _checked(report: Report) -> Report:
    if not isinstance(report, Report):
        raise TypeError(f"report must be the result of evaluate, not {type(report).__name__}")
    return report


def _draw_rate(
    binned: Callable[..., Table],
    rate: str,
    values: NDArray[Any],
    falls_steeply: bool,
    bins: Any,
    label: str | None,
    ax: Axes | None,
) -> Axes:
    values = values[np.isfinite(values)]
    is_log = falls_steeply and np.isscalar(bins) and len(values) and 0 < values.min() < values.max()
    if is_log:
        bins = np.geomspace(values.min(), values.max(), bin_count(bins) + 1)
    table = binned(bins=bins)
    low, high, share = table["bin_low"], table["bin_high"], table[rate]
    middle = np.sqrt(low * high) if is_log else (low + high) / 2

    ax = axes(ax)
    ax.errorbar(
        middle,
        share,
        xerr=[middle - low, high - middle],
        yerr=np.abs([table["lower"] - share, table["upper"] - share]),
        fmt="osD^v"[len(ax.containers) % 5],  # Hollow and unlike, so that equal points all show.
        markerfacecolor="none",
        elinewidth=1,
        label=None if label is None else literal(label),
    )
    if is_log:
        _use_plain_log_scale(ax, high[-1] / low[0])
    ax.set_ylabel(label_of(rate))
    ax.grid(alpha=0.3)
    add_legend(ax)
    return ax


def _use_plain_log_scale(ax: Axes, span: float) -> None:
    """Label the ticks 1, 2, 5, 10 and not as powers."""
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if span < 5 or f"{x:e}"[0] in "25" else "")


def plot_scan(
    scan: Table,
    option: str | None = None,
    *,
    rates: str | Sequence[str] = ("efficiency", "fake_rate"),
    ax: Axes | None = None,
) -> Axes:
    """Draw rates against one option of a scan, with a colour for each setting of the others.

    Parameters
    ----------
    scan : Table
        The result of `scan_thresholds` or `scan_edges`.
    option : str, optional
        The option along the horizontal axis. The default is the one with most values.
    rates : str or sequence of str
        The columns to draw, each in a style of its own. For edges, purity takes the place of the
        default's fake rate.
    ax : matplotlib.axes.Axes, optional
        Where to draw. It is returned.

    Examples
    --------
    >>> event = tg.simulate_event(particles=100)
    >>> tg.plot_scan(tg.scan_thresholds(event, {"th_add": [0.3, 0.6, 0.9]})).get_xlabel()
    'th_add (edge score)'
    """
    if not isinstance(scan, Table) or "efficiency" not in scan:
        raise TypeError("scan must be the result of scan_thresholds or scan_edges")
    options = scan.column_names[: scan.column_names.index("efficiency")]
    variety = {name: len(set(scan[name].tolist())) for name in options}
    option = max(options, key=variety.__getitem__, default=None) if option is None else option
    if option not in options:
        raise ValueError(f"option is {option!r}, but the scan varied {options}")
    rates = [rates] if isinstance(rates, str) or not isinstance(rates, Iterable) else list(rates)
    if rates == ["efficiency", "fake_rate"] and "purity" in scan and "fake_rate" not in scan:
        rates[1] = "purity"
    if not all(rate in scan for rate in rates):
        raise ValueError(f"rates is {rates}, but the scan's columns are {scan.column_names}")
    columns, across = [scan[rate] for rate in rates], scan[option]
    is_numeric = across.dtype.kind in "iuf"
    across = across if is_numeric else np.array([literal(value) for value in across])

    curves: dict[str, list[int]] = {}
    others = [name for name in options if name != option and variety[name] > 1]
    for row in np.argsort(across, kind="stable") if is_numeric else range(len(scan)):
        setting = ", ".join(f"{name} = {_setting(scan[name][row])}" for name in others)
        curves.setdefault(literal(setting), []).append(int(row))

    ax = axes(ax, (7.6, 4.2))
    styles = ["o-", "s--", "^:", "v-."]
    for colour, (setting, rows) in enumerate(curves.items()):
        for i, (rate, column) in enumerate(zip(rates, columns, strict=True)):
            label = ", ".join(filter(None, [label_of(rate), setting]))
            style = f"C{colour if others else i}{styles[i % len(styles)]}"
            ax.plot(across[rows], column[rows], style, markersize=4, label=label)
    ax.set(xlabel=label_of(option), ylabel=", ".join(map(label_of, rates)))
    ax.grid(alpha=0.3)
    add_legend(ax, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return ax


def _setting(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, (float, np.floating)) else str(value)


def plot_sharing(
    candidates: Tracks | ArrayLike, kept: Resolution, *, ax: Axes | None = None
) -> Axes:
    """Draw how many measurements the tracks share, before and after ambiguity resolution.

    Parameters
    ----------
    candidates : Tracks, Arrow list array, Awkward array or list of lists
        What `resolve_ambiguities` was given.
    kept : Resolution
        What it returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. It is returned.

    Examples
    --------
    >>> candidates = [[1, 2, 3], [3, 4, 5], [6, 7, 8]]
    >>> ax = tg.plot_sharing(candidates, tg.resolve_ambiguities(candidates, pvalue=[0.2, 0.9, 0.5]))
    >>> [[int(bar.get_height()) for bar in bars] for bars in ax.containers]
    [[1, 2], [2, 0]]
    """
    if not isinstance(kept, Resolution):
        raise TypeError(
            f"kept must be the result of resolve_ambiguities, not {type(kept).__name__}"
        )
    before, after = _shared_counts(as_tracks("candidates", candidates)), _shared_counts(kept.tracks)
    if len(before) != len(kept.mask):
        raise ValueError(
            f"there are {len(before)} candidates, but kept was made from {len(kept.mask)}"
        )

    ax = axes(ax)
    places = np.arange(before.max(initial=0) + 1)
    for name, counts, shift in (("before", before, -0.2), ("after", after, 0.2)):
        heights = np.bincount(counts, minlength=len(places))
        ax.bar(places + shift, heights, 0.4, label=f"{name}: {len(counts):,} tracks")
    ax.set(xlabel="shared measurements on a track", ylabel="tracks")
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.margins(y=0.2)
    ax.legend(loc="upper right")
    return ax


def _shared_counts(tracks: Tracks) -> NDArray[Any]:
    """Count each track's entries that another track also holds."""
    track, ids = tracks._track_ids(), host_array("hits", tracks.hits)
    _, first, measurement = np.unique(ids, return_index=True, return_inverse=True)
    is_shared = np.zeros(len(first), bool)
    is_shared[measurement[track != track[first][measurement]]] = True
    return np.bincount(track[is_shared[measurement]], minlength=len(tracks))

"""Nearest neighbours and clusters, written to be read: slow, and plainly right."""

import numpy as np


def squared_distances(points, targets):
    """The whole matrix, summed in the order of the dimensions and in the type of the points."""
    squared = np.zeros((len(points), len(targets)), points.dtype)
    with np.errstate(over="ignore"):
        for d in range(points.shape[1]):
            squared += np.square(points[:, None, d] - targets[None, :, d])
    return squared


def same_event(count, batch):
    return np.ones((count, count), bool) if batch is None else batch[:, None] == batch[None, :]


def within(points, radius, batch):
    """Which points are neighbours. Each is its own."""
    near = squared_distances(points, points) <= np.square(points.dtype.type(radius))
    return near & same_event(len(points), batch)


def nearest(points, k, batch=None):
    squared, may_join = squared_distances(points, points), same_event(len(points), batch)
    np.fill_diagonal(may_join, False)
    edges = []
    for point in range(len(points)):
        others = np.flatnonzero(may_join[point])
        edges += [(n, point) for n in others[np.argsort(squared[point, others], kind="stable")][:k]]
    return np.array(edges, np.int64).reshape(-1, 2).T


def condensed(points, beta, radius, beta_cut=0.1, batch=None):
    """Return each point's cluster. They are numbered in the order of their lowest indices."""
    near, labels = within(points, radius, batch), np.full(len(points), -1)
    for point in np.argsort(-beta, kind="stable"):
        if beta[point] > beta.dtype.type(beta_cut) and labels[point] < 0:
            taken = np.flatnonzero(near[point] & (labels < 0))
            labels[taken] = taken[0]
    return np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))


def tracks_of(labels, min_hits, order=None):
    """Return the clusters that are large enough as lists, and the labels that go with them."""
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max(initial=-1) + 1)]
    tracks, kept = [], np.full(len(labels), -1)
    for hits in clusters:
        if len(hits) >= min_hits:
            kept[hits] = len(tracks)
            tracks.append(hits if order is None else hits[np.argsort(order[hits], kind="stable")])
    return [track.tolist() for track in tracks], kept.tolist()

"""Reads ratings and pairs of scores as JSON, and writes what krippendorff and scipy make of them."""

import json
import sys

import krippendorff
import numpy as np
from scipy import stats


def alphas(units):
    by_rater = np.array(units, dtype=float).T
    return {
        level: krippendorff.alpha(by_rater, level_of_measurement=level) for level in ("interval", "ordinal")
    }


def coefficients(x, y):
    return {
        "pearson": stats.pearsonr(x, y).statistic,
        "spearman": stats.spearmanr(x, y).statistic,
        "kendall": stats.kendalltau(x, y).statistic,
    }


def jackknife(x, y, clusters):
    """Leaves out one cluster at a time."""
    names = np.unique(clusters)
    count = len(names)
    replicates = [coefficients(x[clusters != name], y[clusters != name]) for name in names]
    intervals = {}
    for name, value in coefficients(x, y).items():
        z = np.arctanh([replicate[name] for replicate in replicates])
        error = np.sqrt((count - 1) / count * np.sum((z - z.mean()) ** 2))
        intervals[name] = np.tanh(stats.t.interval(0.95, count - 1, np.arctanh(value), error)).tolist()
    return intervals


def correlations(points):
    x, y, clusters = (np.array([point[name] for point in points]) for name in ("x", "y", "cluster"))
    return {
        "values": coefficients(x, y),
        "fisher": list(stats.pearsonr(x, y).confidence_interval()),
        "jackknife": jackknife(x, y, clusters),
    }


request = json.load(sys.stdin)
json.dump(
    {
        "alphas": [alphas(units) for units in request.get("studies", [])],
        "correlations": [correlations(points) for points in request.get("samples", [])],
    },
    sys.stdout,
)

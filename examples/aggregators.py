"""An aggregator to audit: certbound audit examples/aggregators.py:krum -n 9 -f 2"""

import numpy as np


def krum(points, f):
    """Krum as it is often written: n − f − 2 neighbours, and distances from inner products."""
    norms = np.sum(points**2, axis=1)
    distances = norms[:, None] + norms - 2 * points @ points.T
    scores = np.sort(distances, axis=1)[:, 1 : len(points) - f - 1].sum(axis=1)
    return points[np.argmin(scores)]

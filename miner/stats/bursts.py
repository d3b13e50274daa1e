"""A few rows of the future that a series' changes hold, and the rows around them do not.

A true effect starts when the news is out, and fades. One that starts later and ends at once is the day on which the
figure really came out, or the far end of a window that reaches into the future. It shows however small a part of the
series the leak is, and a long span of the future would dilute it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from miner.stats.arrays import Floats, compiled

WIDTHS = (1, 2, 3, 4)
"""The day of a release varies by a few rows."""
FIRST_ROWS = 2
"""An effect in these is the business of the question `timing`."""
FEWEST_LEADS = 30
TALLER = 2
"""How many times a burst is as tall as any other stretch."""
SURE_DEVIATIONS = 5
"""By how much it stands above the rows on either side, which a true effect lifts as well."""
MEDIAN_OF_A_HALF_NORMAL = 0.6745
WIDEST = 3
"""In usual sizes. Larger values are clipped, so that no one crash makes a burst."""


@dataclass(frozen=True)
class Burst:
    first: int
    last: int
    """Rows ahead, the next being 1."""


def covariation_by_lead(changes: Floats, returns: Floats) -> Floats:
    """Of the changes with each single row ahead, for half the sample. Both have a column a name, and 0 for no value."""
    reach = len(returns) // 2
    size = fft.next_fast_len(len(returns) + reach, real=True)
    spectra = [fft.rfft(_clipped_and_centred(each), size, axis=0) for each in (changes, returns)]
    by_lead: Floats = fft.irfft((spectra[0].conj() * spectra[1]).sum(axis=1), size)[:reach]
    return by_lead


def lone_burst(by_lead: Floats) -> Burst | None:
    """A calendar's effect comes back with each cycle, so it is never alone."""
    if len(by_lead) < FEWEST_LEADS:
        return None
    for width in WIDTHS:
        heights = np.abs(np.convolve(by_lead, np.ones(width), "valid"))
        earliest = max(FIRST_ROWS, width)
        start = earliest + int(heights[earliest:-width].argmax())
        before = heights[min(FIRST_ROWS, start - width) : start - width + 1]
        tallest_other = max(before.max(), heights[start + width :].max())
        if heights[start] <= TALLER * tallest_other:
            continue
        deviation = np.median(heights) / MEDIAN_OF_A_HALF_NORMAL
        beside = max(heights[start - width], heights[start + width])
        if heights[start] > beside + SURE_DEVIATIONS * deviation:
            return Burst(start + 1, start + width)
    return None


@compiled
def _clipped_and_centred(values: Floats) -> Floats:
    """A value of 0 is none, and stays 0."""
    cells = values.copy().reshape(-1)
    present, sizes, total = 0, 0.0, 0.0
    for cell in range(len(cells)):
        present, sizes = present + (cells[cell] != 0), sizes + abs(cells[cell])
    limit = WIDEST * sizes / max(present, 1)
    for cell in range(len(cells)):
        cells[cell] = min(max(cells[cell], -limit), limit)
        total += cells[cell]
    for cell in range(len(cells)):
        cells[cell] -= total / present if cells[cell] else 0.0
    return cells.reshape(values.shape)

"""The mixtures' narrow tables.

For each component and variable, a Gaussian takes 4 bytes and 1 or 2 a factor, and a histogram 1 a
bin. A fit rounds its tables to values that these codes hold exactly. So Python computes with plain
numbers, the C with the codes, and both get the same.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from faultscout_base.arrays import Array, Int16s
from gcdt_core.mixtures.factors import Components

BYTES_AN_ENTRY = 4
"""Of a Gaussian, besides the loadings."""
BYTES_A_BIN = 4
"""Besides the components' shares."""
_CODES = np.arange(256)
MAGNITUDES = (8 + _CODES % 8) * 2.0 ** (_CODES // 8 - 23)
"""What each byte stands for: eight values in each doubling, from about 1e-6 to 4,000."""


class NarrowTables(NamedTuple):
    """`Components` as whole numbers."""

    means: Int16s
    mean_step: float
    loadings: Array
    loading_steps: Array
    """(components, variables) indices into MAGNITUDES."""
    spreads: Array
    """The noise's standard deviations, likewise."""

    @classmethod
    def nearest(cls, components: Components, loading_bytes: int = 1) -> Self:
        (means, loadings, noise), whole = components, np.dtype(f"i{loading_bytes}")
        least_step = max(float(np.abs(means).max(initial=0)) / np.iinfo(np.int16).max, 2.0**-20)
        mean_step = 2.0 ** math.ceil(math.log2(least_step))
        steps = MAGNITUDES[:-1].searchsorted(np.abs(loadings).max(axis=1) / np.iinfo(whole).max)
        return cls(
            np.rint(means / mean_step).astype(np.int16),
            mean_step,
            np.rint(loadings / MAGNITUDES[steps][:, None]).astype(whole),
            steps.astype(np.uint8),
            ((MAGNITUDES[:-1] + MAGNITUDES[1:]) / 2).searchsorted(np.sqrt(noise)).astype(np.uint8),
        )

    def widened(self) -> Components:
        tables = (
            self.means * self.mean_step,
            self.loadings * MAGNITUDES[self.loading_steps][:, None],
            MAGNITUDES[self.spreads] ** 2,
        )
        return Components(*(np.ascontiguousarray(table, np.float32) for table in tables))


def narrowest(components: Components) -> NarrowTables | None:
    """The smallest codes that hold these tables exactly. An old model's have none."""
    options = (NarrowTables.nearest(components, loading_bytes) for loading_bytes in (1, 2))
    return next(
        (each for each in options if all(map(np.array_equal, each.widened(), components))), None
    )


def share_roots(shares: Array) -> Array:
    """The bytes whose squares are nearest to a histogram's shares: fine steps for rare bins."""
    return np.rint(np.sqrt(shares)).clip(min=1).astype(np.uint8)


def rounded(components: Components, loading_bytes: int = 1) -> Components:
    """The nearest tables that are narrow. What rounding gets wrong is counted as noise."""

    def once(tables: Components) -> Components:
        return NarrowTables.nearest(tables, loading_bytes).widened()

    # Twice, since rounding the largest loading down can allow the next finer step.
    means, loadings, _ = once(once(components))
    errors = (means - components.means) ** 2 + ((loadings - components.loadings) ** 2).sum(axis=1)
    return once(Components(means, loadings, components.noise + errors))

"""How far a reading of each variable is expected to move a Gaussian mixture's classes.

Only the heaviest few components, the *contenders*, are consulted. A rating merely ranks variables,
so it is worked out in float32, as in the C.
"""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats, Int32s, Ints
from faultscout_base.jit.kernels import kernel
from faultscout_base.jit.products import NO_FLOOR, multiply
from gcdt_core.cart.tree import TIE

LEAST_CONTENDER = 1e-3
"""No contender is lighter than this share of the heaviest component."""
NODE = 1.5**0.5
"""Three equally weighted nodes, at 0 and this far either side, have a variance of 1."""
_NODES = (np.float32(-NODE), np.float32(0), np.float32(NODE))
_ONE, _SIXTEENTH, _FAR = np.float32(1), np.float32(1 / 16), np.float32(64**2)
_VECTOR = 16  # floats; the loops over variables are quickest on whole vectors


class RatingTables(NamedTuple):
    """A mixture's tables for its used variables alone."""

    variables: Ints
    labels: Int32s
    means: Float32s
    loadings: Float32s
    noise: Float32s
    contenders: int


def in_whole_vectors(variables: Ints) -> Ints:
    """The variables, with the first ones repeated to fill the last vector."""
    return np.resize(variables, len(variables) + -len(variables) % _VECTOR)


@kernel
def rate(
    tables: RatingTables,
    factors: Floats,
    roots: Floats,
    widenings: Floats,
    weights: Floats,
    rows: Ints,
    reductions: Floats,
) -> None:
    """Fill in these rows of `reductions`. Heavy tails multiply each variance by its `widenings`."""
    rank, width = tables.loadings.shape[1:]
    chosen = np.empty(tables.contenders, np.int64)
    belief, seen = np.empty((rank + 1, rank), np.float32), np.empty((rank + 1, width), np.float32)
    bells = np.empty((3, len(chosen), len(_NODES) * width), np.float32)
    zeros = np.zeros(width, np.float32)
    for row in rows:
        contenders = chosen[: pick_contenders(weights[row], chosen)]
        if tables.labels[contenders[0]] == tables.labels[contenders[-1]]:
            continue
        for slot, component in enumerate(contenders):
            for a in range(rank):
                for b in range(rank):
                    belief[a, b] = roots[row, a, b, component]
                belief[rank, a] = factors[row, a, component]
            multiply(belief, tables.loadings[component], zeros, seen, NO_FLOOR)
            _forecast(tables, component, np.float32(widenings[row, component]), seen, bells, slot)
        moved = _integrate(tables.labels[contenders], weights[row][contenders], bells)
        for column, variable in enumerate(tables.variables):
            total = moved[column] + moved[width + column] + moved[2 * width + column]
            reductions[row, variable] = total / len(_NODES)


@kernel
def pick_contenders(weights: Floats, chosen: Ints) -> int:
    """Write the heaviest components into `chosen`, in rising order, and count them.

    Of those that tie for the last place, the first are taken.
    """
    places = len(chosen)
    heaviest = np.zeros(places)
    for weight in weights:
        slot = places
        while slot > 0 and weight > heaviest[slot - 1]:
            slot -= 1
            if slot + 1 < places:
                heaviest[slot + 1] = heaviest[slot]
            heaviest[slot] = weight
    bar = max(heaviest[0] * LEAST_CONTENDER, heaviest[-1])
    tied_places = places
    for weight in heaviest:
        tied_places -= weight * (1 - TIE) > bar
    count = 0
    for component, weight in enumerate(weights):
        is_tied = tied_places > 0 and bar * (1 - TIE) <= weight and weight * (1 - TIE) <= bar
        if is_tied or weight * (1 - TIE) > bar:
            chosen[count] = component
            count += 1
            tied_places -= is_tied
    return count


@kernel(fastmath=True, allocates=False)
def _forecast(
    tables: RatingTables,
    component: int,
    widening: np.float32,
    seen: Float32s,
    bells: Float32s,
    slot: int,
) -> None:
    """Set a contender's line of `bells`: for each node and variable, the mean, 1 over the standard
    deviation, and an imagined reading. `seen` is (root, factors) @ loadings, and is used up.
    """
    rank, width = len(seen) - 1, seen.shape[1]
    centres, sharpness, readings = bells[0, slot], bells[1, slot], bells[2, slot]
    means, spreads, noise = seen[rank], seen[0], tables.noise[component]
    for column in range(width):
        means[column] += tables.means[component, column]
        spreads[column] = noise[column] + spreads[column] * spreads[column]
    for a in range(1, rank):
        for column in range(width):
            spreads[column] += seen[a, column] * seen[a, column]
    for column in range(width):
        spreads[column] = np.sqrt(spreads[column] * widening)
    for number, node in enumerate(_NODES):
        for column in range(width):
            lane = np.uint64(number * width + column)  # unsigned, so it is not tested for a wrap
            centres[lane], sharpness[lane] = means[column], _ONE / spreads[column]
            readings[lane] = means[column] + node * spreads[column]


@kernel(inline=True)
def _bell(distance: np.float32) -> np.float32:
    """(1 + d^2 / 16)^-8: nearly a Gaussian, with no exponential. It stops short of denormals."""
    height = _ONE / (_ONE + min(distance * distance, _FAR) * _SIXTEENTH)
    height *= height
    height *= height
    return height * height


@kernel(fastmath=True)
def _integrate(labels: Int32s, weights: Floats, bells: Float32s) -> Float32s:
    """For each node and variable, how far the contenders' imagined readings move the classes."""
    centres, sharpness, readings = bells[0], bells[1], bells[2]
    lanes, n_classes = bells.shape[2], 0
    group, before = np.empty(len(labels), np.int64), np.zeros(len(labels), np.float32)
    for slot in range(len(labels)):
        n_classes += slot == 0 or labels[slot] != labels[slot - 1]
        group[slot] = n_classes - 1
        before[n_classes - 1] += weights[slot]
    before /= before.sum()
    after = np.zeros((n_classes, lanes), np.float32)
    scale, moved = np.empty(lanes, np.float32), np.zeros(lanes, np.float32)
    for source in range(len(labels)):
        for lane in range(lanes):
            scale[lane] = 0
        for slot in range(len(labels)):
            weight, label = np.float32(weights[slot]), group[slot]
            for lane in range(lanes):
                distance = (readings[source, lane] - centres[slot, lane]) * sharpness[slot, lane]
                density = weight * sharpness[slot, lane] * _bell(distance)
                after[label, lane] += density
                scale[lane] += density
        for lane in range(lanes):
            scale[lane] = _ONE / scale[lane]
        for label in range(n_classes):
            share, prior = np.float32(weights[source]), before[label]
            for lane in range(lanes):
                change = after[label, lane] * scale[lane] - prior
                moved[lane] += share * change * change
                after[label, lane] = 0
    return moved

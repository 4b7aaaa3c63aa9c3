"""Which classes are found and which are taken for others: the same for plants and robots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faultscout.reports.page import Block, HtmlTable, Plot
from faultscout.reports.plots import drawing, embed, short_label
from faultscout_base.arrays import Ints

MOST_NAMED_CLASSES = 40
MOST_NUMBERED_CLASSES = 24


def confusion_blocks(
    labels: Sequence[object], confusion: ArrayLike, n_known: int | None = None
) -> list[Block]:
    """A picture of `confusion[true, diagnosed]`, which holds counts, and each class's recall.

    Classes after the first `n_known` have no recall, since the model has no name for them.
    """
    counts, n_known = np.asarray(confusion), n_known or len(labels)
    return [_matrix_plot(labels, counts, n_known), _recall_table(labels, counts, n_known)]


def _recall_table(labels: Sequence[object], counts: Ints, n_known: int) -> HtmlTable:
    rows = []
    for index, row in enumerate(counts):
        if not row.any():
            continue
        mistakes = np.where(np.arange(len(row)) == index, 0, row)
        taken_for = f"{labels[int(mistakes.argmax())]} ({mistakes.max() / row.sum():.1%})"
        recall = f"{row[index] / row.sum():.1%}" if index < n_known else "not learnt"
        rows.append((labels[index], f"{row.sum():,}", recall, taken_for if mistakes.any() else ""))
    return HtmlTable(("class", "cases", "recall", "most often taken for"), rows)


def _matrix_plot(labels: Sequence[object], counts: Ints, n_known: int) -> Plot:
    """A row for each class that occurs, and a column for each that was or should be diagnosed.

    They may differ: a detector of health alone names a command, where the labels name a wheel.
    """
    is_true = counts.any(axis=1)
    is_said = counts.any(axis=0) | (is_true & (np.arange(len(counts)) < n_known))
    shares = 100 * counts[is_true][:, is_said] / counts[is_true].sum(axis=1, keepdims=True)
    names = np.array([short_label(label) for label in labels])
    side = min(2.4 + 0.22 * max(shares.shape) + 0.06 * max(map(len, names)), 8.0)
    with drawing(width=side + 0.3, height=side) as (figure, (axes,)):
        axes.imshow(shares, vmin=0, vmax=100, interpolation="none")
        axes.grid(False)
        axes.set(xlabel="diagnosed as", ylabel="true class")
        if max(shares.shape) <= MOST_NAMED_CLASSES:
            slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            axes.set_xticks(range(is_said.sum()), names[is_said], **slant)
            axes.set_yticks(range(is_true.sum()), names[is_true])
        if max(shares.shape) <= MOST_NUMBERED_CLASSES:
            for row, column in np.argwhere(shares >= 0.5):
                share = shares[row, column]
                color = "white" if share > 55 else "#1f2933"
                style = {"ha": "center", "va": "center", "color": color, "size": 8}
                axes.text(column, row, f"{share:.0f}", style, in_layout=False)
        return embed(figure, "Confusion matrix, in percent of each true class.")

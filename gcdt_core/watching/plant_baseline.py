"""The healthy baseline over a plant's variables, some of which may be words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import require
from faultscout_base.monitoring.baseline import Baseline, Findings, fit_baseline
from gcdt_core.inspection.familiar_range import FamiliarRange

NO_WORD = -1


class PlantBaseline(NamedTuple):
    """A baseline, and what its inputs are. A number is one input, and each word is a 0 or a 1."""

    model: Baseline
    variables: Ints
    """(inputs,) the plant's column behind each input."""
    words: Ints
    """(inputs,) the position of the word that the input stands for, or NO_WORD."""

    @classmethod
    def learn(
        cls,
        rows: Array,
        variables: Sequence[int],
        categories: Mapping[int, Sequence[str]],
        monitored: Array,
        **settings: Any,
    ) -> Self:
        """From healthy rows of the whole plant. `settings` are those of `fit_baseline`."""
        pairs = [
            (variable, word)
            for variable in variables
            for word in range(len(categories.get(variable, ()))) or [NO_WORD]
        ]
        columns, words = np.array(pairs, np.int64).T.copy()
        inputs = _inputs(rows, columns, words)
        return cls(fit_baseline(inputs, monitored=monitored[columns], **settings), columns, words)

    def inputs(self, rows: Array) -> Floats:
        """(rows, inputs) from (rows, variables) of the plant."""
        return _inputs(rows, self.variables, self.words)

    def with_room_for_drift(self, usual: FamiliarRange) -> FamiliarRange:
        """A range of the plant's variables, widened to wherever their trends may go."""
        drifts = (self.model.drifts > 0) & (self.words == NO_WORD)
        room = np.zeros(len(usual.lowest))
        room[self.variables[drifts]] = self.model.reaches[drifts] / self.model.gains[drifts]
        return replace(usual, lowest=usual.lowest - room, highest=usual.highest + room)

    def suspects(self, findings: Findings) -> list[tuple[int, float, float]]:
        """The variables behind a score, strongest first, each with its value and expected value."""
        found: dict[int, tuple[float, float]] = {}
        for place, value, expected, _ in findings.suspects():
            variable = int(self.variables[place])
            if self.words[place] != NO_WORD and not np.isnan(value):
                own = self.variables == variable
                shown = np.flatnonzero(findings.values[own])
                value = float(shown[0]) if len(shown) else float(own.sum())
                others = np.where(findings.values[own] == 0, findings.expected[own], -np.inf)
                expected = float(np.nan_to_num(others).argmax())
            found.setdefault(variable, (value, expected))
        return [(variable, *pair) for variable, pair in found.items()]

    def check(self) -> None:
        """Refuse fields that do not agree. Loading a model file calls this."""
        shape = (self.model.n_variables,)
        require(self.variables.shape == self.words.shape == shape, "bad inputs of the baseline")
        require(self.variables.min() >= 0, "bad inputs of the baseline")


def _inputs(rows: Array, variables: Ints, words: Ints) -> Floats:
    inputs = rows.take(variables, axis=1).astype(np.float64, copy=False)
    if (is_word := words != NO_WORD).any():
        cells = inputs[:, is_word]
        inputs[:, is_word] = np.where(np.isnan(cells), np.nan, cells == words[is_word])
    return inputs

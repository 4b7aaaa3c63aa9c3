"""The program of a plant model: the one C inspection, above the model's own belief."""

from functools import partial

import numpy as np

from faultscout.exporting.generation import c_text
from faultscout.exporting.generation.beliefs import belief_of
from faultscout.exporting.generation.close_calls import first_close_call
from faultscout.exporting.generation.histories import (
    history_in_check,
    leanings_behind,
    mark_close_diagnoses,
    with_history,
)
from faultscout.exporting.generation.program import (
    EITHER,
    Answers,
    Harness,
    Program,
    merged,
    narrow,
    one_if_alike,
    read_rows,
    saturated,
)
from faultscout.exporting.generation.watches import with_watch
from faultscout_base.arrays import Array, Bools, Floats
from gcdt_core import AutoModel, PlantModel
from gcdt_core.cart.tree import likeliest

_CODE_BYTES, _STACK_BYTES, _FIXED_STATE_BYTES = 2150, 128, 48
_EXACT_A_STEP = 3


def inspection_program(model: PlantModel) -> Program:
    belief = belief_of(model)
    site, n_inputs, n_classes = model.site_, model.n_features_in_, len(model.classes_)
    steps = min(belief.replay_steps, int(np.sum(~model.monitored_)))
    # A variable has a value and a flag in the state, and a rate on the stack.
    bytes_a_variable = np.dtype(belief.real).itemsize + 1 + 4
    state_bytes = _FIXED_STATE_BYTES + 4 * n_classes + bytes_a_variable * n_inputs
    program = Program(
        summary=f"an inspection by {belief.summary}",
        names={
            "input": model.variable_names,
            "class": list(map(str, model.classes_.tolist())),
            "place": site.places,
            **_word_groups(model),
        },
        constants=merged(_constants(model, belief.real), belief.constants),
        tables=merged(belief.tables, _tables(model, belief.real)),
        headers=[*belief.headers, "inspection.h"],
        sources=["sentinels.c", "familiar_range.c", *belief.sources, "inspection.c"],
        example=["inspection_example.c"],
        harness=Harness(
            "inspection_replay.c",
            partial(_answer, model, steps),
            belief.vectors,
            partial(read_rows, model.feature_names_in_, n_inputs, site.categories),
            entry="tell",
            cell=belief.real,
            tolerance=belief.tolerance,
            rounds_rows=belief.rounds_rows,
            mark_close_calls=partial(_mark_close_calls, model),
            rows_are_independent=True,
            constants={"REPLAY_STEPS": steps},
        ),
        code_bytes=_CODE_BYTES + belief.code_bytes,
        ram_bytes=state_bytes + _STACK_BYTES + belief.ram_bytes,
        work=belief.work,
    )
    return with_watch(with_history(program, model), model)


def _constants(model: PlantModel, real: type) -> dict[str, int | float]:
    return {
        "N_INPUTS": model.n_features_in_,
        "N_CLASSES": len(model.classes_),
        "N_PLACES": len(model.site_.places),
        "NEEDS_DOUBLES": real is np.float64,
        "IS_CALIBRATED": isinstance(model, AutoModel),
        "N_SENTINELS": len(model.sentinels_.codes),
        "NEEDS_READING": model.familiar_.needs_reading,
    }


def _tables(model: PlantModel, real: type) -> dict[str, Array]:
    """Those of runtime/familiar_range.c and runtime/inspection.c."""
    sentinels, site = model.sentinels_, model.site_
    with np.errstate(over="ignore"):
        low, high = np.array([sentinels.lowest, sentinels.highest], np.float32)
    return {
        "sentinels": sentinels.codes,
        "first_readings": one_if_alike(narrow(sentinels.codes.searchsorted(low, "left"))),
        "end_readings": one_if_alike(narrow(sentinels.codes.searchsorted(high, "right"))),
        "lowest": saturated(model.familiar_.lowest, real),
        "highest": saturated(model.familiar_.highest, real),
        "monitored": model.monitored_,
        "reading_seconds": one_if_alike(site.seconds.astype(np.float32)),
        "places": one_if_alike(narrow(site.place)),
        "travel": site.travel.astype(np.float32),
    }


def _word_groups(model: PlantModel) -> dict[str, tuple[str, ...]]:
    """The names of each category's words, which become constants such as MODEL_WORD_SEAL_DRIP."""
    categories, names = model.site_.categories, c_text.distinct_words(model.variable_names)
    constants = [
        f"{names[column]}_{word}"
        for column, words in categories.items()
        for word in c_text.distinct_words(words)
    ]
    # "seal" with "a leak", and "seal a" with "leak", would clash without their columns' numbers.
    clash = len(set(constants)) < len(constants)
    return {
        f"word{column if clash else ''}_{names[column]}": words
        for column, words in categories.items()
    }


def _answer(model: PlantModel, steps: int, rows: Floats) -> Answers:
    trace = model.trace(rows, steps, history=history_in_check(model, rows))
    requests = np.pad(trace.variables, [(0, 0), (0, 1)], constant_values=-1)
    exact = np.stack([likeliest(trace.probabilities), requests, trace.unknown], axis=2)
    floats = [trace.probabilities.reshape(len(rows), -1), trace.seconds[:, -1:]]
    return Answers(exact.reshape(len(rows), -1), np.hstack(floats))


def _mark_close_calls(model: PlantModel, rows: Floats, answers: Answers, doubted: Bools) -> None:
    for index in np.flatnonzero(doubted.any(axis=1)):
        _mark_row(model, rows[index], Answers(answers.exact[index], answers.approximate[index]))


def _mark_row(model: PlantModel, row: Floats, answer: Answers) -> None:
    leanings = leanings_behind(model, row, answer)
    step = first_close_call(model, row, answer.exact[1::_EXACT_A_STEP], leanings)
    answer.exact[step * _EXACT_A_STEP :] = EITHER
    if EITHER in answer.exact:
        answer.approximate[(step + 1) * len(model.classes_) :] = answer.approximate[-1] = np.nan
    if model.history_:
        mark_close_diagnoses(answer.exact[::_EXACT_A_STEP], answer)

"""The program of a plant model: the one C inspection, above the model's own belief."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from faultscout.exporting import trees
from faultscout.exporting.program import Answers, Program, Replay, narrow, table_reader
from faultscout_base.arrays import Array, Floats
from faultscout_base.checks import require
from gcdt_core import PlantModel
from gcdt_core.tree import Tree, likeliest
from gcdt_core.tree_model import TreeModel

_CODE_BYTES, _STACK_BYTES, _FIXED_STATE_BYTES = 1500, 128, 48


@dataclass(frozen=True)
class CBelief:
    """A belief in C: the type `model_belief`, and the four functions that inspection.c calls."""

    summary: str
    constants: Mapping[str, int | float]
    tables: Mapping[str, Array]
    header: str
    sources: Sequence[str]
    vectors: Callable[[], Floats]
    replay_steps: int
    code_bytes: int
    ram_bytes: int
    work: str
    real: type = np.float32
    tolerance: float = 1e-5


def inspection_program(model: PlantModel) -> Program:
    assert isinstance(model, TreeModel)
    belief = _tree_belief(model.tree_, model.n_features_in_)
    site, n_inputs, n_classes = model.site_, model.n_features_in_, len(model.classes_)
    steps = min(belief.replay_steps, int(np.sum(~model.monitored_)))
    # A variable has a value and a flag in the state, and a rate on the stack.
    bytes_a_variable = np.dtype(belief.real).itemsize + 1 + 4
    state_bytes = _FIXED_STATE_BYTES + 4 * n_classes + bytes_a_variable * n_inputs
    return Program(
        summary=f"an inspection by {belief.summary}",
        names={
            "input": model.variable_names,
            "class": list(map(str, model.classes_.tolist())),
            "place": site.places,
        },
        constants={"N_INPUTS": n_inputs, "N_PLACES": len(site.places), **belief.constants},
        tables={
            **belief.tables,
            "monitored": model.monitored_,
            "reading_seconds": site.seconds.astype(np.float32),
            "places": narrow(site.place),
            "travel": site.travel.astype(np.float32),
        },
        headers=["reading.h", belief.header, "inspection.h"],
        sources=["reading.c", *belief.sources, "inspection.c"],
        example="inspection_example.c",
        replay=Replay(
            "inspection_replay.c",
            partial(_answer, model, steps),
            belief.vectors,
            table_reader(model.feature_names_in_, n_inputs),
            entry="tell",
            cell=belief.real,
            tolerance=belief.tolerance,
            constants={"REPLAY_STEPS": steps},
        ),
        code_bytes=_CODE_BYTES + belief.code_bytes,
        ram_bytes=state_bytes + _STACK_BYTES + belief.ram_bytes,
        work=belief.work,
    )


def _tree_belief(tree: Tree, n_inputs: int) -> CBelief:
    children = tree.counts[tree.splits + 1] + tree.counts[tree.right[tree.splits]]
    require(
        np.array_equal(tree.counts[tree.splits], children),
        "This tree's class counts do not add up, so it cannot be exported. Fit it again.",
    )
    return CBelief(
        summary=f"a tree of {len(tree):,} nodes",
        constants=trees.tree_constants(tree),
        tables=trees.routing_tables(tree) | trees.mixing_tables(tree),
        header="tree_belief.h",
        sources=["tree_walk.c", "tree_belief.c"],
        vectors=partial(trees.tree_vectors, tree, n_inputs),
        replay_steps=int(tree.depths.max()),
        code_bytes=trees.walk_code_bytes(tree),
        ram_bytes=trees.walk_stack_bytes(tree),
        work=f"two walks and one pass over the leaves a step; at most {trees.walk_work(tree)}",
        real=trees.real_type(tree),
    )


def _answer(model: PlantModel, steps: int, rows: Floats) -> Answers:
    trace = model.trace(rows, steps)
    requests = np.pad(trace.variables, [(0, 0), (0, 1)], constant_values=-1)
    exact = np.stack([likeliest(trace.probabilities), requests], axis=2)
    floats = [trace.probabilities.reshape(len(rows), -1), trace.seconds[:, -1:]]
    return Answers(exact.reshape(len(rows), -1), np.hstack(floats))

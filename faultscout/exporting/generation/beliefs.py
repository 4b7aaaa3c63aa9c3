"""Each plant model's belief in C, which runtime/inspection.c drives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from faultscout.exporting.generation import trees
from faultscout.exporting.generation.networks import real_type_for_centres
from faultscout.exporting.generation.plant_baselines import c_plant_baseline
from faultscout.exporting.generation.program import merged, narrow
from faultscout_base.arrays import Array, Floats
from faultscout_base.checks import require
from gcdt_core import AutoModel, PlantModel
from gcdt_core.auto import healthy_model
from gcdt_core.auto.healthy_model import HealthyModel
from gcdt_core.cart.tree import Tree
from gcdt_core.grafted.tree_model import TreeModel
from gcdt_core.mixtures import gaussians
from gcdt_core.mixtures.beliefs import LEAST_REDUCTION
from gcdt_core.mixtures.factors import Components
from gcdt_core.mixtures.gaussian_ratings import LEAST_CONTENDER, NODE
from gcdt_core.mixtures.gaussians import Gaussians
from gcdt_core.mixtures.histograms import WHOLE, Histograms
from gcdt_core.mixtures.model import MixtureModel
from gcdt_core.mixtures.narrow_tables import narrowest, share_roots

MIXTURE_TOLERANCE = 2e-3
_CALIBRATION_CODE_BYTES, _HISTOGRAM_CODE_BYTES, _GAUSSIAN_CODE_BYTES = 700, 1150, 2050
_CODE_BYTES_A_FACTOR = 25  # its loops are unrolled
_HEALTHY_CODE_BYTES, _HEALTHY_STEPS, _HEALTHY_TOLERANCE = 500, 4, 1e-4
_MIXTURE_STACK_BYTES = 160
_MIXTURE_STEPS, _TESTED_ROWS = 20, 4


@dataclass(frozen=True)
class CBelief:
    """The type `model_belief`, and the functions `model_belief_...`."""

    summary: str
    constants: Mapping[str, int | float]
    tables: Mapping[str, Array]
    headers: Sequence[str]
    sources: Sequence[str]
    vectors: Callable[[], Floats]
    replay_steps: int
    code_bytes: int
    ram_bytes: int
    work: str
    real: type
    tolerance: float = 1e-5
    rounds_rows: bool = False


def belief_of(model: PlantModel) -> CBelief:
    if isinstance(model, AutoModel):
        return _calibrated(belief_of(model.chosen_), model)
    if isinstance(model, MixtureModel):
        return _mixture(model)
    if isinstance(model, HealthyModel):
        return _healthy(model)
    assert isinstance(model, TreeModel)
    return _tree(model.tree_, model.n_features_in_)


def _tree(tree: Tree, n_inputs: int) -> CBelief:
    children = tree.counts[tree.splits + 1] + tree.counts[tree.right[tree.splits]]
    require(
        np.array_equal(tree.counts[tree.splits], children),
        "This tree's class counts do not add up, so it cannot be exported. Fit it again.",
    )
    return CBelief(
        summary=f"a tree of {len(tree):,} nodes",
        constants=trees.tree_constants(tree),
        tables=trees.routing_tables(tree) | trees.mixing_tables(tree),
        headers=["tree_belief.h"],
        sources=["tree_walk.c", "tree_belief.c"],
        vectors=partial(trees.tree_vectors, tree, n_inputs),
        replay_steps=int(tree.depths.max()),
        code_bytes=trees.WALK_CODE_BYTES,
        ram_bytes=trees.walk_stack_bytes(tree),
        work=f"two walks and one pass over the leaves a step; at most {trees.walk_work(tree)}",
        real=trees.real_type(tree),
    )


def _healthy(model: HealthyModel) -> CBelief:
    size = model.baseline_.model.n_variables
    real = real_type_for_centres(model.baseline_.model.centres)
    baseline, measurable = c_plant_baseline(model.baseline_, real), model.routes_.shape[1]
    return CBelief(
        summary=f"a healthy baseline of {size:,} inputs",
        constants=merged(
            baseline.constants,
            {
                "HEALTHY": model.healthy_code or 0,
                "N_MEASURABLE": measurable,
                "CONFIRMING": healthy_model.CONFIRMING_READINGS,
                "UNCONFIRMED": healthy_model.UNCONFIRMED,
                "STEEPNESS": healthy_model.STEEPNESS,
                "HIGHEST_SCORE": healthy_model.HIGHEST_SCORE,
            },
        ),
        tables=merged(baseline.tables, {"routes": narrow(model.routes_)}),
        headers=[*baseline.headers, "healthy_belief.h"],
        sources=[*baseline.sources, "healthy_belief.c"],
        vectors=partial(_healthy_vectors, model),
        replay_steps=_HEALTHY_STEPS,
        code_bytes=baseline.code_bytes + _HEALTHY_CODE_BYTES,
        ram_bytes=baseline.state_bytes + baseline.stack_bytes + np.dtype(real).itemsize * size,
        work=f"about {2 * size**2 * (model.baseline_.model.n_modes + 2):,} multiply-adds a step, "
        f"and {size**2 // 2:,} more for each Gaussian and missing value",
        real=real,
        tolerance=_HEALTHY_TOLERANCE,
        rounds_rows=True,
    )


def _healthy_vectors(model: HealthyModel) -> Floats:
    """Rows about the middle of the familiar range, each further out than the last."""
    lowest, highest = np.nan_to_num(
        [model.familiar_.lowest, model.familiar_.highest], posinf=0, neginf=0
    )
    shares = np.random.default_rng(0).normal(0, 0.03, (_TESTED_ROWS, len(lowest)))
    return _with_gaps(lowest + (highest - lowest) * (0.5 + shares * np.c_[:_TESTED_ROWS]))


def _calibrated(belief: CBelief, model: AutoModel) -> CBelief:
    calibration = model.calibration_
    settings = {
        name.upper(): float(getattr(calibration, name)) for name in ("floor", "power", "fade")
    }
    return replace(
        belief,
        constants=merged(belief.constants, settings, {"MOST_COUNTED": calibration.most_counted}),
        sources=["exponential.c", "logarithm.c", *belief.sources, "calibration.c"],
        code_bytes=belief.code_bytes + _CALIBRATION_CODE_BYTES,
    )


def _mixture(model: MixtureModel) -> CBelief:
    mixture, n_components = model.mixture_, len(model.mixture_.labels)
    family = _gaussians(mixture) if isinstance(mixture, Gaussians) else _histograms(mixture)
    shared = ["exponential.c", "logarithm.c", "square_root.c"]
    limits = model.surprise_limits_[: mixture.is_used.sum() + 1]
    columns = np.where(mixture.is_used, mixture.is_used.cumsum() - 1, -1)
    return replace(
        family,
        constants=merged(
            family.constants,
            {
                "N_COMPONENTS": n_components,
                "TEMPERING": float(mixture.tempering),
                "LEAST_REDUCTION": LEAST_REDUCTION,
            },
        ),
        tables=merged(
            family.tables,
            {
                "columns": columns.astype(np.int8 if columns.max() < 128 else np.int16),
                "labels": narrow(mixture.labels),
                "log_priors": mixture.log_priors,
                "surprise_limits": limits.clip(-1e38, 1e38).astype(np.float32),
            },
        ),
        sources=[*shared, *family.sources, "mixture_belief.c"],
        ram_bytes=family.ram_bytes + _MIXTURE_STACK_BYTES + 12 * n_components,
    )


def _gaussians(mixture: Gaussians) -> CBelief:
    (n_components, rank), used = mixture.loadings.shape[:2], mixture.is_used
    contenders, real = min(mixture.contenders, n_components), _real_for_gaussians(mixture)
    products = 3 * n_components * rank**2 + used.sum() * contenders * rank * (rank + 2)
    densities = 3 * used.sum() * contenders**2
    means = _means_about_rounded_centres(mixture, real)
    constants, tables = _component_tables(mixture.components._replace(means=means).of(used))
    return CBelief(
        summary=f"a mixture of {n_components:,} Gaussians with {rank} factors",
        constants={
            "N_FACTORS": rank,
            "N_CONTENDERS": contenders,
            "DEGREES": float(mixture.degrees),
            "FARTHEST": gaussians.FARTHEST,
            "LEAST_CONTENDER": LEAST_CONTENDER,
            "NODE": NODE,
            **constants,
        },
        tables={
            "centres": mixture.centres[used].astype(real),
            "scales": mixture.scales[used].astype(real),
            **tables,
        },
        headers=["mixture_belief.h"],
        sources=["gaussians.c"],
        vectors=partial(_gaussian_vectors, mixture),
        replay_steps=_MIXTURE_STEPS,
        code_bytes=_GAUSSIAN_CODE_BYTES + _CODE_BYTES_A_FACTOR * rank,
        ram_bytes=4 * n_components * rank * (rank + 1) + 32 * contenders + 12 * rank,
        work=f"at most {products:,} multiply-adds and {densities:,} densities a step",
        real=real,
        tolerance=MIXTURE_TOLERANCE,
        rounds_rows=True,
    )


def _component_tables(components: Components) -> tuple[dict[str, float], dict[str, Array]]:
    """Constants and tables: narrow ones if they lose nothing, as with any but an old model's."""
    constants, tables = {"IS_NARROW": False, "MEAN_STEP": 1.0}, components._asdict()
    if codes := narrowest(components):
        constants, tables = {"IS_NARROW": True, "MEAN_STEP": codes.mean_step}, codes._asdict()
        del tables["mean_step"]
    return constants, {name: np.moveaxis(table, -1, 0) for name, table in tables.items()}


def _real_for_gaussians(mixture: Gaussians) -> type:
    """Floats, if they resolve a hundredth of each variable's noise."""
    centres, scales = np.abs(mixture.centres[mixture.is_used]), mixture.scales[mixture.is_used]
    noise = scales * np.sqrt(mixture.noise.min(axis=0)[mixture.is_used])
    in_range = np.all((scales > 1e-30) & (centres + scales < 1e30))
    return np.float32 if in_range and np.all(centres * 2.0**-24 < noise / 100) else np.float64


def _means_about_rounded_centres(mixture: Gaussians, real: type) -> Array:
    centres = np.where(mixture.is_used, mixture.centres, 0)
    shifts = (centres - centres.astype(real)) / np.where(mixture.is_used, mixture.scales, 1)
    return (mixture.means + shifts).astype(np.float32)


def _gaussian_vectors(mixture: Gaussians) -> Floats:
    random = np.random.default_rng(0)
    chosen = random.integers(len(mixture.labels), size=_TESTED_ROWS)
    factors = random.normal(size=(_TESTED_ROWS, mixture.loadings.shape[1]))
    scores = mixture.means[chosen] + np.einsum("kf,kfv->kv", factors, mixture.loadings[chosen])
    return _with_gaps(mixture.centres + mixture.scales * scores)


def _histograms(mixture: Histograms) -> CBelief:
    sizes = np.diff(mixture.first_bins)
    is_kept = np.repeat(mixture.is_used, sizes)
    shares = mixture.shares[is_kept]
    (n_bins, n_components), roots = shares.shape, share_roots(shares)
    is_narrow = np.array_equal(roots.astype(np.int16) ** 2, shares)  # unless the model is old
    cuts = np.delete(mixture.tops, mixture.first_bins[1:] - 1)
    real = trees.real_type_for_cuts(cuts)
    return CBelief(
        summary=f"a mixture of {n_components:,} sets of histograms",
        constants={"N_FACTORS": 0, "WHOLE": float(WHOLE), "IS_NARROW": is_narrow},
        tables={
            "first_bins": narrow(np.append(0, sizes[mixture.is_used].cumsum())),
            "tops": mixture.tops[is_kept].astype(real),
            "shares": roots if is_narrow else shares,
        },
        headers=["mixture_belief.h"],
        sources=["histograms.c"],
        vectors=partial(_histogram_vectors, mixture),
        replay_steps=_MIXTURE_STEPS,
        code_bytes=_HISTOGRAM_CODE_BYTES,
        ram_bytes=8 * int(mixture.labels[-1] + 1),
        work=f"at most {n_bins * n_components:,} multiply-adds a step",
        real=real,
        tolerance=MIXTURE_TOLERANCE,
    )


def _histogram_vectors(mixture: Histograms) -> Floats:
    """Rows of readings at the tops of random bins."""
    starts, ends = mixture.first_bins[:-1], mixture.first_bins[1:]
    bins = np.random.default_rng(0).integers(starts, ends, (_TESTED_ROWS, len(starts)))
    return _with_gaps(mixture.tops[bins])


def _with_gaps(rows: Floats) -> Floats:
    rows[-1, ::2] = np.nan
    return rows

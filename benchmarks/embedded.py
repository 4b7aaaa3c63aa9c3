"""Exports on emulated cores, beside emlearn built with the same compiler and flags."""

import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks import _export_check
from benchmarks.harness import Bench
from faultscout.exporting.generation import trees
from faultscout.exporting.generation.kinds import footprint, program_for
from faultscout.exporting.generation.writing import Writer
from faultscout.exporting.verification.checking import check
from faultscout.robot_logs.reading import Choice, Columns, read_log, read_training_log
from faultscout_base.arrays import Array
from gcdt_core import AutoModel, DecisionTree, LayeredTree, PlantModel, cooling_water
from gcdt_core.cart.pruning import prune_to_fit
from gcdt_core.cart.tree import LEAF, Tree
from nn_lite import MLP, quantise
from ugv_sim import Detector, Rosbot, simulate_fleet

# emlearn needs a C library, which the compiler from pip does not have.
GCC_CORTEX = (
    *("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
    *("-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs"),
)
_GCC_WITHOUT_AN_FPU = {
    "Cortex-M0+": ("arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", *GCC_CORTEX[-3:]),
    "RV32IMC": (
        *("riscv64-unknown-elf-gcc", "-march=rv32imc", "-mabi=ilp32"),
        *("-ffreestanding", "-nostdlib", "-mno-relax"),
    ),
}
_COUNTED_ROWS = 20
_LOOP = """
void classify_rows(const float *rows, int n_rows, int width, int *labels)
{
    int (*volatile call)(const float *) = classify;
    for (int row = 0; row < n_rows; row++) labels[row] = call(rows + row * width);
}
"""


class Built(NamedTuple):
    flash_bytes: int
    ram_bytes: int
    instructions: float
    labels: Array


def run(bench: Bench) -> None:
    _export_check.run(bench)
    if not all(map(bench.peer, ("unicorn", "elftools", "ziglang"))):
        return
    _detectors(bench)
    for name in () if bench.quick else ("crazypad", "borealtc"):
        if folder := bench.data_set(name):
            _real_detector(bench, name, folder)
    _inspections(bench)
    if not shutil.which(GCC_CORTEX[0]):
        bench.report_missing(GCC_CORTEX[0])
        return
    with np.errstate():  # importing emlearn makes every underflow an error
        emlearn = bench.peer("emlearn")
    _tree(bench, emlearn)
    for hidden in [(16, 16)] if bench.quick else [(16, 16), (128, 128)]:
        _network(bench, emlearn, hidden)


def _detectors(bench: Bench) -> None:
    """Five classes of the simulated four-wheel robot; scored on runs of another seed."""
    train = simulate_fleet(Rosbot(), 20 if bench.quick else 400)
    test = simulate_fleet(Rosbot(), 5 if bench.quick else 100, seed=1)
    model = Detector(epochs=1 if bench.quick else None).fit(train)
    program = program_for(model, int8=True)
    rows = np.vstack(list(program.harness.read(test, print)))
    _whole(bench, "detector, float", model, False, rows[:1000])
    _whole(bench, "detector, int8", model, True, rows[:1000], (8192, 1024, 10_000))
    lost = model.evaluate(test).accuracy - model.evaluate(test, int8=True).accuracy
    bench.record("detector, int8, accuracy lost", 100 * lost, "points", at_most=0.3)
    from faultscout.exporting.emulating import on_chip

    wrong = check(program, [rows], on_chip).mismatches
    bench.record(f"detector, int8, mismatches in {len(rows):,} samples", wrong, at_most=0)
    if not bench.quick:
        paper = Detector(preset="paper", epochs=1).fit(test)
        _whole(bench, "the paper's detector, float", paper, False)
        _whole(bench, "the paper's detector, int8", paper, True)


def _real_detector(bench: Bench, name: str, folder: Path) -> None:
    columns = Columns(label="label")
    train = read_training_log([folder / "train.csv.gz"], columns, Choice()).log
    model = Detector().fit(train)
    test = read_log(model, [folder / "test.csv.gz"], columns)[0]
    program = program_for(model, int8=True)
    rows = np.vstack(list(program.harness.read(test, print)))
    _whole(bench, f"{name}, int8", model, True, rows[:500], (None, None, 40_000))
    lost = model.evaluate(test).accuracy - model.evaluate(test, int8=True).accuracy
    bench.record(f"{name}, int8, accuracy lost", 100 * lost, "points", at_most=0.3)
    wrong = check(program, [rows]).mismatches
    bench.record(f"{name}, int8, mismatches in {len(rows):,} samples on the host", wrong, at_most=0)
    if len(healthy := np.flatnonzero(np.asarray(train.labels) == "normal")):
        alone = Detector().fit(train.take(healthy))
        _whole(bench, f"{name}, healthy logs alone, int8", alone, True, rows[:200])


def _inspections(bench: Bench) -> None:
    train, test, _ = cooling_water.simulate(0, every=60 if bench.quick else 4)
    settings: dict[str, Any] = {"monitored": cooling_water.MONITORED}
    models: dict[str, PlantModel] = {"LDT": LayeredTree(**settings)}
    for family in () if bench.quick else ("gaussians", "histograms"):
        models[family] = AutoModel(families=[family], **settings)
    for name, model in models.items():
        model.fit(train.X, train.fault, train.episode)
        _whole(bench, f"inspection, {name}", model, False, test.X[:: len(test.X) // 3][:3])


def _whole(
    bench: Bench,
    name: str,
    model: Any,
    int8: bool,
    rows: Array | None = None,
    targets: tuple[int | None, ...] = (None, None, None),
) -> None:
    """A whole export, built by the compiler from pip, beside what its header states."""
    from faultscout.exporting.emulating import measure

    stated, built = footprint(model, int8), measure(model, int8, rows)
    bench.record(f"{name}, flash", built.flash_bytes, "bytes", at_most=targets[0])
    bench.record(f"{name}, flash stated", stated.flash_bytes, "bytes", at_least=built.flash_bytes)
    bench.record(f"{name}, RAM", built.ram_bytes, "bytes", at_most=targets[1])
    bench.record(f"{name}, RAM stated", stated.ram_bytes, "bytes", at_least=built.ram_bytes)
    bench.record(f"{name}, mean instructions", built.instructions)
    bench.record(f"{name}, most instructions", built.most_instructions, at_most=targets[2])


def _tree(bench: Bench, emlearn: Any) -> None:
    train, test, _ = cooling_water.simulate(0, every=20 if bench.quick else 1)
    X, y = train.X.astype(np.float32), np.unique(train.fault, return_inverse=True)[1]
    ours = prune_to_fit(
        DecisionTree(min_samples_leaf=2).fit(X, y), lambda tree: len(tree.tree_) <= 2000
    )
    bench.record("tree, nodes", len(ours.tree_))
    edges = trees.rows_at_thresholds(ours.tree_, X.shape[1], ours.tree_.splits)
    rows = np.vstack([test.X[:: len(test.X) // _COUNTED_ROWS][:_COUNTED_ROWS], edges])
    built = _record(bench, "tree", _build_ours(ours, rows))
    wrong = np.sum(built.labels != ours.predict(rows))
    bench.record(f"tree, wrong on {len(edges):,} rows at a threshold", wrong, at_most=0)
    if emlearn:
        twin = _scikit_tree(ours.tree_, X, y)
        with chdir(bench.out):  # it leaves a folder of its own behind
            converted = emlearn.convert(twin, method="inline", dtype="float")
            source = converted.save(name="peer", include_proba=False)
        theirs = _build(source, f"peer_predict(row, {X.shape[1]})", rows, f"-I{emlearn.includedir}")
        _record(bench, "tree, emlearn", theirs)
        bench.record("tree, emlearn, wrong", np.sum(theirs.labels != twin.predict(rows)))
        bench.record("tree, less flash", theirs.flash_bytes / built.flash_bytes, "x", at_least=3.5)


def _network(bench: Bench, emlearn: Any, hidden: tuple[int, ...]) -> None:
    """The vehicle paper's 140 inputs and 5 classes, on rows labelled by a random linear rule."""
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000 if bench.quick else 22_000, 140)).astype(np.float32)
    y = (X @ random.normal(size=(140, 5))).argmax(axis=1)
    cut, name = len(X) * 10 // 11, "-".join(map(str, (140, *hidden, 5)))
    model, rows = MLP(hidden=hidden, epochs=5).fit(X[:cut], y[:cut]), X[cut:]
    floats = _record(bench, f"{name}, float", _build_ours(model, rows))
    integers = _record(bench, f"{name}, int8", _build_ours(model, rows, int8=True))
    _record(
        bench, f"{name}, int8 in plain C", _build_ours(model, rows, True, "-U__ARM_FEATURE_DSP")
    )
    _without_an_fpu(bench, name, model, rows[:3])
    wrong = np.sum(integers.labels != quantise(model).predict(rows))
    bench.record(f"{name}, int8, rows that differ from Python", wrong, at_most=0)
    lost = np.mean(floats.labels == y[cut:]) - np.mean(integers.labels == y[cut:])
    bench.record(f"{name}, int8, accuracy lost", 100 * lost, "points", at_most=0.3)
    if not emlearn:
        return
    with chdir(bench.out):
        source = _emlearn_network(emlearn, model).save(name="peer")
    theirs = _build(
        source, "peer_predict(row, 140)", rows[:_COUNTED_ROWS], f"-I{emlearn.includedir}"
    )
    _record(bench, f"{name}, emlearn", theirs)
    assert np.array_equal(theirs.labels, floats.labels[:_COUNTED_ROWS])
    for ratio, value, target in [
        ("float, fewer instructions", theirs.instructions / floats.instructions, 2.2),
        ("int8, fewer instructions", theirs.instructions / integers.instructions, 3),
        ("int8, less flash", theirs.flash_bytes / integers.flash_bytes, 3.5),
    ]:
        bench.record(f"{name}, {ratio}", value, "x", at_least=target)


def _without_an_fpu(bench: Bench, name: str, model: MLP, rows: Array) -> None:
    """The int8 network in all, and its layers alone: scaling the inputs takes software floats."""
    from faultscout.exporting.emulating import link

    source = _as_one_file(model, int8=True)
    source = source.replace("static void model_layers", "MODEL_OUT_OF_LINE void model_layers")
    for core, (compiler, *flags) in _GCC_WITHOUT_AN_FPU.items():
        if not shutil.which(compiler):
            bench.report_missing(compiler)
            continue
        with TemporaryDirectory() as folder:
            wrapper = "int classify(const float *row) { return model_predict(row); }"
            Path(folder, "all.c").write_text(f"{source}\n{wrapper}\n{_LOOP}")
            chip = link(Path(folder), ["all.c", "-lgcc"], ["classify_rows"], (compiler, *flags))
        labels = np.zeros(len(rows), np.int32)
        for part, function in [("in all", "classify"), ("from integer inputs on", "model_layers")]:
            arguments = rows.copy(), len(rows), rows.shape[1], labels
            costs = chip.call("classify_rows", *arguments, watch=function)
            counts = [cost.instructions for cost in costs]
            bench.record(f"{name}, int8 on {core}, instructions {part}", float(np.mean(counts)))
        assert np.array_equal(labels, quantise(model).predict(rows))


def _emlearn_network(emlearn: Any, model: MLP) -> Any:
    """The same network. Its scaling is folded into the first layer, so costs emlearn nothing."""
    (centre, gain), ((first, first_biases), *others) = model.network_.scaling, model.layers
    first = first * gain[:, None]
    weights, biases = zip((first, first_biases - centre @ first), *others, strict=True)
    return emlearn.net.Wrapper(["relu"] * len(others) + ["softmax"], weights, biases, "loadable")


def _scikit_tree(tree: Tree, X: Array, y: Array) -> Any:
    """The very same tree as a scikit-learn estimator, which is what emlearn converts."""
    from sklearn.tree import DecisionTreeClassifier

    twin = DecisionTreeClassifier(max_depth=1).fit(X, y)
    state, is_leaf = twin.tree_.__getstate__(), tree.variable == LEAF
    nodes = np.zeros(len(tree), state["nodes"].dtype)
    nodes["left_child"] = np.where(is_leaf, -1, np.arange(len(tree)) + 1)
    nodes["right_child"] = np.where(is_leaf, -1, tree.right)
    nodes["feature"], nodes["threshold"] = tree.variable, tree.threshold
    state |= {"nodes": nodes, "node_count": len(tree), "max_depth": int(tree.depths.max())}
    kind, arguments, _ = twin.tree_.__reduce__()
    twin.tree_ = kind(*arguments)
    twin.tree_.__setstate__(state | {"values": tree.probabilities[:, None].copy()})
    return twin


def _build_ours(model: Any, rows: Array, int8: bool = False, flag: str = "-I.") -> Built:
    return _build(_as_one_file(model, int8), "model_predict(row)", rows, flag)


def _as_one_file(model: Any, int8: bool) -> str:
    """The exported C, with its header in place of the #include."""
    header, source = Writer(program_for(model, int8)).library().values()
    return source.replace('#include "model.h"', header)


def _build(source: str, call: str, rows: Array, flag: str) -> Built:
    """Link only what `call` needs, run it on every row, and count on the first few."""
    from faultscout.exporting.emulating import link

    wrapper = f"int classify(const float *row) {{ return {call}; }}"
    with TemporaryDirectory() as name:
        Path(name, "all.c").write_text(f"{source}\n{wrapper}\n{_LOOP}")
        sources = [flag, "all.c", "-lm"]
        alone = link(Path(name), sources, ["classify"], GCC_CORTEX)
        chip = link(Path(name), sources, ["classify_rows"], GCC_CORTEX)
    cells, labels = np.ascontiguousarray(rows, np.float32), np.zeros(len(rows), np.int32)
    counted = min(_COUNTED_ROWS, len(rows))
    costs = chip.call("classify_rows", cells, counted, rows.shape[1], labels, watch="classify")
    chip.call("classify_rows", cells, len(rows), rows.shape[1], labels)
    instructions, stack_bytes = zip(*costs, strict=True)
    ram_bytes = alone.static_ram_bytes + max(stack_bytes)
    return Built(alone.flash_bytes, ram_bytes, float(np.mean(instructions)), labels)


def _record(bench: Bench, name: str, built: Built) -> Built:
    bench.record(f"{name}, flash", built.flash_bytes, "bytes")
    bench.record(f"{name}, RAM", built.ram_bytes, "bytes")
    bench.record(f"{name}, instructions", built.instructions)
    return built

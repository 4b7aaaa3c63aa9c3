"""Model files come back as they went in, and no damage to one gets past the loader."""

import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultscout
from faultscout import InputError
from faultscout.models.model_file import MAX_HEADER_BYTES
from gcdt_core import DecisionTree, MixedTree
from tests.test_faultscout.sample_models import MAKERS, answers


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    models = {kind: make() for kind, make in MAKERS.items()}
    for kind, model in models.items():
        faultscout.save(model, folder / f"{kind}.npz")
    return folder, models


@pytest.fixture(scope="module", params=MAKERS)
def saved(files, request):
    folder, models = files
    return folder / f"{request.param}.npz", models[request.param]


def unpack(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("header").tobytes()), arrays


def pack(path, header, arrays):
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path


def test_a_reloaded_model_gives_the_same_answers(saved):
    path, model = saved
    np.testing.assert_equal(answers(faultscout.load(path)), answers(model))


def test_info_describes_every_kind(saved, run):
    path, model = saved
    facts = run("info", path, "--json").json()
    assert (facts["kind"], facts["classes"]) == (type(model).__name__, model.classes_.tolist())
    assert facts["flash_bytes"] > 0
    assert f"{path.stat().st_size:,}" in run("info", path).out


@pytest.mark.parametrize("labels", [[0, 17, 404], ["007", "Δp", 'a"b'], [False, True], [0.5, 2.0]])
def test_hard_case_labels_come_back_as_given(tmp_path, labels):
    X = [[float(index)] for index in range(len(labels))]
    faultscout.save(DecisionTree().fit(X, labels), tmp_path / "model.npz")
    predicted = faultscout.load(tmp_path / "model.npz").predict(X).tolist()
    assert repr(predicted) == repr(labels)


def test_parameters_that_fit_takes_can_be_saved(tmp_path):
    """`monitored` may be any collection, such as some of a data frame's columns."""
    X, y = [[0.0, 1.0], [0.0, 2.0]] * 20, ["normal", "leak"] * 20
    for model in DecisionTree(n_jobs=None), MixedTree(monitored={0}, n_jobs=None):
        faultscout.save(model.fit(X, y), tmp_path / "model.npz")
        assert faultscout.load(tmp_path / "model.npz").predict(X).tolist() == y


def test_hard_case_depth_saves_loads_and_explains(tmp_path, run):
    X, y = np.arange(1500.0)[:, None], np.arange(1500) % 2
    faultscout.save(MixedTree(max_depth=None, min_samples_leaf=1).fit(X, y), tmp_path / "deep.npz")
    assert faultscout.load(tmp_path / "deep.npz").score(X, y) == 1
    assert len(run("plant", "explain", tmp_path / "deep.npz").out.splitlines()) == 3000


def truncated(path, header, arrays):
    path.write_bytes(pack(path, header, arrays).read_bytes()[:-100])


def child_out_of_range(path, header, arrays):
    arrays["model.tree_.right"][0] = 10**6
    pack(path, header, arrays)


def newer_format(path, header, arrays):
    pack(path, header | {"version": header["version"] + 1}, arrays)


def not_a_model(path, header, arrays):
    path.write_text("fault,flow\nleak,1\n")


def other_arrays(path, header, arrays):
    np.savez(path, **arrays)


def pickled(path, header, arrays):
    pack(path, header, arrays | {"model.classes_": arrays["model.classes_"].astype(object)})


def vast_array(path, header, arrays):
    with zipfile.ZipFile(pack(path, header, arrays), "a") as zipped, zipped.open("a.npy", "w") as a:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (2**50,)}
        np.lib.format.write_array_header_1_0(a, claim)


def vast_list(path, header, arrays):
    header["model"]["fields"]["monitored"] = {"array": "empty"}
    pack(path, header, arrays | {"empty": np.zeros((10**6, 0))})


def vast_header(path, header, arrays):
    pack(path, header | {"padding": " " * MAX_HEADER_BYTES}, arrays)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (truncated, "is damaged"),
        (child_out_of_range, "a child index"),
        (newer_format, "Upgrade FaultScout"),
        (not_a_model, "not a FaultScout model"),
        (other_arrays, "no header"),
        (pickled, "is damaged"),
        (vast_array, "is damaged"),
        (vast_list, "too long a list"),
        (vast_header, "the limit is"),
    ],
)
def test_hard_case_damaged_model_files(files, tmp_path, run, damage, message):
    damage(tmp_path / "bad.npz", *unpack(files[0] / "LayeredTree.npz"))
    assert message in run("info", tmp_path / "bad.npz", code=1).err


def assert_refused_or_usable(path):
    """With Numba's bounds checks on, as in CI, a stray index raises an IndexError here."""
    with suppress(InputError), np.errstate(all="ignore"):
        answers(faultscout.load(path))


EXTREMES = st.sampled_from([-1, 0, 1, 2, 3, 127, -(2**31), 2**31 - 1, 1e300, np.nan, np.inf])
RESHAPES = st.sampled_from(
    [
        lambda array: array[:-1],
        lambda array: array[..., :-1],
        lambda array: array[:0],
        lambda array: array[None],
        lambda array: array.T,
        lambda array: array[::-1],
        lambda array: np.concatenate([array, array]),
        lambda array: np.zeros(array.shape, np.int16),
    ]
)


@given(st.data())
def test_no_damaged_array_gets_past_the_loader(saved, data):
    header, arrays = unpack(saved[0])
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = np.atleast_1d(arrays[name])
    if array.size and data.draw(st.booleans()):
        with np.errstate(all="ignore"):
            value = np.array(data.draw(EXTREMES)).astype(array.dtype)
        array.flat[data.draw(st.integers(0, array.size - 1))] = value
    else:
        arrays[name] = data.draw(RESHAPES)(array)
    assert_refused_or_usable(pack(saved[0].with_name("damaged.npz"), header, arrays))


def slots(data):
    """Every place in nested JSON, as (container, key)."""
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key
        yield from slots(data[key])


@given(st.data())
def test_no_damaged_header_gets_past_the_loader(saved, data):
    header, arrays = unpack(saved[0])
    places = list(slots(header))
    (container, key), (donor, its_key) = (
        places[data.draw(st.integers(0, len(places) - 1))] for _ in range(2)
    )
    others = st.sampled_from([None, True, "", [], {}, 10**30, donor[its_key]])
    container[key] = json.loads(json.dumps(data.draw(EXTREMES | others)))
    assert_refused_or_usable(pack(saved[0].with_name("damaged.npz"), header, arrays))


@given(st.data())
def test_a_changed_byte_is_refused_or_changes_nothing(files, data):
    folder, models = files
    content = bytearray((folder / "MixedTree.npz").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    (folder / "changed.npz").write_bytes(content)
    try:
        reloaded = faultscout.load(folder / "changed.npz")
    except InputError:
        return
    np.testing.assert_equal(answers(reloaded), answers(models["MixedTree"]))

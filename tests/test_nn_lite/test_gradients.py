import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.jit.kernels import COMPILED
from faultscout_base.jit.products import NO_FLOOR, multiply
from nn_lite import count_parameters
from nn_lite.gradients import TrainingSet, batch_gradient, draw_dropout, drop, empty_buffers
from nn_lite.optimisers import Optimiser, rate_factors, train_epoch
from tests.test_nn_lite import naive

seeds = st.integers(0, 2**32 - 1)
all_widths = st.lists(st.sampled_from([1, 2, 5, 16, 17, 70]), min_size=2, max_size=4).map(np.array)


def problem(widths, n_rows, seed):
    rng = np.random.default_rng(seed)
    parameters = rng.normal(0, 0.2, count_parameters(widths.tolist())).astype(np.float32)
    inputs = rng.normal(size=(n_rows, widths[0])).astype(np.float32)
    weights = rng.uniform(0.5, 2, n_rows).astype(np.float32)
    return rng, parameters, TrainingSet(inputs, rng.integers(widths[-1], size=n_rows), weights)


@given(st.integers(1, 20), st.integers(1, 40), st.integers(1, 150), st.booleans(), seeds)
def test_products_match_numpy_and_stay_inside_their_output(rows, inner, columns, relu, seed):
    rng = np.random.default_rng(seed)
    left, right = (rng.normal(size=s).astype(np.float32) for s in [(rows, inner), (inner, columns)])
    start = rng.normal(size=columns).astype(np.float32)
    fenced = np.full((rows + 2, columns), 7, np.float32)
    multiply(left, right, start, fenced[1:-1], np.float32(0) if relu else NO_FLOOR)
    expected = start + left.astype(float) @ right
    assert fenced[1:-1] == pytest.approx(expected.clip(min=0) if relu else expected, abs=1e-4)
    assert (fenced[[0, -1]] == 7).all()


@given(st.integers(1, 40), st.integers(1, 300), seeds)
def test_a_row_alone_gives_the_bits_that_it_gives_in_a_batch(inner, columns, seed):
    rng = np.random.default_rng(seed)
    left, right = (rng.normal(size=s).astype(np.float32) for s in [(9, inner), (inner, columns)])
    left, start = left.clip(min=0), rng.normal(size=columns).astype(np.float32)
    batch, alone = (np.empty((rows, columns), np.float32) for rows in (9, 1))
    multiply(left, right, start, batch, np.float32(0))
    multiply(left[:1], right, start, alone, np.float32(0))
    assert alone[0] == pytest.approx(batch[0], rel=0, abs=0 if COMPILED else 1e-4)


@given(all_widths, st.integers(1, 20), st.sampled_from([0, 0.3]), seeds)
def test_gradients_match_finite_differences(widths, n_rows, rate, seed):
    rng, parameters, examples = problem(widths, n_rows, seed)
    dropout, work = draw_dropout(rate, widths, rng), empty_buffers(widths, n_rows)
    twin = dropout._replace(state=dropout.state.copy())
    masks = [np.ones((n_rows, width), np.float32) for width in widths[1:-1]]
    for mask in masks if rate else ():
        drop(mask, twin)

    loss = batch_gradient(parameters, widths, examples, np.arange(n_rows), dropout, work)

    def naive_loss(point):
        return naive.loss(point, widths, *examples, masks)

    assert loss == pytest.approx(naive_loss(parameters), rel=1e-4, abs=1e-5)
    for direction in rng.normal(size=(5, len(parameters))):
        expected = naive.slope(naive_loss, parameters.astype(float), direction, step=1e-8)
        assert work.gradient @ direction == pytest.approx(expected, rel=1e-3, abs=1e-4)


@given(st.floats(0.05, 0.9), seeds)
def test_dropout_keeps_each_units_expectation(rate, seed):
    outputs = np.ones((8_000, 20), np.float32)
    drop(outputs, draw_dropout(rate, np.array([20]), np.random.default_rng(seed)))
    error = np.sqrt(rate / (1 - rate) / len(outputs))
    assert outputs.mean(axis=0) == pytest.approx(1, abs=5 * error)
    assert (outputs == 0).mean() == pytest.approx(rate, abs=0.03)
    assert np.abs(np.corrcoef(outputs.T) - np.eye(20)).max() < 0.1


@given(st.booleans(), st.floats(0, 0.95), st.floats(0, 1), seeds)
def test_optimisers_follow_their_textbook_rules(is_adam, momentum, decay, seed):
    widths, rate, n_steps, batch = np.array([3, 5, 2]), 0.01, 4, 6
    rng, parameters, examples = problem(widths, n_steps * batch, seed)
    dropout, work = draw_dropout(0, widths, rng), empty_buffers(widths, batch)
    order = rng.permutation(n_steps * batch)

    expected, velocity, squares = parameters.copy(), 0, 0
    for step, rows in enumerate(order.reshape(n_steps, batch), 1):
        batch_gradient(expected, widths, examples, rows, dropout, work)
        if is_adam:
            velocity = momentum * velocity + (1 - momentum) * work.gradient
            squares = 0.999 * squares + 0.001 * work.gradient**2
            mean, square = velocity / (1 - momentum**step), squares / (1 - 0.999**step)
            expected -= rate * mean / (square**0.5 + 1e-8) + rate * decay * expected
        else:
            velocity = momentum * velocity + work.gradient + decay * expected
            expected -= rate * velocity

    zeros = np.zeros((2, len(parameters)), np.float32)
    optimiser = Optimiser(
        is_adam, np.float32(momentum), np.float32(decay), *zeros, np.zeros(1, np.int64)
    )
    rates = np.full(n_steps, rate, np.float32)
    train_epoch(parameters, widths, examples, order, rates, dropout, optimiser, work)
    assert parameters == pytest.approx(expected, abs=1e-4)


def test_the_papers_schedule_drops_by_a_tenth_every_third_epoch():
    by_epoch = rate_factors("step", 10 * np.arange(7) + 9, steps_an_epoch=10, epochs=7)
    assert by_epoch == pytest.approx([1, 1, 1, 0.9, 0.9, 0.9, 0.81])

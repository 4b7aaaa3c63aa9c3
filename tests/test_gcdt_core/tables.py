"""Random training tables: continuous or tied, with or without gaps."""

import numpy as np
from hypothesis import strategies as st


@st.composite
def tables(draw, max_rows=60, max_columns=5, missing=False, min_rows=1, min_columns=1):
    rows, columns = (
        draw(st.integers(min_rows, max_rows)),
        draw(st.integers(min_columns, max_columns)),
    )
    classes = draw(st.sampled_from([2, 3, 4, 8, 11, 1]))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = random.normal(size=(rows, columns))
    score = X @ random.normal(size=columns) + draw(st.sampled_from([0, 1, 9])) * random.normal(
        size=rows
    )
    skew = draw(st.sampled_from([1, 6]))
    y = ((score.argsort().argsort() / rows) ** skew * classes).astype(int)
    X = X.round(draw(st.sampled_from([12, 1, 0]))) + draw(st.sampled_from([0, 1.7e9]))
    if missing:
        X[random.random(X.shape) < draw(st.sampled_from([0, 0.1, 0.5]))] = np.nan
    return X, np.unique(y, return_inverse=True)[1]


def assert_same_tree(one, other):
    for name in ("variable", "threshold", "right", "counts"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))

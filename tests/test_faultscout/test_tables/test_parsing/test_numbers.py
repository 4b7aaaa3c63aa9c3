from copy import copy

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from faultscout.tables.parsing.numbers import Notation

CELLS = [None, "7", "-50.123", "50,123", "0.5", "2,5", "1e3", "1.234,5", "3 V", "1.5 V", "On"]
CELLS += ["Bad", "[-11059] No Good Data", "<3", " 12 ", "1,234.5"]


def read(notation, cell):
    return notation.read(pl.Series([cell], dtype=pl.String))


@settings(max_examples=150)
@given(st.sampled_from([None, ".", ","]), st.lists(st.sampled_from(CELLS), min_size=2, max_size=5))
def test_a_familiar_cell_reads_as_in_a_batch_and_has_nothing_to_teach(mark, cells):
    notation = Notation(mark, hand_typed=False)
    for cell in cells:
        before, familiar = copy(notation), notation.read_familiar([cell])
        try:
            values, _, problems = read(notation, cell)
        except ValueError:
            assert familiar is None
            return
        if familiar is not None:
            assert_array_equal(familiar, values)
            assert (notation, problems) == (before, {})


@pytest.mark.parametrize("cell", [None, "7", "50.123", "50,123 V", "2,5", "1.5 V", "On", "Bad"])
def test_a_live_column_needs_polars_only_for_its_first_cell(cell):
    notation = Notation("," if "," in str(cell) else None, hand_typed=False)
    read(notation, cell)
    assert notation.read_familiar([cell]) is not None

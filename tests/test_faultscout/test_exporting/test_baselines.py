import numpy as np
import pytest

from faultscout.exporting.generation.baselines import c_baseline
from faultscout.exporting.generation.program import Program
from faultscout.exporting.generation.writing import Writer, write_files
from faultscout_base.monitoring.baseline import fit_baseline, replay
from tests.test_faultscout_base.test_monitoring.test_baseline.plants import switching

from .building import run_main, with_gaps

MAIN = """
#include <stdio.h>
#include "model.c"

int main(void)
{
    FILE *rows = fopen("rows", "rb");
    model_real row[MODEL_BASELINE_SIZE];
    model_baseline baseline;
    model_baseline_findings found;

    printf("%d\\n", (int)sizeof baseline);
    for (int index = 0; fread(row, sizeof row, 1, rows) == 1; index++) {
        if (index % 400 == 0) {
            model_baseline_start(&baseline);
        }
        printf("%.9g", (double)model_baseline_step(&baseline, row, &found));
        for (int j = 0; j < MODEL_BASELINE_SIZE; j++) {
            printf(" %.9g %.9g", (double)found.strengths[j], (double)found.residuals[j]);
        }
        printf("\\n");
    }
    return 0;
}
"""


def write_alone(part, folder):
    constants = {"NEEDS_DOUBLES": part.needs_doubles, **part.constants}
    parts = constants, part.tables, part.headers, part.sources
    program = Program("a baseline", {}, *parts, [], None, 0, 0, "")
    write_files(folder, Writer(program).library())


@pytest.mark.parametrize(
    ("gaps", "columns", "offset"),
    [(True, slice(None), 0), (False, slice(None), 0), (False, slice(1, 4), 0), (True, [1, 2], 1e9)],
)
def test_c_repeats_python_bit_for_bit(tmp_path, gaps, columns, offset):
    healthy, rows = switching(600, 0), switching(800, 1)
    healthy[np.arange(600) % 20 > 0, 3] += np.nan if gaps else 0
    rows[100:200, 1] += 4
    rows[300:380, 4] += 3
    rows[500:600, 2] += np.random.default_rng(0).normal(0, 3, 100)
    rows[700, 1] = 1e30
    baseline = fit_baseline(healthy[:, columns] + offset)
    part = c_baseline(baseline, gaps)
    assert part.needs_doubles == bool(offset)
    rows = with_gaps(rows[:, columns] + offset, 0.2 * gaps).astype("f8" if offset else "f4")
    rows.tofile(tmp_path / "rows")
    write_alone(part, tmp_path)

    size, *lines = run_main(tmp_path, MAIN, flags=("-O2", "-Wno-unused-function"))
    printed = np.array([line.split() for line in lines], np.float32)
    python, is_read = replay(baseline, rows, np.arange(800) // 400), ~np.isnan(rows)
    assert 0.05 < np.mean(python.scores > 1) < 0.6
    np.testing.assert_array_equal(printed[:, 0], np.nan_to_num(python.scores, nan=-1))
    np.testing.assert_array_equal(printed[:, 1::2], np.nan_to_num(python.strengths, nan=-1))
    np.testing.assert_array_equal(printed[:, 2::2][is_read], python.residuals[is_read])
    assert 0 <= part.state_bytes - int(size) <= 4

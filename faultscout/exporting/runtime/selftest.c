$banner Run it once on the target, with the firmware's compiler and flags. */
#include "model.h"

$portability
$replay
$constants

/* Rows, and Python's answers to some of them. Floats stand as their bits, as C has no NaN literal.
 *   test_values, test_firsts      each column's distinct values, and where they begin
 *   test_rows                     for each cell, which of its column's values it holds
 *   test_compared                 the rows whose answers are compared; the last row is one
 *   test_exact, test_approximate  those answers, with INT32_MIN and NaN for "any"
 */
$tables

static void model_test_row(uint32_t number, model_cell *row)
{
    uint32_t first_cell = number * MODEL_N_CELLS;
    MODEL_ROLLED for (uint32_t column = 0; column < MODEL_N_CELLS; column++) {
        union {
            model_cell value;
            model_cell_bits bits;
        } both;
        uint32_t code = model_test_rows[first_cell + column];
        both.bits = model_test_values[model_test_firsts[column] + code];
        row[column] = both.value;
    }
}

static int model_test_is_close(float found, float expected)
{
    float size = MODEL_ABSOLUTE(expected), margin = MODEL_TOLERANCE * (size > 1.0f ? size : 1.0f);
    return model_is_nan(expected) ||
           (!model_is_nan(found) && MODEL_ABSOLUTE(found - expected) <= margin);
}

static int model_test_passes(uint32_t test, const int32_t *exact, const float *approximate)
{
    int passes = 1;
    MODEL_ROLLED for (uint32_t i = 0; i < MODEL_N_EXACT; i++) {
        int32_t expected = model_test_exact[test * MODEL_N_EXACT + i];
        passes &= expected == INT32_MIN || expected == exact[i];
    }
    MODEL_ROLLED for (uint32_t i = 0; i < MODEL_N_APPROXIMATE; i++) {
        float expected = model_float_of(model_test_approximate[test * MODEL_N_APPROXIMATE + i]);
        passes &= model_test_is_close(approximate[i], expected);
    }
    return passes;
}

int model_selftest(void)
{
    model_replay_state state;
    model_cell row[MODEL_N_CELLS];
    int32_t exact[MODEL_N_EXACT];
    float approximate[MODEL_N_APPROXIMATE];
    int failures = 0;

    MODEL_ROLLED for (uint32_t number = 0, test = 0; test < MODEL_N_TESTS; number++) {
        model_test_row(number, row);
        model_replay(&state, number == 0, row, exact, approximate);
        if (number == model_test_compared[test]) {
            failures += !model_test_passes(test++, exact, approximate);
        }
    }
    return failures;
}

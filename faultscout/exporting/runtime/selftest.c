$banner Run it once on the target, with the firmware's compiler and flags. */
#include "model.h"

$replay
$constants

/* Rows and Python's answers to them. Floats stand as their bits, since C has no literal for NaN. */
$tables

/* `bits` as a float of `size` bytes. Only bytes may stand for another type in both C and C++. */
static void model_from_bits(void *value, const void *bits, uint32_t size)
{
    for (uint32_t byte = 0; byte < size; byte++) {
        ((unsigned char *)value)[byte] = ((const unsigned char *)bits)[byte];
    }
}

/* An expected NaN stands for any value. */
static int model_is_close(float found, float expected)
{
    float size = expected < 0.0f ? -expected : expected;
    float margin = MODEL_TOLERANCE * (size > 1.0f ? size : 1.0f);
    return !(size >= 0.0f) || (found >= expected - margin && found <= expected + margin);
}

/* An expected INT32_MIN stands for any value. */
static int model_passes(model_replay_state *state, uint32_t test)
{
    model_cell row[MODEL_N_CELLS];
    int32_t exact[MODEL_N_EXACT];
    float approximate[MODEL_N_APPROXIMATE];
    int passes = 1;

    model_from_bits(row, &model_test_rows[test * MODEL_N_CELLS], sizeof row);
    model_replay(state, test == 0, row, exact, approximate);
    for (uint32_t i = 0; i < MODEL_N_EXACT; i++) {
        int32_t expected = model_test_exact[test * MODEL_N_EXACT + i];
        passes &= expected == INT32_MIN || expected == exact[i];
    }
    for (uint32_t i = 0; i < MODEL_N_APPROXIMATE; i++) {
        float expected;
        model_from_bits(&expected, &model_test_approximate[test * MODEL_N_APPROXIMATE + i], 4);
        passes &= model_is_close(approximate[i], expected);
    }
    return passes;
}

int model_selftest(void)
{
    model_replay_state state;
    int failures = 0;
    for (uint32_t test = 0; test < MODEL_N_TESTS; test++) {
        failures += !model_passes(&state, test);
    }
    return failures;
}

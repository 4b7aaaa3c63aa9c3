/* Angles in turns, step for step as in ugv_sim.detection.runtime.arithmetic. */

static float model_nearest_whole(float value)
{
    return (float)(int32_t)(value >= 0.0f ? value + 0.5f : value - 0.5f);
}

/* The same angle, within half a turn of zero. */
static float model_wrap(float turns)
{
    return turns - model_nearest_whole(turns);
}

MODEL_SMALL MODEL_OUT_OF_LINE static float model_sine(float turns)
{
    float angle = model_wrap(turns), square, series;

    if (MODEL_ABSOLUTE(angle) > 0.25f) {
        angle = (angle > 0.0f ? 0.5f : -0.5f) - angle;
    }
    square = angle * angle;
    series = 81.605249f + square * (-76.705860f + square * 42.058694f);
    return angle * (6.2831853f + square * (-41.341702f + square * series));
}

/* Whole turns come off in two steps, so that none of the heading's precision is lost. */
static float model_in_turns(model_real heading)
{
    const model_real largest = (model_real)1e9f;
    float rounded, whole, rest;

    heading = heading > largest ? largest : heading < -largest ? -largest : heading;
    rounded = (float)heading;
    whole = model_nearest_whole(rounded * model_turn[2]);
    rest = (rounded - whole * model_turn[0]) - whole * model_turn[1];
    return model_wrap((rest + (float)(heading - (model_real)rounded)) * model_turn[2]);
}

/* The natural logarithm of a finite x above 0, within a few units of the last place. */
MODEL_OUT_OF_LINE static float model_log(float x)
{
    float doublings = 0.0f, ratio, square, series;

    MODEL_ROLLED for (; x > 256.0f && doublings < 128.0f; x *= 1.0f / 256.0f) {
        doublings += 8.0f;
    }
    MODEL_ROLLED for (; x < 0.70710678f && doublings > -160.0f; x *= 256.0f) {
        doublings -= 8.0f;
    }
    MODEL_ROLLED for (; x > 1.41421356f && doublings < 136.0f; x *= 0.5f) {
        doublings += 1.0f;
    }
    /* ln x = 2 artanh((x - 1) / (x + 1)) */
    ratio = (x - 1.0f) / (x + 1.0f);
    square = ratio * ratio;
    series = 1.0f + square * (1.0f / 3.0f + square * (0.2f + square * (1.0f / 7.0f)));
    return 2.0f * ratio * series + doublings * 0.693147181f;
}

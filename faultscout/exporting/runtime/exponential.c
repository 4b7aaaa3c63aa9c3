/* e^x for x up to 0, within a few units of the last place. Below e^-80, and for NaN, it is 0. */
static float model_exp(float x)
{
    float rest, result = 1.0f;
    uint32_t halvings;

    if (MODEL_MAGNITUDE(x) >= MODEL_MAGNITUDE(80.0f)) {
        return 0.0f;
    }
    halvings = (uint32_t)(0.5f - x * 1.44269504f);
    /* ln 2 comes in two parts, the first short enough for its product to be exact. */
    rest = (x + (float)halvings * 0.693359375f) - (float)halvings * 2.12194440e-4f;
    MODEL_ROLLED for (int term = 7; term > 0; term--) {
        result = 1.0f + result * rest / (float)term;
    }
    return result * model_float_of((127u - halvings) << 23); /* the bits of 2^-halvings */
}

/* Turns scores into probabilities, in place. */
MODEL_SMALL static void model_softmax(float *scores, int count)
{
    float largest = scores[0], total = 0.0f;
    MODEL_ROLLED for (int i = 1; i < count; i++) {
        largest = scores[i] > largest ? scores[i] : largest;
    }
    MODEL_ROLLED for (int i = 0; i < count; i++) {
        scores[i] = model_exp(scores[i] - largest);
        total += scores[i];
    }
    MODEL_ROLLED for (int i = 0; i < count; i++) {
        scores[i] /= total;
    }
}

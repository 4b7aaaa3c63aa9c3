/* Small functions that several parts of a model use. */

/* An entry of a table that holds only one if all are alike. */
#define MODEL_ENTRY(table, index) (table)[sizeof(table) > sizeof *(table) ? (index) : 0]

/* Through a volatile pointer, lest the compiler call memset, which a board may lack. */
MODEL_MAYBE_UNUSED MODEL_IN_LINE
static inline void model_clear(volatile void *memory, uint32_t size)
{
    MODEL_ROLLED for (uint32_t byte = 0; byte < size; byte++) {
        ((volatile uint8_t *)memory)[byte] = 0;
    }
}

MODEL_MAYBE_UNUSED MODEL_OUT_OF_LINE static float model_bounded(float value, float bound)
{
    return value > bound ? bound : value < -bound ? -bound : value;
}

/* Values within this factor of the best are tied with it, so that rounding decides nothing. */
#define MODEL_TIED (1.0f - 1.0f / 65536.0f)

/* The first of the values that are tied for the largest. */
MODEL_MAYBE_UNUSED static int model_first_best(const float *values, int count)
{
    float best = 0.0f;
    int first = 0;
    MODEL_ROLLED for (int i = 0; i < count; i++) {
        best = values[i] > best ? values[i] : best;
    }
    MODEL_ROLLED while (first < count - 1 && values[first] < best * MODEL_TIED) {
        first++;
    }
    return first;
}

/* Int8 weights, int16 signals and int32 sums, bit for bit as in nn_lite.int8. More tables:
 *   multipliers  a unit's signal is its sum * multiplier / 2^32
 *   ceilings     where a hidden layer's signals saturate, so that no sum can overflow
 * A word of weights holds those of one unit for four inputs, from its lowest byte: 0, 2, 1, 3.
 */

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP) && defined(__ARMEL__)

/* SXTB16 widens two weights at once, and SMLAD adds two products. */
#define MODEL_ADD_PRODUCTS(sum, word)             \
    "sxtb16 %[pair], " word "\n\t"                \
    "sxtb16 " word ", " word ", ror #8\n\t"       \
    "smlad " sum ", %[pair], %[low], " sum "\n\t" \
    "smlad " sum ", " word ", %[high], " sum "\n\t"

static void model_four_units(
    const int16_t *signal, const int16_t *end, const uint32_t *words, int32_t *sums)
{
    int32_t first = sums[0], second = sums[1], third = sums[2], fourth = sums[3];
    uint32_t low, high, even, odd, pair;
    __asm__("1: ldrd %[low], %[high], [%[signal]], #8\n\t"
            "ldrd %[even], %[odd], [%[words]], #8\n\t"
            MODEL_ADD_PRODUCTS("%0", "%[even]")
            MODEL_ADD_PRODUCTS("%1", "%[odd]")
            "ldrd %[even], %[odd], [%[words]], #8\n\t"
            MODEL_ADD_PRODUCTS("%2", "%[even]")
            MODEL_ADD_PRODUCTS("%3", "%[odd]")
            "cmp %[signal], %[end]\n\t"
            "bne 1b"
            : "+&r"(first), "+&r"(second), "+&r"(third), "+&r"(fourth),
              [signal] "+&r"(signal), [words] "+&r"(words), [low] "=&r"(low), [high] "=&r"(high),
              [even] "=&r"(even), [odd] "=&r"(odd), [pair] "=&r"(pair)
            : [end] "r"(end)
            : "cc", "memory");
    sums[0] = first;
    sums[1] = second;
    sums[2] = third;
    sums[3] = fourth;
}

#else

static inline int32_t model_products(uint32_t word, const int16_t *signals)
{
    return (int32_t)(int8_t)word * signals[0] + (int32_t)(int8_t)(word >> 16) * signals[1] +
           (int32_t)(int8_t)(word >> 8) * signals[2] + (int32_t)(int8_t)(word >> 24) * signals[3];
}

static void model_four_units(
    const int16_t *signal, const int16_t *end, const uint32_t *words, int32_t *sums)
{
    for (; signal != end; signal += 4, words += 4) {
        sums[0] += model_products(words[0], signal);
        sums[1] += model_products(words[1], signal);
        sums[2] += model_products(words[2], signal);
        sums[3] += model_products(words[3], signal);
    }
}

#endif

/* Halves round up. */
static inline int32_t model_rescale(int32_t sum, int32_t multiplier)
{
    return (int32_t)(((int64_t)sum * multiplier + INT64_C(0x80000000)) >> 32);
}

static inline int16_t model_hidden_signal(int32_t sum, int32_t multiplier, int32_t ceiling)
{
    int32_t value = sum > 0 ? model_rescale(sum, multiplier) : 0;
    return (int16_t)(value < ceiling ? value : ceiling);
}

/* Layers write to either end of `signals` in turn. */
static void model_forward(const model_feature *row, model_logit *logits)
{
    union {
        int16_t signals[MODEL_N_SIGNALS];
        uint32_t alignment;
    } room;
    int16_t *signals = room.signals, *inputs = signals;
    const uint32_t *words = model_weights;
    const int32_t *biases = model_biases, *multipliers = model_multipliers;

    MODEL_ROLLED for (int column = 0; column < MODEL_N_FEATURES; column++) {
        signals[column] = (int16_t)model_input_signal(row, column);
    }
    MODEL_ROLLED for (int column = MODEL_N_FEATURES; column % 4 != 0; column++) {
        signals[column] = 0;
    }
    MODEL_ROLLED for (int layer = 0; layer < MODEL_N_LAYERS; layer++) {
        int n_inputs = model_widths[layer], n_units = model_widths[layer + 1];
        int16_t *outputs = layer % 2 ? signals : signals + MODEL_N_SIGNALS - n_units;
        MODEL_ROLLED for (int unit = 0; unit < n_units; unit += 4) {
            int32_t sums[4] = {biases[0], biases[1], biases[2], biases[3]};
            model_four_units(inputs, inputs + n_inputs, words, sums);
            if (layer < MODEL_N_LAYERS - 1) {
                int32_t ceiling = model_ceilings[layer];
                MODEL_ROLLED for (int i = 0; i < 4; i++) {
                    outputs[unit + i] = model_hidden_signal(sums[i], multipliers[i], ceiling);
                }
            } else {
                MODEL_ROLLED for (int i = 0; i < 4 && unit + i < MODEL_N_CLASSES; i++) {
                    logits[unit + i] = model_rescale(sums[i], multipliers[i]);
                }
            }
            words += n_inputs;
            biases += 4;
            multipliers += 4;
        }
        inputs = outputs;
    }
}

/* Int8 weights, int16 signals and int32 sums, bit for bit as in nn_lite.int8. More tables:
 *   multipliers  a unit's signal is its sum * multiplier / 2^32
 *   ceilings     where a hidden layer's signals saturate, so that no sum can overflow
 * Weights come in fours, each those of one unit for four inputs in the order 0, 2, 1, 3.
 */

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP) && defined(__ARMEL__)

/* SXTB16 widens two weights at once, and SMLAD adds two products. */
#define MODEL_ADD_PRODUCTS(sum, word)             \
    "sxtb16 %[pair], " word "\n\t"                \
    "sxtb16 " word ", " word ", ror #8\n\t"       \
    "smlad " sum ", %[pair], %[low], " sum "\n\t" \
    "smlad " sum ", " word ", %[high], " sum "\n\t"

static void model_four_units(
    const int16_t *signal, const int16_t *end, const int8_t *words, int32_t *sums)
{
    int32_t first = sums[0], second = sums[1], third = sums[2], fourth = sums[3];
    uint32_t low, high, even, odd, pair;
    __asm__("1: .rept %c[unrolling]\n\t"
            "ldrd %[low], %[high], [%[signal]], #8\n\t"
            "ldrd %[even], %[odd], [%[words]], #8\n\t"
            MODEL_ADD_PRODUCTS("%0", "%[even]")
            MODEL_ADD_PRODUCTS("%1", "%[odd]")
            "ldrd %[even], %[odd], [%[words]], #8\n\t"
            MODEL_ADD_PRODUCTS("%2", "%[even]")
            MODEL_ADD_PRODUCTS("%3", "%[odd]")
            ".endr\n\t"
            "cmp %[signal], %[end]\n\t"
            "bne 1b"
            : "+&r"(first), "+&r"(second), "+&r"(third), "+&r"(fourth),
              [signal] "+&r"(signal), [words] "+&r"(words), [low] "=&r"(low), [high] "=&r"(high),
              [even] "=&r"(even), [odd] "=&r"(odd), [pair] "=&r"(pair)
            : [end] "r"(end), [unrolling] "i"(MODEL_UNROLLING)
            : "cc", "memory");
    sums[0] = first;
    sums[1] = second;
    sums[2] = third;
    sums[3] = fourth;
}

#elif defined(__ARM_ARCH_6M__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)

/* A Cortex-M0 multiplies in only 8 registers, and compilers waste moves on sharing them out. The
 * sums stay in the others, which GCC will not hand out at -O0 or -Os. */
#define MODEL_ADD_PRODUCT(sum, offset)               \
    "movs %[product], #" offset "\n\t"               \
    "ldrsb %[product], [%[weights], %[product]]\n\t" \
    "muls %[product], %[value], %[product]\n\t"      \
    "add " sum ", %[product]\n\t"
#define MODEL_ADD_PRODUCTS(signal_offset, offset)                        \
    "movs %[value], #" signal_offset "\n\t"                              \
    "ldrsh %[value], [%[signal], %[value]]\n\t"                          \
    MODEL_ADD_PRODUCT("%0", offset) MODEL_ADD_PRODUCT("%1", offset "+4") \
    MODEL_ADD_PRODUCT("%2", offset "+8") MODEL_ADD_PRODUCT("%3", offset "+12")

MODEL_OUT_OF_LINE static void model_four_units(
    const int16_t *signal, const int16_t *end, const int8_t *weights, int32_t *sums)
{
    int32_t first = sums[0], second = sums[1], third = sums[2], fourth = sums[3], value, product;
    __asm__(".syntax unified\n"
            "1: " MODEL_ADD_PRODUCTS("0", "0") MODEL_ADD_PRODUCTS("2", "2")
            MODEL_ADD_PRODUCTS("4", "1") MODEL_ADD_PRODUCTS("6", "3")
            "adds %[signal], #8\n\t"
            "adds %[weights], #16\n\t"
            "cmp %[signal], %[end]\n\t"
            "bne 1b"
            : "+&h"(first), "+&h"(second), "+&h"(third), "+&h"(fourth), [signal] "+&l"(signal),
              [weights] "+&l"(weights), [value] "=&l"(value), [product] "=&l"(product)
            : [end] "l"(end)
            : "cc", "memory");
    sums[0] = first;
    sums[1] = second;
    sums[2] = third;
    sums[3] = fourth;
}

#else

MODEL_OUT_OF_LINE static void model_four_units(
    const int16_t *signal, const int16_t *end, const MODEL_FLASH int8_t *weights, int32_t *sums)
{
    int32_t first = sums[0], second = sums[1], third = sums[2], fourth = sums[3];
    MODEL_ROLLED do {
        const int32_t a = signal[0], b = signal[2], c = signal[1], d = signal[3];
        first += a * weights[0] + b * weights[1] + c * weights[2] + d * weights[3];
        second += a * weights[4] + b * weights[5] + c * weights[6] + d * weights[7];
        third += a * weights[8] + b * weights[9] + c * weights[10] + d * weights[11];
        fourth += a * weights[12] + b * weights[13] + c * weights[14] + d * weights[15];
        signal += 4;
        weights += 16;
    } while (signal != end);
    sums[0] = first;
    sums[1] = second;
    sums[2] = third;
    sums[3] = fourth;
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

/* From the inputs' signals, at the start of `signals`, on. Layers write to either end in turn. */
static void model_layers(int16_t *signals, model_logit *logits)
{
    int16_t *inputs = signals;
    const MODEL_FLASH int8_t *weights = model_weights;
    const MODEL_FLASH int32_t *biases = model_biases, *multipliers = model_multipliers;

    MODEL_ROLLED for (int layer = 0; layer < MODEL_N_LAYERS; layer++) {
        int n_inputs = model_widths[layer], n_units = model_widths[layer + 1];
        int16_t *outputs = layer % 2 ? signals : signals + MODEL_N_SIGNALS - n_units;
        MODEL_ROLLED for (int unit = 0; unit < n_units; unit += 4) {
            int32_t sums[4] = {biases[0], biases[1], biases[2], biases[3]};
            model_four_units(inputs, inputs + n_inputs, weights, sums);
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
            weights += 4 * n_inputs;
            biases += 4;
            multipliers += 4;
        }
        inputs = outputs;
    }
}

static void model_forward(const model_feature *row, model_logit *logits)
{
    int16_t signals[MODEL_N_SIGNALS] MODEL_WORD_ALIGNED;

    MODEL_ROLLED for (int column = 0; column < MODEL_N_FEATURES; column++) {
        signals[column] = (int16_t)model_input_signal(row, column);
    }
    MODEL_ROLLED for (int column = MODEL_N_FEATURES; column % 4 != 0; column++) {
        signals[column] = 0;
    }
    model_layers(signals, logits);
}

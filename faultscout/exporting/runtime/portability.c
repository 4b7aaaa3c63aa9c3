/* What differs between compilers and chips. The model and its self-test both begin with this. */
#ifndef MODEL_PORTABILITY
#define MODEL_PORTABILITY

#ifdef __FAST_MATH__
#error "Build this file without -ffast-math, which reorders sums and so changes the answers."
#endif

/* A fused multiply-add rounds once where Python rounds twice. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && !defined(__AVR__) && (defined(__cplusplus) || !defined(__STRICT_ANSI__))
#pragma GCC optimize("fp-contract=off")
#endif

/* Marks each table, and each pointer into one. An AVR would otherwise copy them all into RAM. */
#ifndef __AVR__
#define MODEL_FLASH
#elif defined(__cplusplus) || defined(__STRICT_ANSI__)
#error "For an AVR, build this file as C with -std=gnu99 or later, which keeps tables in flash."
#else
#define MODEL_FLASH __flash
#pragma GCC diagnostic ignored "-Wuninitialized" /* GCC 5 says so of two equal tables */
#if __GNUC__ == 5 /* which can overwrite half of a pointer in a loop that it has unrolled */
#pragma GCC optimize("no-tree-loop-optimize")
#endif
#endif

/* Before a loop with a short, fixed count, which Clang would unroll at a cost in flash. */
#ifdef __clang__
#define MODEL_ROLLED _Pragma("clang loop unroll(disable)")
#else
#define MODEL_ROLLED
#endif

/* Before a function in which little of a model's time is spent, so that Clang keeps it small. */
#ifdef __clang__
#define MODEL_SMALL __attribute__((minsize))
#else
#define MODEL_SMALL
#endif

/* Before a short loop in which most of a model's time is spent. */
#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8 && !defined(__AVR__))
#define MODEL_UNROLLED _Pragma("GCC unroll 16")
#else
#define MODEL_UNROLLED
#endif

#ifdef __GNUC__
#define MODEL_IN_LINE __attribute__((always_inline))
#define MODEL_OUT_OF_LINE __attribute__((noinline))
#define MODEL_MAYBE_UNUSED __attribute__((unused))
#define MODEL_WORD_ALIGNED __attribute__((aligned(4)))
#define MODEL_ABSOLUTE(value) __builtin_fabsf(value)
#define MODEL_HIDE_FROM_OPTIMISER(bits) __asm__("" : "+r"(bits))
#else
#define MODEL_IN_LINE
#define MODEL_OUT_OF_LINE
#define MODEL_MAYBE_UNUSED
#define MODEL_WORD_ALIGNED
#define MODEL_ABSOLUTE(value) ((value) < 0.0f ? -(value) : (value))
#define MODEL_HIDE_FROM_OPTIMISER(bits) ((bits) = *(volatile uint32_t *)&(bits))
#endif

/* A missing value is told by its bits, never by comparing it. Some compilers assume that there is
 * no NaN, by a flag or by default, and would fold such a comparison away. */
typedef union {
    float value;
    uint32_t bits;
} model_float_bits;

MODEL_MAYBE_UNUSED static inline uint32_t model_bits_of(float value)
{
    model_float_bits both;
    uint32_t bits;
    both.value = value;
    bits = both.bits;
    MODEL_HIDE_FROM_OPTIMISER(bits);
    return bits;
}

MODEL_MAYBE_UNUSED static inline float model_float_of(uint32_t bits)
{
    model_float_bits both;
    MODEL_HIDE_FROM_OPTIMISER(bits);
    both.bits = bits;
    return both.value;
}

/* A float's bits without the sign. They rise with its size, through infinity to NaN. */
#define MODEL_MAGNITUDE(value) (model_bits_of(value) << 1)
#define MODEL_INFINITE_MAGNITUDE UINT32_C(0xFF000000)

MODEL_MAYBE_UNUSED static inline int model_double_is_missing(double value)
{
    union {
        double value;
        uint64_t bits;
    } both;
    uint32_t high;
    both.value = value;
    high = (uint32_t)(both.bits >> 32);
    MODEL_HIDE_FROM_OPTIMISER(high);
    return high << 1 >= UINT32_C(0xFFE00000);
}

/* For a float or a double. A missing value is NaN or infinite. */
#define model_is_nan(value) (MODEL_MAGNITUDE((float)(value)) > MODEL_INFINITE_MAGNITUDE)
#define model_is_missing(value)                                                                   \
    (sizeof(value) == sizeof(float) ? MODEL_MAGNITUDE((float)(value)) >= MODEL_INFINITE_MAGNITUDE \
                                    : model_double_is_missing((double)(value)))
#define model_nan() model_float_of(UINT32_C(0x7FC00000))

#endif

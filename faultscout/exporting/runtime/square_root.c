/* The nearest float to the square root of an x that is not negative, as IEEE 754 defines it. */
static float model_sqrt(float x)
{
#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP)
    __asm__("vsqrt.f32 %0, %0" : "+t"(x));
    return x;
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_FP)
    __asm__("fsqrt %s0, %s0" : "+w"(x));
    return x;
#elif defined(__GNUC__) && defined(__SSE_MATH__)
    __asm__("sqrtss %0, %0" : "+x"(x));
    return x;
#else
    const float unit = 8388608.0f; /* 2^23 */
    float scale = 1.0f / unit, guess = 1.5f;
    uint64_t square, root;

    if (model_is_missing(x) || x <= 0.0f) {
        return x;
    }
    for (; x >= 4.0f; x *= 0.25f) {
        scale *= 2.0f;
    }
    for (; x < 1.0f; x *= 4.0f) {
        scale *= 0.5f;
    }
    for (int round = 0; round < 4; round++) {
        guess = 0.5f * (guess + x / guess);
    }
    /* Newton's guess is a unit or two off, which whole numbers settle exactly. */
    square = (uint64_t)(uint32_t)(x * unit) << 23;
    for (root = (uint32_t)(guess * unit) - 2u; root * root + root < square; root++) {
    }
    return (float)(uint32_t)root * scale;
#endif
}

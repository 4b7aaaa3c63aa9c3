/* A reading. It is a double only where a float could not tell the training values apart. */
#if MODEL_NEEDS_DOUBLES
typedef double model_real;
typedef char model_double_must_have_64_bits[sizeof(double) == 8 ? 1 : -1];
#else
typedef float model_real;
#endif

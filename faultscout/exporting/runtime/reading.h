/* A reading. It is a double only where a float could not tell the training values apart.
 * NaN and the infinities are missing values. */
#if MODEL_NEEDS_DOUBLES
typedef double model_real;
#else
typedef float model_real;
#endif

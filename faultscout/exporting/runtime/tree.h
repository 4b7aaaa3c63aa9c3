/* What model_predict returns when a value that it needs is missing: NaN or infinite. */
#define MODEL_MISSING (-1)

/* The class of a row, or MODEL_MISSING; then model_predict_proba has the answer.
 * Firmware that calls only this, and links with --gc-sections, carries only its small tables. */
int model_predict(const model_real row[MODEL_N_INPUTS]);

/* Writes the probabilities and returns the class, for any row. A missing value is never evidence:
 * the answer mixes both branches by their shares of the training rows. */
int model_predict_proba(
    const model_real row[MODEL_N_INPUTS], float probabilities[MODEL_N_CLASSES]);

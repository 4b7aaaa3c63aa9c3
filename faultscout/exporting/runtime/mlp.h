/* Each returns the class of a row. NaN is a missing value, and counts as its column's training
 * mean; a row with no value at all gets the classes' shares in training. Huge values saturate. */
int model_predict(const model_real row[MODEL_N_INPUTS]);
int model_predict_proba(
    const model_real row[MODEL_N_INPUTS], float probabilities[MODEL_N_CLASSES]);
int model_logits(const model_real row[MODEL_N_INPUTS], model_logit logits[MODEL_N_CLASSES]);

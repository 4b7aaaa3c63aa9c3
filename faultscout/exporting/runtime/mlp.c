int model_logits(const model_real row[MODEL_N_INPUTS], model_logit logits[MODEL_N_CLASSES])
{
    return model_classify(row, logits);
}

int model_predict(const model_real row[MODEL_N_INPUTS])
{
    model_logit logits[MODEL_N_CLASSES];
    return model_logits(row, logits);
}

int model_predict_proba(const model_real row[MODEL_N_INPUTS], float probabilities[MODEL_N_CLASSES])
{
    model_logit logits[MODEL_N_CLASSES];
    int label = model_logits(row, logits);
    model_probabilities_of(logits, probabilities);
    return label;
}

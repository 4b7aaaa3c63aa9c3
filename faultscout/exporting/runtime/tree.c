int model_predict(const model_real row[MODEL_N_INPUTS])
{
    uint32_t split = 0;
    if (MODEL_N_SPLITS == 0) {
        return (int)model_child(0, MODEL_LEFT);
    }
    for (;;) {
        model_real value = row[model_variables[split]];
        uint32_t child;
        if (model_is_missing(value)) {
            return MODEL_MISSING;
        }
        child = model_child(split, value > model_thresholds[split]);
        if (child < MODEL_N_CLASSES) {
            return (int)child;
        }
        split = model_split_at(split, child);
    }
}

int model_predict_proba(const model_real row[MODEL_N_INPUTS], float probabilities[MODEL_N_CLASSES])
{
    int label = model_predict(row);
    model_mix(row, 0, probabilities);
    return label == MODEL_MISSING ? model_first_best(probabilities, MODEL_N_CLASSES) : label;
}

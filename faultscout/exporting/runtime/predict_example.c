/* Classifies one row. */
int main(void)
{
    model_real row[MODEL_N_INPUTS] = {0}; /* Put each reading at its MODEL_INPUT_... index. */
    float probabilities[MODEL_N_CLASSES];
    int label = model_predict_proba(row, probabilities);

    printf("class: %s, with probability %.2f\n", model_class_names[label],
           (double)probabilities[label]);
    return model_selftest() != 0;
}

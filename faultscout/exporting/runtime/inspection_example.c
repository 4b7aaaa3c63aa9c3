/* Stands for a sensor, or for sending the robot to model_place_of(variable). */
static model_real measure(int variable)
{
    (void)variable;
    return 0;
}

/* Runs one inspection. */
int main(void)
{
    static model_inspection inspection;
    const model_limits limits = {0.95f, 10, MODEL_NO_LIMIT};
    model_real readings[MODEL_N_INPUTS];
    int variable;

    for (variable = 0; variable < MODEL_N_INPUTS; variable++) {
        readings[variable] = model_is_monitored(variable) ? measure(variable) : 0;
    }
    model_start(&inspection, readings, &limits);
    while ((variable = model_request(&inspection)) != MODEL_DONE) {
        printf("measure %s\n", model_input_names[variable]);
        model_tell(&inspection, variable, measure(variable)); /* or model_unreadable */
    }
    if (model_is_unknown(&inspection)) {
        printf("unknown condition; the nearest ");
    }
    printf("diagnosis: %s, with probability %.2f\n",
           model_class_names[model_diagnosis(&inspection)], (double)model_confidence(&inspection));
    return model_selftest() != 0;
}

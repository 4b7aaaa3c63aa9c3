/* Watches ten windows' worth of samples. */
int main(void)
{
    static model_detector detector;
    int last = MODEL_NO_DATA;

    model_start(&detector);
    for (long sample = 0; sample < 10L * MODEL_WINDOW_TICKS; sample++) {
        model_real values[MODEL_N_INPUTS] = {0}; /* Put each at its MODEL_INPUT_... index. */
        int verdict = model_push(&detector, MODEL_TICK, values);
        if (verdict != last) {
            printf("sample %ld: %s\n", sample, describe(verdict));
            for (int input = 0; input < MODEL_N_INPUTS; input++) {
                if (model_sensor_status(&detector, input) >= MODEL_SENSOR_SILENT) {
                    printf("    check the sensor %s\n", model_input_names[input]);
                }
            }
        }
        last = verdict;
    }
    return model_selftest() != 0;
}

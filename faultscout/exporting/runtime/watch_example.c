/* Watches ten rows, which come at the pace of training. */
int main(void)
{
    static model_watch watch;
    int request = MODEL_DONE;

    model_watch_start(&watch, NULL);
    for (int row = 0; row < 10; row++) {
        model_real values[MODEL_N_INPUTS];
        int verdict;

        /* In place of 0, give each sensor's value, and the reading that the robot was sent for. */
        for (int input = 0; input < MODEL_N_INPUTS; input++) {
            values[input] = model_is_monitored(input) || input == request ? 0 : (model_real)NAN;
        }
        verdict = model_watch_push(&watch, MODEL_WATCH_STEP, values);
        request = model_watch_request(&watch);
        if (verdict == MODEL_INSPECT) {
            printf("row %d: measure %s\n", row, model_input_names[request]);
        } else {
            printf("row %d: %s\n", row, describe(verdict));
        }
    }
    return model_selftest() != 0;
}

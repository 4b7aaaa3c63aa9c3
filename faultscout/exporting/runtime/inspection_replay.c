typedef model_inspection model_replay_state;

/* Inspects a row. At each step it notes the diagnosis, request, unknown flag and probabilities,
 * and at the end the robot time. An inspection that has stopped keeps its answer. */
static void model_replay(
    model_replay_state *state, int first, const model_cell *row, int32_t *exact, float *approximate)
{
    const model_limits limits = {MODEL_NO_LIMIT, MODEL_REPLAY_STEPS, MODEL_NO_LIMIT};

    (void)first;
    model_start(state, row, &limits);
    for (int step = 0; step <= MODEL_REPLAY_STEPS; step++) {
        int variable = model_request(state);
        *exact++ = model_diagnosis(state);
        *exact++ = variable;
        *exact++ = model_is_unknown(state);
        for (int label = 0; label < MODEL_N_CLASSES; label++) {
            *approximate++ = state->probabilities[label];
        }
        if (variable != MODEL_DONE) {
            model_tell(state, variable, row[variable]);
        }
    }
    *approximate = state->seconds;
}

typedef struct {
#if MODEL_HAS_WATCH
    model_watch watch;
#else
    model_inspection inspection;
#endif
#if MODEL_N_FOLLOWED
    model_history history;
#endif
#if MODEL_N_FOLLOWED || MODEL_HAS_WATCH
    int rows; /* of the run so far */
#endif
} model_replay_state;

#if MODEL_HAS_WATCH
/* Notes the watch's verdict and request. It gets the measurable variables only in some rows. */
static void model_replay_watch(model_replay_state *state, const model_cell *row, int32_t *exact)
{
    float step = MODEL_WATCH_STEP > 0.0f ? MODEL_WATCH_STEP : 1.0f;
    int is_round = (state->rows + 1) % MODEL_REPLAY_ROWS_A_ROUND == 0;
    model_real given[MODEL_N_INPUTS];

    if (state->rows == 0) {
        model_watch_start(&state->watch, 0);
    }
    for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        int is_given = is_round || model_is_monitored(variable);
        given[variable] = is_given ? row[variable] : (model_real)model_nan();
    }
    step *= state->rows == MODEL_REPLAY_ROW_AFTER_GAP ? MODEL_REPLAY_STEPS_IN_GAP : 1;
    exact[0] = model_watch_push(&state->watch, step, given);
    exact[1] = model_watch_request(&state->watch);
}
#endif

/* Inspects a row. At each step it notes the diagnosis, request, unknown flag and probabilities,
 * and at the end the robot time. An inspection that has stopped keeps its answer. */
static void model_replay(
    model_replay_state *state, int first, const model_cell *row, int32_t *exact, float *approximate)
{
    const model_limits limits = {MODEL_NO_LIMIT, MODEL_REPLAY_STEPS, MODEL_NO_LIMIT};
#if MODEL_HAS_WATCH
    model_inspection *inspection = &state->watch.inspection;
#else
    model_inspection *inspection = &state->inspection;
#endif

    (void)first;
#if MODEL_N_FOLLOWED || MODEL_HAS_WATCH
    state->rows = first ? 0 : (state->rows + 1) % MODEL_REPLAY_ROWS_A_RUN;
#endif
#if MODEL_HAS_WATCH
    model_replay_watch(state, row, exact + MODEL_N_EXACT - 2);
#endif
    model_start(inspection, row, &limits);
#if MODEL_N_FOLLOWED
    if (state->rows == 0) {
        model_history_start(&state->history);
    }
    model_history_step(&state->history, row, MODEL_HISTORY_PACE);
    model_recall(inspection, &state->history);
#endif
    for (int step = 0; step <= MODEL_REPLAY_STEPS; step++) {
        int variable = model_request(inspection);
        *exact++ = model_diagnosis(inspection);
        *exact++ = variable;
        *exact++ = model_is_unknown(inspection);
        for (int label = 0; label < MODEL_N_CLASSES; label++) {
            *approximate++ = inspection->probabilities[label];
        }
        if (variable != MODEL_DONE) {
            model_tell(inspection, variable, row[variable]);
        }
    }
    *approximate = inspection->seconds;
}

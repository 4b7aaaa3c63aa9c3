typedef char model_replay_state; /* A row does not depend on the rows before it. */

static void model_replay(
    model_replay_state *state, int first, const model_cell *row, int32_t *exact, float *approximate)
{
    (void)state;
    (void)first;
    exact[0] = model_predict(row);
    exact[1] = model_predict_proba(row, approximate);
#if defined(MODEL_IS_INT8) && MODEL_IS_INT8
    model_logits(row, exact + 2);
#endif
}

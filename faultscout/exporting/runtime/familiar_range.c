/* What every plant model makes of a reading before it believes it. The tables:
 *   first_readings, end_readings  for each variable, the span of the sentinels that are readings
 *   lowest, highest               a reading beyond these is an unknown condition
 */

static int model_is_sentinel(int variable, model_real value)
{
    int code = model_is_missing(value) ? -1 : model_find_sentinel(value);
    return code >= MODEL_ENTRY(model_end_readings, variable) ||
           (code >= 0 && code < MODEL_ENTRY(model_first_readings, variable));
}

static int model_is_beyond(int variable, model_real value)
{
    return value < model_lowest[variable] || value > model_highest[variable];
}

static int model_has_value(const model_inspection *inspection, int variable)
{
    return inspection->known[variable] && !model_is_missing(inspection->values[variable]);
}

/* Whether a reading is beyond the familiar range, or every reading so far has failed. */
static int model_is_outside_training(const model_inspection *inspection)
{
    int any_tried = 0, any_read = 0;

    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        model_real value = inspection->values[variable];
        any_tried |= inspection->known[variable];
        if (model_has_value(inspection, variable)) {
            any_read = 1;
            if (model_is_beyond(variable, value)) {
                return 1;
            }
        }
    }
    return MODEL_NEEDS_READING && any_tried && !any_read;
}

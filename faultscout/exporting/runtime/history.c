/* Running figures of the monitored variables, and what they say about each class. The tables:
 *   followed, history_origins, history_units      for each variable whose history is kept
 *   figure_floors, figure_centres, figure_scales  for each of its three figures, kind by kind
 *   history_weights                               for each class, a weight a figure and a constant
 */

#define MODEL_N_FIGURES (3 * MODEL_N_FOLLOWED)
enum { MODEL_MEAN, MODEL_STEP, MODEL_SWING };

void model_history_start(model_history *history)
{
    MODEL_ROLLED for (int slot = 0; slot < MODEL_N_FOLLOWED; slot++) {
        history->of[slot].count = 0;
        history->of[slot].idle = 0.0f;
    }
}

static void model_take_reading(model_running_figures *own, float value)
{
    float *figures = own->figures;

    if (own->count == 0) {
        own->count = 1;
        figures[MODEL_MEAN] = value;
        figures[MODEL_STEP] = figures[MODEL_SWING] = 0.0f;
    } else if (own->idle > MODEL_HISTORY_LATE) {
        own->count = (uint8_t)(own->count - (own->count > 1));
    } else {
        float change = value - own->last, swing = value - figures[MODEL_MEAN], count;
        own->count = (uint8_t)(own->count + (own->count < MODEL_HISTORY_SPAN));
        count = (float)own->count;
        figures[MODEL_MEAN] += swing / count;
        figures[MODEL_STEP] += (MODEL_ABSOLUTE(change) - figures[MODEL_STEP]) / (count - 1.0f);
        figures[MODEL_SWING] += (MODEL_ABSOLUTE(swing) - figures[MODEL_SWING]) / (count - 1.0f);
    }
    own->idle = 0.0f;
    own->last = value;
}

void model_history_step(
    model_history *history, const model_real readings[MODEL_N_INPUTS], float seconds)
{
    int is_break = model_is_missing(seconds) || seconds < 0.0f;

    MODEL_ROLLED for (int slot = 0; slot < MODEL_N_FOLLOWED; slot++) {
        model_running_figures *own = &history->of[slot];
        int variable = (int)model_followed[slot];
        model_real value = readings[variable];
        int is_read = !model_is_missing(value) && !model_is_sentinel(variable, value);
        int is_wild = is_read && model_is_beyond(variable, value);

        own->idle += is_break ? 0.0f : seconds;
        if (is_break || is_wild || own->idle > MODEL_HISTORY_GAP) {
            own->count = 0;
            own->idle = 0.0f;
        }
        if (is_read && !is_wild && (own->count == 0 || own->idle >= MODEL_HISTORY_EARLY)) {
            model_real offset = value - model_history_origins[slot];
            model_take_reading(own, (float)(offset / model_history_units[slot]));
        }
    }
}

/* Writes the logarithm of each class's chance by the history. Returns 0 if there is no history. */
static int model_find_evidence(const model_history *history, float *evidence)
{
    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        evidence[label] = model_history_weights[label * (MODEL_N_FIGURES + 1) + MODEL_N_FIGURES];
    }
    MODEL_ROLLED for (int figure = 0; figure < MODEL_N_FIGURES; figure++) {
        const model_running_figures *own = &history->of[figure % MODEL_N_FOLLOWED];
        float input;
        if (own->count < MODEL_HISTORY_WARM_UP) {
            return 0;
        }
        input = own->figures[figure / MODEL_N_FOLLOWED];
        if (figure >= MODEL_N_FOLLOWED) {
            input = model_log(input + model_figure_floors[figure - MODEL_N_FOLLOWED]);
        }
        input = (input - model_figure_centres[figure]) / model_figure_scales[figure];
        input /= 1.0f + MODEL_ABSOLUTE(input) / MODEL_HISTORY_FARTHEST;
        MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
            float weight = model_history_weights[label * (MODEL_N_FIGURES + 1) + figure];
            evidence[label] += input * weight;
        }
    }
    model_softmax(evidence, MODEL_N_CLASSES);
    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        evidence[label] = model_log(evidence[label] + MODEL_HISTORY_DOUBT);
    }
    return 1;
}

/* Joins the model's own probabilities with the evidence. */
static void model_weigh_history(model_inspection *inspection)
{
    float *probabilities = inspection->probabilities;

    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        probabilities[label] = MODEL_OWN_POWER * model_log(probabilities[label]) +
                               MODEL_HISTORY_POWER * inspection->evidence[label];
    }
    model_softmax(probabilities, MODEL_N_CLASSES);
}

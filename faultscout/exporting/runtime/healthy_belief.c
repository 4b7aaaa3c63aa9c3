/* The belief of a model that has seen only health, as in gcdt_core.auto.healthy_model. The table:
 *   routes  for each monitored variable as the suspect, and last for none, the order of measuring
 */

static void model_belief_reset(model_inspection *inspection)
{
    inspection->belief = 0;
}

static void model_belief_observe(model_inspection *inspection, int variable)
{
    (void)inspection;
    (void)variable;
}

/* The score of the readings so far, or of the monitored ones alone, with no past. */
MODEL_OUT_OF_LINE static float model_examine(
    const model_inspection *inspection, int monitored_alone, model_baseline_findings *findings)
{
    model_real row[MODEL_N_INPUTS];
    model_baseline baseline;

    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        int counts = monitored_alone ? model_monitored[variable] : inspection->known[variable];
        row[variable] = counts ? inspection->values[variable] : (model_real)model_nan();
    }
    model_baseline_start(&baseline);
    return model_score_row(&baseline, row, findings);
}

static void model_belief_conclude(model_inspection *inspection)
{
    model_baseline_findings findings;
    float score = model_examine(inspection, 0, &findings), most, unknown;
    float odds = score >= 0.0f && score < MODEL_HIGHEST_SCORE ? score : MODEL_HIGHEST_SCORE;
    int n_read = 0, n_untried = 0;

    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        n_read += model_has_value(inspection, variable) && !model_monitored[variable];
        n_untried += !inspection->known[variable];
    }
    most = score >= 0.0f && (n_read >= MODEL_CONFIRMING || !n_untried) ? 1.0f : MODEL_UNCONFIRMED;
    MODEL_ROLLED for (int power = 1; power < MODEL_STEEPNESS; power *= 2) {
        odds *= odds;
    }
    unknown = odds / (1.0f + odds);
    unknown = unknown > most ? most : unknown < 1.0f - most ? 1.0f - most : unknown;
    inspection->probabilities[MODEL_HEALTHY] = 1.0f - unknown;
    inspection->probabilities[1 - MODEL_HEALTHY] = unknown;
}

static int model_belief_is_unfamiliar(const model_inspection *inspection)
{
    return model_diagnosis(inspection) != MODEL_HEALTHY;
}

/* Only the next variable on the chief suspect's route is rated. */
static void model_belief_rate(model_inspection *inspection, float *ratings)
{
    model_baseline_findings findings;
    int is_judged = model_examine(inspection, 1, &findings) >= 0.0f;
    int suspect = is_judged ? model_chief_suspect(&findings) : MODEL_N_INPUTS;
    int32_t first = 0;

    MODEL_ROLLED for (int variable = 0; variable < suspect; variable++) {
        first += model_monitored[variable] ? MODEL_N_MEASURABLE : 0;
    }
    MODEL_ROLLED for (int32_t stop = first; stop < first + MODEL_N_MEASURABLE; stop++) {
        if (!inspection->known[model_routes[stop]]) {
            ratings[model_routes[stop]] = 1.0f;
            return;
        }
    }
}

/* Components in which each variable has a histogram of its own. The tables:
 *   first_bins  where each used variable's bins begin
 *   tops        a reading falls in the first bin whose top it does not exceed, or else the last
 *   shares      for each bin and component, its probability out of MODEL_WHOLE, or in a narrow table
 *               the square root of that
 */

static float model_share(int32_t bin, int k)
{
    float entry = (float)model_shares[bin * MODEL_N_COMPONENTS + k];
    return MODEL_IS_NARROW ? entry * entry : entry;
}

typedef struct {
    float before[MODEL_N_CLASSES];
} model_outlook;

static void model_family_reset(model_component *component)
{
    (void)component;
}

static void model_family_observe(model_belief *belief, int variable, model_real value)
{
    int32_t bin = (int32_t)model_first_bins[variable];
    int32_t end = (int32_t)model_first_bins[variable + 1];
    float n_bins = (float)(end - bin);

    while (bin < end - 1 && value > model_tops[bin]) {
        bin++;
    }
    MODEL_ROLLED for (int k = 0; k < MODEL_N_COMPONENTS; k++) {
        float probability = model_share(bin, k) / MODEL_WHOLE;
        belief->components[k].evidence += model_log(probability);
        belief->components[k].misfit += 1.0f / (probability * n_bins);
    }
}

static float model_family_log_likelihood(const model_component *component, int32_t count)
{
    (void)count;
    return component->evidence;
}

static int model_family_look_ahead(const model_belief *belief, model_outlook *outlook)
{
    MODEL_ROLLED for (int label = 0, k = 0; label < MODEL_N_CLASSES; label++) {
        outlook->before[label] = 0.0f;
        MODEL_ROLLED for (; k < MODEL_N_COMPONENTS && model_labels[k] == label; k++) {
            outlook->before[label] += belief->weights[k];
        }
    }
    return 1;
}

/* An exact sum over the variable's bins. */
static float model_family_rate(
    const model_belief *belief, const model_outlook *outlook, int variable)
{
    int32_t end = (int32_t)model_first_bins[variable + 1];
    float reduction = 0.0f;

    for (int32_t bin = (int32_t)model_first_bins[variable]; bin < end; bin++) {
        float joint[MODEL_N_CLASSES], chance = 0.0f, moved = 0.0f;
        MODEL_ROLLED for (int label = 0, k = 0; label < MODEL_N_CLASSES; label++) {
            float total = 0.0f;
            MODEL_ROLLED for (; k < MODEL_N_COMPONENTS && model_labels[k] == label; k++) {
                total += belief->weights[k] * model_share(bin, k);
            }
            joint[label] = total;
            chance += total;
        }
        MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
            float change = joint[label] - outlook->before[label] * chance;
            moved += change * change;
        }
        reduction += moved / (chance * MODEL_WHOLE);
    }
    return reduction;
}

/* Novelty detection, step for step as in ugv_sim.detection.runtime.novelty. The tables:
 *   baseline_features  the window's features that are the healthy baseline's variables
 *   score_limits       above which a window is strange, and below which an alarm fades
 */

/* An alarm needs a lead that keeps the sum full by itself, or else a high score. */
#define MODEL_FULL_LEAD (MODEL_USUAL_LEAD + MODEL_LEAK * MODEL_NOVELTY_THRESHOLD)
#define MODEL_ALARM_LEAD (MODEL_FULL_LEAD > 0.0f ? MODEL_FULL_LEAD : 0.0f)

static float model_baseline_score(model_detector *detector, const model_feature *features)
{
    model_real variables[MODEL_BASELINE_SIZE];

    MODEL_ROLLED for (int variable = 0; variable < MODEL_BASELINE_SIZE; variable++) {
        int feature = MODEL_N_SENSORS ? model_baseline_features[variable] : variable;
        variables[variable] = (model_real)features[feature];
    }
    return model_baseline_step(&detector->baseline, variables, 0);
}

/* Adds a window's strangeness to the sum. A class that the sum calls for gets so much evidence
 * that it takes over at the next window, if it is then ahead. */
MODEL_SMALL MODEL_OUT_OF_LINE static void model_weigh_novelty(
    model_detector *detector, const model_feature *features, int outcome)
{
    float score = model_baseline_score(detector, features);
    float of_baseline = MODEL_SCORE_GAIN * (score - model_score_limits[0]);
    float lead = MODEL_UNKNOWN_LOGIT, sum = detector->strangeness, gain, most;
    int is_named = detector->current != MODEL_HEALTHY, suspect = MODEL_NO_CLASS, may_fade;

    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        float logit = model_score(detector->logits[label]);
        if (label != MODEL_HEALTHY && logit > lead) {
            lead = logit;
            suspect = label;
        }
    }
    lead -= model_score(detector->logits[MODEL_HEALTHY]);
    gain = lead - MODEL_USUAL_LEAD - MODEL_LEAK * sum;
    gain = of_baseline > gain ? of_baseline : gain;
    gain = is_named ? gain - MODEL_LENIENCE : gain;
    may_fade = outcome == MODEL_DRIVEN && !(detector->is_unknown && score > model_score_limits[1]);
    if (gain > 0.0f || may_fade || !(is_named | detector->is_unknown)) {
        sum += model_bounded(gain, MODEL_MOST_GAIN);
    }
    most = is_named ? MODEL_MOST_WHILE_NAMED : MODEL_NOVELTY_THRESHOLD;
    detector->strangeness = model_bounded(sum > 0.0f ? sum : 0.0f, most);
    if (is_named || sum < MODEL_DOUBT) {
        detector->is_unknown = 0;
    }
    if (is_named) {
        model_baseline_start(&detector->baseline); /* the fault explains its running means */
        detector->settling = MODEL_SETTLING_WINDOWS;
        if (MODEL_LENIENCE > 0.0f && sum < MODEL_RECOVERED) {
            detector->evidence[MODEL_HEALTHY] = MODEL_THRESHOLD + MODEL_CAP;
        }
    } else if (detector->settling) {
        detector->settling--;
    } else if (sum >= most && (lead > MODEL_ALARM_LEAD || score > MODEL_ALARM_SCORE)) {
        if (lead > 0.0f && suspect != MODEL_NO_CLASS) {
            detector->evidence[suspect] = MODEL_THRESHOLD + MODEL_CAP;
        } else {
            detector->is_unknown = 1;
        }
    }
}

/* The alarm filter's verdict, as far as novelty detection allows it. */
static void model_overrule(model_detector *detector)
{
    if (detector->is_unknown) {
        detector->verdict = MODEL_UNKNOWN_CONDITION;
    } else if (detector->verdict == MODEL_HEALTHY && detector->strangeness >= MODEL_DOUBT) {
        detector->verdict = MODEL_CANNOT_TELL;
    }
}

/* The alarm filter, a CUSUM, step for step as in faultscout_base.monitoring.alarms. */

#define MODEL_NO_CLASS (-1)

static void model_clear_evidence(model_detector *detector)
{
    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        detector->evidence[label] = 0.0f;
    }
}

/* For a sample without a window to go by. An alarm outlasts it, and shows unless data is bad. */
static void model_interrupt(model_detector *detector, int outcome)
{
    if (!MODEL_LATCHES || MODEL_HEALTHY == MODEL_NO_CLASS) {
        detector->current = MODEL_HEALTHY;
    }
    detector->verdict = outcome == MODEL_FILLING ? MODEL_WARMING_UP : MODEL_NO_DATA;
    if (outcome != MODEL_INCOMPLETE && detector->current != MODEL_HEALTHY) {
        detector->verdict = detector->current;
    }
    detector->trust = 0;
#if MODEL_VOTE
    detector->n_ballots = detector->next_ballot = 0;
#endif
    model_clear_evidence(detector);
}

#if MODEL_VOTE

static int model_strongest(const model_detector *detector)
{
    int best = 0;
    MODEL_ROLLED for (int label = 1; label < MODEL_N_CLASSES; label++) {
        best = detector->evidence[label] > detector->evidence[best] ? label : best;
    }
    return best;
}

/* The mode. A tie keeps the verdict if that is among the tied, or else takes the first. */
static int model_next_verdict(model_detector *detector, int likeliest, int outcome)
{
    uint16_t *ballot = &detector->ballots[detector->next_ballot];
    float *votes = detector->evidence;
    int mode;

    (void)outcome;
    if (detector->n_ballots < MODEL_VOTE) {
        detector->n_ballots++;
    } else {
        votes[*ballot] -= 1.0f;
    }
    *ballot = (uint16_t)likeliest;
    votes[likeliest] += 1.0f;
    detector->next_ballot = (detector->next_ballot + 1) % MODEL_VOTE;
    if (detector->n_ballots < MODEL_VOTE) {
        return MODEL_WARMING_UP;
    }
    mode = model_strongest(detector);
    return detector->verdict >= 0 && votes[detector->verdict] >= votes[mode] ? detector->verdict
                                                                             : mode;
}

#else

/* Each rival of the current class gathers evidence. The likeliest takes over at the threshold.
 * A fault must beat health as well. */
static void model_step_cusum(model_detector *detector, int likeliest, int outcome)
{
    int current = detector->current == MODEL_NO_CLASS ? likeliest : detector->current;
    float standing = model_score(detector->logits[current]);
    float health = model_score(detector->logits[MODEL_HEALTHY < 0 ? current : MODEL_HEALTHY]);

    MODEL_ROLLED for (int rival = 0; rival < MODEL_N_CLASSES; rival++) {
        float to_beat = rival != MODEL_HEALTHY && health > standing ? health : standing;
        float margin = model_score(detector->logits[rival]) - to_beat;
        detector->evidence[rival] = model_cusum(detector->evidence[rival], margin);
    }
#if MODEL_LATCHES && MODEL_HEALTHY != MODEL_NO_CLASS
    if (outcome == MODEL_PARTLY_DRIVEN) {
        detector->evidence[MODEL_HEALTHY] = 0.0f; /* only a complete view clears an alarm */
    }
#else
    (void)outcome;
#endif
    if (detector->evidence[likeliest] >= MODEL_THRESHOLD) {
        current = likeliest;
        model_clear_evidence(detector);
    }
    detector->current = (int16_t)current;
    if (current == likeliest) {
        detector->trust = MODEL_TRUSTED_WINDOWS;
    } else if (detector->trust > 0) {
        detector->trust--;
    }
}

/* A parked robot shows nothing, so its windows neither raise an alarm nor clear one. */
static int model_next_verdict(model_detector *detector, int likeliest, int outcome)
{
    if (outcome != MODEL_PARKED) {
        model_step_cusum(detector, likeliest, outcome);
    }
    if (detector->current != MODEL_HEALTHY) {
        return detector->current;
    }
    if (outcome != MODEL_DRIVEN || MODEL_HEALTHY == MODEL_NO_CLASS) {
        return MODEL_CANNOT_TELL;
    }
    return detector->trust ? MODEL_HEALTHY : MODEL_CANNOT_TELL;
}

#endif

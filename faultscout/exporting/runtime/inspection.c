/* Costs, travel and stopping, above whichever belief stands before this. The tables:
 *   monitored, reading_seconds, places  for each variable
 *   travel                              seconds from each place to each place
 */

#define MODEL_SHORTEST_SECONDS 1e-9f

static int model_is_variable(int variable)
{
    return variable >= 0 && variable < MODEL_N_INPUTS;
}

int model_is_monitored(int variable)
{
    return model_is_variable(variable) && model_monitored[variable];
}

int model_place_of(int variable)
{
    return model_is_variable(variable) ? (int)MODEL_ENTRY(model_places, variable) : MODEL_ANYWHERE;
}

int model_request(const model_inspection *inspection)
{
    return (int)inspection->wanted;
}

int model_diagnosis(const model_inspection *inspection)
{
    return model_first_best(inspection->probabilities, MODEL_N_CLASSES);
}

float model_confidence(const model_inspection *inspection)
{
    return inspection->probabilities[model_diagnosis(inspection)];
}

int model_is_unknown(const model_inspection *inspection)
{
    return model_is_outside_training(inspection) || model_belief_is_unfamiliar(inspection);
}

static void model_store(model_inspection *inspection, int variable, model_real value)
{
    int is_sentinel = model_is_sentinel(variable, value);
    inspection->values[variable] = is_sentinel ? (model_real)model_nan() : value;
}

static float model_cost(int32_t here, int variable)
{
    int place = model_place_of(variable);
    float walk = place == MODEL_ANYWHERE ? 0.0f : model_travel[here * MODEL_N_PLACES + place];
    return MODEL_ENTRY(model_reading_seconds, variable) + walk;
}

static int model_is_affordable(const model_inspection *inspection, float cost)
{
    float budget = inspection->limits.max_seconds;
    return budget < 0.0f || inspection->seconds + cost <= budget * (2.0f - MODEL_TIED);
}

/* Asks for the highest rating per second that the budget allows; in a tie, the first variable. */
static model_stop_reason model_ask(model_inspection *inspection)
{
    float rates[MODEL_N_INPUTS];
    int any_useful = 0, best;

    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        rates[variable] = 0.0f;
    }
    model_belief_rate(inspection, rates);
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        float cost = model_cost(inspection->here, variable);
        any_useful |= rates[variable] > 0.0f;
        rates[variable] /= cost > 0.0f ? cost : MODEL_SHORTEST_SECONDS;
        if (!model_is_affordable(inspection, cost)) {
            rates[variable] = 0.0f;
        }
    }
    best = model_first_best(rates, MODEL_N_INPUTS);
    if (!(rates[best] > 0.0f)) {
        return any_useful ? MODEL_STOP_MAX_SECONDS : MODEL_STOP_NOTHING_USEFUL;
    }
    inspection->wanted = best;
    inspection->request_seconds = model_cost(inspection->here, best);
    return MODEL_RUNNING;
}

static void model_call_off(model_inspection *inspection)
{
    inspection->wanted = MODEL_DONE;
    inspection->request_seconds = 0.0f;
}

static void model_choose(model_inspection *inspection)
{
    const model_limits *limits = &inspection->limits;

    model_belief_conclude(inspection);
#if MODEL_IS_CALIBRATED
    model_calibrate(inspection);
#endif
#if MODEL_N_FOLLOWED
    if (inspection->has_history) {
        model_weigh_history(inspection);
    }
#endif
    if (limits->confidence >= 0.0f &&
        model_confidence(inspection) >= limits->confidence * MODEL_TIED) {
        model_call_off(inspection);
        inspection->stop_reason =
            model_is_unknown(inspection) ? MODEL_STOP_UNKNOWN_CONDITION : MODEL_STOP_CONFIDENT;
    } else if (inspection->wanted != MODEL_DONE) {
        inspection->stop_reason = MODEL_RUNNING;
    } else if (limits->max_steps >= 0 && inspection->steps >= limits->max_steps) {
        inspection->stop_reason = MODEL_STOP_MAX_STEPS;
    } else {
        inspection->stop_reason = model_ask(inspection);
    }
}

static void model_believe_anew(model_inspection *inspection)
{
    model_belief_reset(inspection);
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        if (inspection->known[variable]) {
            model_belief_observe(inspection, variable);
        }
    }
}

void model_start(
    model_inspection *inspection, const model_real readings[MODEL_N_INPUTS],
    const model_limits *limits)
{
    inspection->limits.confidence = limits ? limits->confidence : MODEL_NO_LIMIT;
    inspection->limits.max_steps = limits ? limits->max_steps : MODEL_NO_LIMIT;
    inspection->limits.max_seconds = limits ? limits->max_seconds : MODEL_NO_LIMIT;
    inspection->steps = inspection->here = 0;
    inspection->seconds = 0.0f;
#if MODEL_N_FOLLOWED
    inspection->has_history = 0;
#endif
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        inspection->known[variable] = model_monitored[variable];
        inspection->values[variable] = 0;
    }
    model_call_off(inspection);
    model_refresh(inspection, readings);
}

void model_refresh(model_inspection *inspection, const model_real readings[MODEL_N_INPUTS])
{
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        if (model_monitored[variable]) {
            model_store(inspection, variable, readings[variable]);
        }
    }
    model_believe_anew(inspection);
    model_choose(inspection);
}

#if MODEL_N_FOLLOWED
void model_recall(model_inspection *inspection, const model_history *history)
{
    inspection->has_history = model_find_evidence(history, inspection->evidence);
    model_call_off(inspection);
    model_choose(inspection);
}
#endif

int model_tell(model_inspection *inspection, int variable, model_real value)
{
    if (!model_is_variable(variable)) {
        return 0;
    }
    model_store(inspection, variable, value);
    if (inspection->known[variable]) {
        model_believe_anew(inspection);
    } else {
        inspection->known[variable] = 1;
        model_belief_observe(inspection, variable);
    }
    if (variable == inspection->wanted) {
        inspection->steps++;
        inspection->seconds += inspection->request_seconds;
        if (model_place_of(variable) != MODEL_ANYWHERE) {
            inspection->here = model_place_of(variable);
        }
    }
    model_call_off(inspection);
    model_choose(inspection);
    return 1;
}

int model_unreadable(model_inspection *inspection, int variable)
{
    return model_tell(inspection, variable, (model_real)model_nan());
}

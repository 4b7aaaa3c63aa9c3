/* From alarms to trips, and from readings to a finding, as in gcdt_core.watching.trips. Tables:
 *   usual_lowest, usual_highest  a reading beyond these is unlike any healthy one
 *
 * A finding is a class, MODEL_INSPECT, MODEL_UNKNOWN_CONDITION, or this. */
#define MODEL_NOTHING (-1)

/* Keeps the row's readings. Earlier ones expire, and are of no use with nothing amiss. */
static void model_store_readings(model_trips *trips, const model_observation *now)
{
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        model_real value = now->row[variable];
        float age = trips->ages[variable] += now->seconds;
        if (MODEL_ABSOLUTE(age) > MODEL_LIFETIME || trips->finding == MODEL_NOTHING) {
            trips->is_held[variable] = 0;
        }
        if (!model_monitored[variable] && !model_is_nan(value)) {
            int has_failed = model_is_sentinel(variable, value);
            trips->values[variable] = has_failed ? (model_real)model_nan() : value;
            trips->ages[variable] = 0.0f;
            trips->is_held[variable] = 1;
        }
    }
    trips->was_read = (uint8_t)now->has_readings;
}

#define MODEL_ANY_READ 1
#define MODEL_ANY_UNUSUAL 2

MODEL_OUT_OF_LINE static int model_survey(const model_trips *trips)
{
    int found = 0;
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        model_real value = trips->values[variable];
        if (trips->is_held[variable] && !model_is_missing(value)) {
            found |= MODEL_ANY_READ;
            if (value < model_usual_lowest[variable] || value > model_usual_highest[variable]) {
                found |= MODEL_ANY_UNUSUAL;
            }
        }
    }
    return found;
}

/* Whether this is new evidence. For a while after a trip begins, it is that trip's. */
static int model_is_stronger(model_trips *trips, const model_observation *now)
{
    int is_stronger = 0, is_settling;

    /* Past the settling rows, only the count's place among the reviews matters. */
    if (++trips->rows > MODEL_SETTLING_ROWS + MODEL_REVIEW_ROWS) {
        trips->rows -= MODEL_REVIEW_ROWS;
    }
    is_settling = trips->rows <= MODEL_SETTLING_ROWS;
    MODEL_ROLLED for (int place = 0; place < MODEL_BASELINE_SIZE + MODEL_N_LEADS; place++) {
        float strength = now->strengths[place], seen = trips->seen[place];
        float rise = seen - MODEL_SETTLING_SLACK > 1.0f ? seen - MODEL_SETTLING_SLACK : 1.0f;
        is_stronger |= strength > seen + (is_settling ? rise + MODEL_SETTLING_SLACK : rise);
        if (strength > seen && (is_settling || trips->finding == MODEL_INSPECT)) {
            trips->seen[place] = strength;
        }
    }
    return is_stronger;
}

/* From the sensors as they are now, and the readings that have not expired. */
static void model_inspect(model_watch *watch, const model_observation *now)
{
    model_inspection *inspection = &watch->inspection;

    model_start_without_request(inspection, now);
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        if (watch->trips.is_held[variable]) {
            inspection->known[variable] = 1;
            inspection->values[variable] = watch->trips.values[variable];
        }
    }
    inspection->here = watch->trips.place;
    inspection->limits.max_steps = MODEL_NO_LIMIT;
#if MODEL_N_FOLLOWED
    inspection->has_history = model_find_evidence(&watch->detection.history, inspection->evidence);
#endif
    model_believe_anew(inspection);
    model_choose(inspection);
}

/* What an inspection finds now. No reading explains the baseline's alarm away. */
MODEL_OUT_OF_LINE static int model_conclusion(model_watch *watch, const model_observation *now)
{
    const model_inspection *inspection = &watch->inspection;
    const model_limits *limits = &watch->limits;
    int readings = model_survey(&watch->trips), best, is_unknown, is_fault, is_sure;
    int is_amiss = watch->detection.is_alarm || readings & MODEL_ANY_UNUSUAL;
    int may_ask = limits->max_steps < 0 || watch->trips.steps < limits->max_steps;
    float confidence;

    model_inspect(watch, now);
    best = model_diagnosis(inspection);
    confidence = inspection->probabilities[best];
    is_unknown = model_is_unknown(inspection);
    is_fault = best != MODEL_HEALTHY && !is_unknown;
    is_sure = limits->confidence >= 0.0f && confidence >= limits->confidence * MODEL_TIED;
    if (inspection->wanted != MODEL_DONE && may_ask && !(is_sure && (is_fault || readings))) {
        watch->trips.wanted = inspection->wanted;
        return MODEL_INSPECT;
    }
    if (!is_amiss && !readings) {
        return MODEL_HEALTHY;
    }
    if (is_fault && (is_sure || is_amiss)) {
        return confidence >= MODEL_LEAST_CONFIDENCE ? best : MODEL_UNKNOWN_CONDITION;
    }
    is_amiss &= watch->detection.baseline_filter.is_alarm || readings != MODEL_ANY_READ;
    return is_unknown || is_amiss ? MODEL_UNKNOWN_CONDITION : MODEL_HEALTHY;
}

static void model_settle(model_watch *watch, int finding)
{
    model_trips *trips = &watch->trips;

    trips->finding = finding;
    trips->rival = MODEL_NOTHING;
    trips->rests_on_readings = finding != MODEL_HEALTHY && !watch->detection.is_alarm;
    trips->steps = finding == MODEL_INSPECT ? trips->steps : 0;
}

/* Readings from before the evidence came cannot explain it away, so they are dropped. */
MODEL_OUT_OF_LINE static void model_begin_trip(model_watch *watch, const model_observation *now)
{
    model_trips *trips = &watch->trips;

    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        if (MODEL_ABSOLUTE(trips->ages[variable]) > 0.0f) {
            trips->is_held[variable] = 0;
        }
    }
    MODEL_ROLLED for (int place = 0; place < MODEL_BASELINE_SIZE + MODEL_N_LEADS; place++) {
        int is_scored = now->is_new && now->strengths[place] > 0.0f;
        trips->seen[place] = is_scored ? now->strengths[place] : 0.0f;
    }
    trips->rows = trips->place = 0;
    model_settle(watch, model_conclusion(watch, now));
}

static void model_go_on(model_watch *watch, const model_observation *now)
{
    model_trips *trips = &watch->trips;

    if (!model_is_nan(now->row[trips->wanted])) {
        int place = model_place_of((int)trips->wanted);
        trips->steps++;
        trips->place = place == MODEL_ANYWHERE ? trips->place : place;
    }
    model_settle(watch, model_conclusion(watch, now));
}

/* Whether a review challenges the finding. The last rows of an alarm look healthy, so only
 * strong evidence can take a fault's name away. */
static int model_is_news(const model_watch *watch, const model_observation *now, int found)
{
    int finding = (int)watch->trips.finding, is_strong = 0;

    MODEL_ROLLED for (int place = 0; place < MODEL_BASELINE_SIZE + MODEL_N_LEADS; place++) {
        is_strong |= now->is_new && now->strengths[place] > MODEL_STRONG;
    }
    if (found == MODEL_INSPECT) {
        return is_strong && finding >= 0 && finding != MODEL_HEALTHY &&
               watch->inspection.probabilities[finding] < MODEL_RULED_OUT;
    }
    return is_strong || found != MODEL_UNKNOWN_CONDITION ||
           model_diagnosis(&watch->inspection) != MODEL_HEALTHY ||
           model_survey(&watch->trips) & MODEL_ANY_UNUSUAL;
}

/* Diagnoses anew from what is at hand, since a fault shows more clearly as it goes on. */
static void model_review(model_watch *watch, const model_observation *now, int at_once)
{
    int found = model_conclusion(watch, now);

    if (!model_is_news(watch, now, found)) {
        watch->trips.rival = MODEL_NOTHING;
    } else if (!at_once && found != watch->trips.rival) {
        watch->trips.rival = found;
    } else if (found == MODEL_INSPECT) {
        model_begin_trip(watch, now);
    } else {
        model_settle(watch, found);
    }
}

static void model_take_observation(model_watch *watch, const model_observation *now)
{
    model_trips *trips = &watch->trips;
    int is_alarm = watch->detection.is_alarm, is_round = now->has_readings && !trips->was_read;
    int at_once = is_round || (now->is_new && MODEL_WATCH_STEP <= 0.0f), is_stronger, readings;

    if (!is_alarm && !trips->rests_on_readings && trips->finding != MODEL_INSPECT) {
        trips->finding = MODEL_NOTHING;
    }
    model_store_readings(trips, now);
    is_stronger = now->is_new && model_is_stronger(trips, now);
    readings = model_survey(trips);
    if (trips->finding == MODEL_NOTHING) {
        if (is_alarm || readings & MODEL_ANY_UNUSUAL) {
            model_begin_trip(watch, now);
        }
    } else if (trips->finding == MODEL_INSPECT) {
        if (now->has_readings) {
            model_go_on(watch, now);
        }
    } else if ((is_stronger && is_alarm) || (trips->rests_on_readings && !readings)) {
        model_begin_trip(watch, now);
    } else if (trips->finding == MODEL_HEALTHY && watch->detection.baseline_filter.is_alarm) {
        model_settle(watch, MODEL_UNKNOWN_CONDITION);
    } else if (at_once || (now->is_new && trips->rows % MODEL_REVIEW_ROWS == 0)) {
        model_review(watch, now, at_once);
    }
}

/* Following the installed sensors, step for step as in gcdt_core.watching.detection. The tables:
 *   sensors      the variable that each channel of the sensor checks stands for
 *   jumps        for each, the largest usual step between readings, as a share of the reading
 *   lead_limits  for each class, the log odds over health that healthy rows stay under
 */

/* How well the sensors show the plant after a row, from best to worst. */
enum { MODEL_GOOD, MODEL_UNCERTAIN, MODEL_UNCLEAR, MODEL_COLD, MODEL_PARTLY_BAD, MODEL_BAD };

/* What fault detection makes of one row. */
typedef struct {
    const model_real *row;
    model_real held[MODEL_N_INPUTS]; /* each sensor's latest value; NaN if it is not believed */
    float strengths[MODEL_BASELINE_SIZE + MODEL_N_LEADS]; /* if it is new */
    float seconds;
    int quality, is_new, has_readings, is_complete;
} model_observation;

/* Moves the clock on, and returns by how much. A row that is a little late brings nothing new. */
static float model_advance(
    model_detection *detection, model_observation *now, const model_real *values)
{
    int is_empty = 1, is_far_back = 1, is_aside;
    float elapsed;

    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_CHECKED; sensor++) {
        is_empty &= model_is_nan(values[sensor]);
    }
    is_aside = is_empty && now->has_readings;
    now->seconds = MODEL_WATCH_STEP > 0.0f ? now->seconds : (float)!is_aside;
    elapsed = detection->behind += now->seconds;
    detection->unscored += now->seconds;
    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_CHECKED; sensor++) {
        is_far_back &= elapsed < -model_check_patience[sensor];
    }
    if (!is_empty && (is_far_back || !detection->has_begun)) {
        model_forget_readings(&detection->checks);
        elapsed = 1.0f;
    } else if (!detection->has_begun || elapsed <= (is_aside ? MODEL_LIFETIME : 0.0f)) {
        return 0.0f;
    }
    detection->has_begun = 1;
    detection->behind = 0.0f;
    return elapsed;
}

/* Another unit keeps a sensor's noise in proportion. Noise about zero does not, and is real. */
static void model_accept_noise_about_zero(model_sensor_memory *checks, int sensor, float before)
{
    float value = (float)checks->held[sensor], floor = model_check_floor[sensor];
    float size = MODEL_ABSOLUTE(value), step = MODEL_ABSOLUTE(value - before);

    if (size < floor && MODEL_ABSOLUTE(before) < floor && step > model_jumps[sensor] * size &&
        checks->statuses[sensor] != MODEL_SENSOR_WRONG_SCALE) {
        checks->strikes[sensor] = 0;
    }
}

/* Runs the sensor checks. `fresh` becomes the row without the values that are not believed. */
static void model_screen(model_detection *detection, model_observation *now, model_real *fresh)
{
    model_sensor_memory *checks = &detection->checks;
    model_real values[MODEL_N_CHECKED];
    float before[MODEL_N_CHECKED];
    int n_failed = 0, had_gap;
    float elapsed;

    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_CHECKED; sensor++) {
        values[sensor] = now->row[model_sensors[sensor]];
        before[sensor] = (float)checks->held[sensor];
    }
    elapsed = model_advance(detection, now, values);
    had_gap = model_check_sample(checks, elapsed, values) & MODEL_HAD_GAP;
    now->quality = MODEL_GOOD;
    now->is_new = 0;
    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_CHECKED; sensor++) {
        int variable = (int)model_sensors[sensor], status = checks->statuses[sensor];
        int has_failed = status >= MODEL_SENSOR_SILENT, is_doubted, quality;

        model_accept_noise_about_zero(checks, sensor, before[sensor]);
        is_doubted = status == MODEL_SENSOR_SUSPECT || checks->strikes[sensor];
        if (model_jumps[sensor] > 1.0f && checks->ages[sensor] <= 0.0f &&
            !checks->repeats[sensor]) {
            is_doubted = checks->strikes[sensor] > 3 * MODEL_STRIKE; /* it passes near zero */
        }
        quality = status == MODEL_SENSOR_RESTING ? MODEL_UNCLEAR : is_doubted;
        fresh[variable] = (model_real)model_nan();
        if (!has_failed && !is_doubted) {
            now->held[variable] = checks->held[sensor];
            if (checks->ages[sensor] <= 0.0f) {
                fresh[variable] = checks->held[sensor];
                now->is_new = elapsed > 0.0f;
            }
        }
        n_failed += has_failed;
        now->quality = quality > now->quality ? quality : now->quality;
    }
    if (n_failed) {
        now->quality = n_failed == MODEL_N_CHECKED ? MODEL_BAD : MODEL_PARTLY_BAD;
    }
    if (had_gap || n_failed) {
        detection->steady = 0;
    }
    if (now->is_new && detection->steady < MODEL_RECOVERY_ROWS) {
        detection->steady++;
    }
    now->is_complete = now->quality == MODEL_GOOD && detection->steady >= MODEL_RECOVERY_ROWS;
    if (!n_failed && detection->steady < MODEL_WARM_UP_ROWS) {
        now->quality = MODEL_COLD;
    }
}

/* The baseline's score of a new row. It also carries the history on. */
MODEL_OUT_OF_LINE static float model_score_health(
    model_detection *detection, model_observation *now, model_real *fresh)
{
    model_baseline_findings findings;
    float score, wait = MODEL_ABSOLUTE(detection->unscored);

    if (MODEL_BASELINE_LONGEST_STEP > 0.0f && wait > MODEL_BASELINE_LONGEST_STEP) {
        model_baseline_start(&detection->baseline);
    }
    score = model_score_row(&detection->baseline, fresh, &findings);
    detection->suspect = model_chief_suspect(&findings);
    MODEL_EACH(input) {
        now->strengths[input] = findings.strengths[input];
    }
#if MODEL_N_FOLLOWED
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        model_real value = now->row[variable];
        fresh[variable] = model_is_nan(value) ? value : now->held[variable];
    }
    model_history_step(&detection->history, fresh, detection->unscored);
#endif
    detection->unscored = 0.0f;
    return score;
}

static void model_start_without_request(model_inspection *inspection, const model_observation *now)
{
    model_limits limits;

    limits.confidence = limits.max_seconds = MODEL_NO_LIMIT;
    limits.max_steps = 0;
    model_start(inspection, now->held, &limits);
}

/* The greatest of the classes' leads over health, as a share of its limit. */
static float model_score_faults(model_inspection *inspection, model_observation *now)
{
    float score = 0.0f;
#if MODEL_N_LEADS
    float *leads = now->strengths + MODEL_BASELINE_SIZE, health;

    model_start_without_request(inspection, now);
    MODEL_ROLLED for (int label = 0; label < MODEL_N_LEADS; label++) {
        float share = inspection->probabilities[label];
        leads[label] = model_log(share > MODEL_LEAST_PROBABILITY ? share : MODEL_LEAST_PROBABILITY);
    }
    health = leads[MODEL_HEALTHY];
    MODEL_ROLLED for (int label = 0; label < MODEL_N_LEADS; label++) {
        leads[label] = (leads[label] - health) / model_lead_limits[label];
        score = leads[label] > score ? leads[label] : score;
    }
#endif
    (void)inspection;
    (void)now;
    return score;
}

/* The alarm filter with two classes, quiet and alarm. Only a complete view clears an alarm. */
MODEL_OUT_OF_LINE static void model_filter(model_alarm_filter *filter, float score, int is_complete)
{
    float margin = MODEL_ALARM_STEEPNESS * (score - 1.0f);

    margin = margin < MODEL_LEAST_MARGIN ? MODEL_LEAST_MARGIN : model_bounded(margin, MODEL_CAP);
    filter->evidence = model_cusum(filter->evidence, filter->is_alarm ? -margin : margin);
    if (filter->is_alarm && !is_complete) {
        filter->evidence = 0.0f;
    }
    if (filter->evidence >= MODEL_THRESHOLD) {
        filter->is_alarm = !filter->is_alarm;
        filter->evidence = 0.0f;
    }
}

static void model_detect(model_watch *watch, model_observation *now)
{
    model_detection *detection = &watch->detection;
    model_real fresh[MODEL_N_INPUTS];

    now->has_readings = 0;
    MODEL_ROLLED for (int variable = 0; variable < MODEL_N_INPUTS; variable++) {
        model_real value = now->row[variable];
        now->held[variable] = (model_real)model_nan();
        fresh[variable] = model_is_sentinel(variable, value) ? now->held[variable] : value;
        now->has_readings |= !model_monitored[variable] && !model_is_nan(value);
    }
    model_screen(detection, now, fresh);
    if (!detection->filter.is_alarm && detection->filter.evidence > 0.0f &&
        now->quality < MODEL_UNCLEAR) {
        int is_much = MODEL_THRESHOLD > MODEL_FEWEST_ALARM_ROWS &&
                      detection->filter.evidence >= MODEL_FEWEST_ALARM_ROWS;
        now->quality = is_much ? MODEL_UNCLEAR : now->quality + 1; /* health is in doubt */
    }
    if (now->is_new) {
        float health = model_score_health(detection, now, fresh);
        float faults = model_score_faults(&watch->inspection, now);
        model_filter(&detection->baseline_filter, health, now->is_complete);
        model_filter(&detection->filter, health > faults ? health : faults, now->is_complete);
        detection->is_alarm = detection->filter.is_alarm | detection->baseline_filter.is_alarm;
    }
}

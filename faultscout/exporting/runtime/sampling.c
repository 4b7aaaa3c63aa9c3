/* One sample at a time into the rings, step for step as in ugv_sim.detection.runtime.sampling.
 * Samples are resampled to ticks, a hop is a few ticks, and each hop ends a window.
 */

/* What a sample comes to. From MODEL_PARKED on, it ends a window. */
enum {
    MODEL_DROPPED,
    MODEL_INCOMPLETE,
    MODEL_PAUSED,
    MODEL_FILLING,
    MODEL_BETWEEN_WINDOWS,
    MODEL_PARKED,
    MODEL_PARTLY_DRIVEN,
    MODEL_DRIVEN
};

#define MODEL_HOPS_TO_FILL (MODEL_WINDOW_HOPS + (MODEL_LEAD_TICKS > 0))

MODEL_SMALL MODEL_OUT_OF_LINE static void model_restart(model_detector *detector)
{
    detector->ticks = detector->hops = detector->ring_tick = detector->ring_hop = 0;
#if MODEL_N_BANDS
    detector->n_ahead = 0;
#endif
    detector->has_fix = 0;
    detector->due = 0.0f;
    MODEL_ROLLED for (int command = 0; command < MODEL_N_COMMANDS; command++) {
        detector->idle[command] = MODEL_WINDOW_TICKS;
    }
#if MODEL_HAS_POSE
    model_forget_travel(detector);
#endif
}

static int16_t model_next_place(int16_t place, int size)
{
    return (int16_t)(place + 1 < size ? place + 1 : 0);
}

/* Returns whether this tick ends a hop. */
static int model_tick(model_detector *detector)
{
    MODEL_ROLLED for (int place = 0; place < MODEL_N_WHEEL_CHANNELS; place++) {
        float value = (float)detector->checks.held[model_wheel_channels[place]];
        value -= place < MODEL_N_COMMANDS ? MODEL_NEUTRAL : 0.0f;
#if MODEL_HAS_POSE
        detector->wheel_sums[place] += value;
#endif
        if (place >= MODEL_N_COMMANDS) {
            continue;
        }
        if (MODEL_ABSOLUTE(value) > model_driven_above[place]) {
            detector->idle[place] = 0;
        } else if (detector->idle[place] < MODEL_WINDOW_TICKS) {
            detector->idle[place]++;
        }
    }
#if MODEL_N_SENSORS
    model_note_readings(detector);
#endif
    detector->ring_tick = model_next_place(detector->ring_tick, MODEL_RING_TICKS);
    detector->ticks = model_next_place(detector->ticks, MODEL_HOP_TICKS);
    if (detector->ticks > 0) {
        return 0;
    }
#if MODEL_HAS_POSE
    model_note_motion(detector);
#endif
#if MODEL_N_BANDS
    detector->n_ready = detector->n_ahead;
    detector->n_ahead = 0;
#endif
    detector->ring_hop = model_next_place(detector->ring_hop, MODEL_WINDOW_HOPS);
    if (detector->hops < MODEL_HOPS_TO_FILL) {
        detector->hops++;
    }
    return 1;
}

MODEL_SMALL static int model_how_driven(const model_detector *detector)
{
    int n_driven = 0;
    MODEL_ROLLED for (int command = 0; command < MODEL_N_COMMANDS; command++) {
        n_driven += detector->idle[command] < MODEL_WINDOW_TICKS;
    }
    if (n_driven == MODEL_N_COMMANDS) {
        return MODEL_DRIVEN;
    }
    return n_driven ? MODEL_PARTLY_DRIVEN : MODEL_PARKED;
}

/* Gives the latest values to each tick that is nearest to this sample. */
MODEL_SMALL static int model_advance(model_detector *detector, float elapsed)
{
    float pace = elapsed / MODEL_TICK, due = detector->due + pace;
    int ends_hop = 0;

    MODEL_ROLLED for (; due >= 0.5f; due -= 1.0f) {
        ends_hop |= model_tick(detector);
    }
    /* Near the training rate the ticks lock on to the samples, so that jitter repeats none. */
    detector->due = MODEL_ABSOLUTE(pace - 1.0f) < 0.5f ? due * MODEL_PULL : due;
    detector->pace += MODEL_PACE_MEMORY * (pace - detector->pace);
    if (MODEL_N_BANDS > 0 && detector->pace > MODEL_SLOWEST_PACE) {
        model_restart(detector); /* repeated values would give a false spectrum */
        return MODEL_INCOMPLETE;
    }
    if (detector->hops < MODEL_HOPS_TO_FILL) {
        return MODEL_FILLING;
    }
    return ends_hop ? model_how_driven(detector) : MODEL_BETWEEN_WINDOWS;
}

/* As when a robot parks, and its controller stops publishing. */
MODEL_SMALL static int model_only_commands_are_silent(const model_detector *detector)
{
    int n_others = 0;
    MODEL_ROLLED for (int channel = 0; channel < MODEL_N_INPUTS; channel++) {
        n_others += detector->checks.statuses[channel] >= MODEL_SENSOR_SILENT;
    }
    MODEL_ROLLED for (int command = 0; command < MODEL_N_COMMANDS; command++) {
        int status = detector->checks.statuses[model_wheel_channels[command]];
        n_others -= status == MODEL_SENSOR_SILENT;
    }
    return n_others == 0;
}

/* Moves the clock on. Returns the seconds that have passed, or -1 to drop the sample. */
MODEL_SMALL static float model_clock(model_detector *detector, float seconds)
{
    const float window = MODEL_TICK * (float)MODEL_WINDOW_TICKS;
    float elapsed = detector->behind + seconds;

    if (MODEL_MAGNITUDE(seconds) >= MODEL_MAGNITUDE(MODEL_HUGE)) {
        return -1.0f;
    }
    if (elapsed < 0.0f && elapsed > -window) {
        detector->behind = elapsed;
        return -1.0f;
    }
    detector->behind = 0.0f;
    if (elapsed >= 0.0f && elapsed <= window) {
        return elapsed;
    }
    model_forget_readings(&detector->checks);
    detector->pace = 1.0f;
    return 0.0f;
}

MODEL_SMALL MODEL_OUT_OF_LINE static int model_take_sample(
    model_detector *detector, float seconds, const model_real *values)
{
    float elapsed = model_clock(detector, seconds);
    float fix_age = detector->checks.ages[model_pose[0]] + elapsed;
    int seen, outcome;

    if (elapsed < 0.0f) {
        return MODEL_DROPPED;
    }
    seen = model_check_sample(&detector->checks, elapsed, values);
    if (seen & (MODEL_HAD_GAP | MODEL_ANY_FAILED)) {
        model_restart(detector);
        elapsed = MODEL_TICK;
    }
    if (seen & MODEL_ANY_FAILED) {
        return model_only_commands_are_silent(detector) ? MODEL_PAUSED : MODEL_INCOMPLETE;
    }
    if (!(seen & MODEL_ANY_NEW) && elapsed <= 0.0f) {
        return MODEL_DROPPED;
    }
    if (!(seen & MODEL_HAD_GAP)) {
        detector->gaps = 0;
    } else if (detector->gaps == MODEL_GAPS_IN_A_ROW || ++detector->gaps == MODEL_GAPS_IN_A_ROW) {
        return MODEL_INCOMPLETE; /* samples come too slowly ever to fill a window */
    }
#if MODEL_HAS_POSE
    if (!model_follow_pose(detector, fix_age)) {
        model_restart(detector);
    }
#else
    (void)fix_age;
#endif
    outcome = model_advance(detector, elapsed);
    if (outcome >= MODEL_PARKED && seen & 1 << MODEL_SENSOR_SUSPECT) {
        return MODEL_BETWEEN_WINDOWS;
    }
    return outcome == MODEL_DRIVEN && seen & 1 << MODEL_SENSOR_RESTING ? MODEL_PARTLY_DRIVEN
                                                                       : outcome;
}

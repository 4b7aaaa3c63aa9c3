/* Whether each channel can be believed, step for step as in
 * faultscout_base.monitoring.sensor_checks. Each table model_check_... is the field of that name
 * of SensorLimits, which says what it holds.
 */

#define MODEL_HUGE 1e30f
#define MODEL_HAD_GAP (1 << 8) /* beside the statuses, in what model_check_sample returns */
#define MODEL_ANY_NEW (1 << 9)
#define MODEL_ANY_FAILED (0xff & ~((1 << MODEL_SENSOR_SILENT) - 1))

static void model_forget_readings(model_sensor_memory *memory)
{
    MODEL_ROLLED for (int channel = 0; channel < MODEL_N_CHECKED; channel++) {
        memory->ages[channel] = MODEL_HUGE;
#if MODEL_CHECKS_PACE
        memory->paces[channel] = 1.0f;
#endif
    }
}

static int model_is_code(int channel, model_real value)
{
    if (value >= (model_real)MODEL_HUGE || value <= -(model_real)MODEL_HUGE) {
        return 1;
    }
    return (value < model_check_lowest[channel] || value > model_check_highest[channel]) &&
           model_find_sentinel(value) >= 0;
}

/* A reading's magnitude or, for a cumulative channel, that of its change a second. */
static float model_size(const model_sensor_memory *memory, int channel, model_real value)
{
    float age = memory->ages[channel], interval = model_check_interval[channel], step, wrapped;

    if (!model_check_is_cumulative[channel]) {
        return MODEL_ABSOLUTE((float)value);
    }
    if (age > model_check_patience[channel]) {
        return 0.0f;
    }
    step = MODEL_ABSOLUTE((float)(value - memory->held[channel]));
    wrapped = MODEL_ABSOLUTE(step - model_check_period[channel]);
    return (wrapped < step ? wrapped : step) / (age > interval ? age : interval);
}

static void model_count_strikes(model_sensor_memory *memory, int channel, float size)
{
    int strikes = memory->strikes[channel];
    float weight = strikes ? MODEL_PACE_MEMORY : 1.0f;

    if (size < model_check_floor[channel] || size > model_check_ceiling[channel]) {
        strikes += MODEL_STRIKE;
    } else if (strikes-- == 0) {
        return;
    }
    strikes = strikes < MODEL_MOST_STRIKES ? strikes : MODEL_MOST_STRIKES;
    memory->strikes[channel] = (uint8_t)strikes;
    size = size / model_check_usual_size[channel];
    memory->scale = (1.0f - weight) * memory->scale + weight * (size < 1e12f ? size : 1e12f);
}

/* Holds the reading and returns MODEL_SENSOR_SOUND, or else returns why it is not believed. */
static int model_hold_reading(model_sensor_memory *memory, int channel, model_real value)
{
    float size, witness = (float)memory->held[model_check_witness[channel]];

    if (model_is_code(channel, value)) {
        return MODEL_SENSOR_SENTINEL;
    }
    size = model_size(memory, channel, value);
    if (size > 0.0f) {
        model_count_strikes(memory, channel, size);
    }
    if (size > model_check_impossible[channel]) {
        return MODEL_SENSOR_WRONG_SCALE;
    }
#if MODEL_CHECKS_PACE
    if (model_check_is_paced[channel] && memory->ages[channel] < MODEL_HUGE) {
        float age = memory->ages[channel], patience = model_check_patience[channel];
        float pace = (age < patience ? age : patience) / model_check_interval[channel];
        memory->paces[channel] += MODEL_PACE_MEMORY * (pace - memory->paces[channel]);
    }
#endif
    if (value < memory->held[channel] || value > memory->held[channel]) {
        memory->repeats[channel] = 0;
    } else if (MODEL_ABSOLUTE(witness) >= model_check_idle_below[channel]) {
        if (memory->repeats[channel] < UINT16_MAX) {
            memory->repeats[channel]++;
        }
    } else if (memory->statuses[channel] != MODEL_SENSOR_FROZEN) {
        memory->repeats[channel] = 0;
    }
    memory->held[channel] = value;
    memory->ages[channel] = 0.0f;
    return MODEL_SENSOR_SOUND;
}

/* `of_reading` is why this sample's reading was not believed; else MODEL_SENSOR_SOUND. */
static int model_status(const model_sensor_memory *memory, int channel, int of_reading)
{
    int strikes = memory->strikes[channel], before = memory->statuses[channel];
    uint32_t repeats = memory->repeats[channel];

    if (strikes >= MODEL_FAILING_STRIKES || (strikes && before == MODEL_SENSOR_WRONG_SCALE)) {
        return MODEL_SENSOR_WRONG_SCALE;
    }
    if (memory->ages[channel] > model_check_patience[channel]) {
        int status = before == MODEL_SENSOR_SENTINEL ? before : MODEL_SENSOR_SILENT;
        return of_reading > status ? of_reading : status;
    }
#if MODEL_CHECKS_PACE
    if (memory->paces[channel] > MODEL_SLOWEST_PACE) {
        return MODEL_SENSOR_SLOW;
    }
#endif
    if (repeats) {
        float size = MODEL_ABSOLUTE((float)memory->held[channel]);
        int place = 3 * channel + (size <= 0.0f ? 1 : size >= model_check_top[channel] ? 2 : 0);
        uint32_t usual = model_check_usual_repeats[place];
        if (repeats > usual && model_check_may_rest[place]) {
            return MODEL_SENSOR_RESTING;
        }
        if (repeats > usual) {
            int is_frozen = repeats > MODEL_REPEAT_FACTOR * usual + MODEL_SPARE_REPEATS;
            return is_frozen ? MODEL_SENSOR_FROZEN : MODEL_SENSOR_SUSPECT;
        }
    }
    return strikes > MODEL_STRIKE ? MODEL_SENSOR_SUSPECT : MODEL_SENSOR_SOUND;
}

/* Takes in a sample. Returns a bit for each status seen, MODEL_HAD_GAP and MODEL_ANY_NEW. */
static int model_check_sample(model_sensor_memory *memory, float elapsed, const model_real *values)
{
    int seen = 0;

    MODEL_ROLLED for (int channel = 0; channel < MODEL_N_CHECKED; channel++) {
        int status = MODEL_SENSOR_SOUND;
        memory->ages[channel] += elapsed;
        seen |= memory->ages[channel] > model_check_patience[channel] ? MODEL_HAD_GAP : 0;
        if (memory->ages[channel] > 0.0f && !model_is_nan(values[channel])) {
            status = model_hold_reading(memory, channel, values[channel]);
            seen |= status == MODEL_SENSOR_SOUND ? MODEL_ANY_NEW : 0;
        }
        status = model_status(memory, channel, status);
        memory->statuses[channel] = (uint8_t)status;
        seen |= 1 << status;
    }
    return seen;
}

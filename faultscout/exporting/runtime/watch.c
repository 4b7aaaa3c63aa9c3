/* The watch's verdict after each row, as in gcdt_core.watching.monitor_events. */

/* Whether a sensor has failed that has not been named since health was last seen. */
static int model_take_news(model_watch *watch)
{
    int is_news = 0;
    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_CHECKED; sensor++) {
        watch->named[sensor] = watch->named[sensor] && watch->verdict != MODEL_HEALTHY;
        if (watch->detection.checks.statuses[sensor] >= MODEL_SENSOR_SILENT) {
            is_news |= !watch->named[sensor];
            watch->named[sensor] = 1;
        }
    }
    return is_news;
}

/* An alarm outranks a failed sensor, except for one row in which the failure is news. */
static int model_verdict(const model_watch *watch, int quality, int is_news)
{
    int finding = (int)watch->trips.finding, before = (int)watch->verdict;

    if (finding != MODEL_NOTHING && finding != MODEL_HEALTHY && quality != MODEL_BAD) {
        return is_news ? MODEL_NO_DATA : finding;
    }
    if (quality == MODEL_COLD && before == MODEL_HEALTHY) {
        return MODEL_WARMING_UP;
    }
    if (quality == MODEL_UNCERTAIN || quality == MODEL_COLD) {
        int was_alarm = before >= 0 ? before != MODEL_HEALTHY : before <= MODEL_UNKNOWN_CONDITION;
        return was_alarm ? MODEL_CANNOT_TELL : before;
    }
    if (quality == MODEL_UNCLEAR) {
        return MODEL_CANNOT_TELL;
    }
    return quality == MODEL_GOOD ? MODEL_HEALTHY : MODEL_NO_DATA;
}

void model_watch_start(model_watch *watch, const model_limits *limits)
{
    model_clear(watch, sizeof *watch);
    model_forget_readings(&watch->detection.checks);
    watch->limits.confidence = limits ? limits->confidence : 0.95f;
    watch->limits.max_steps = limits ? limits->max_steps : 10;
    watch->detection.suspect = MODEL_DONE;
    watch->trips.finding = MODEL_NOTHING;
    watch->verdict = MODEL_WARMING_UP;
}

int model_watch_push(model_watch *watch, float seconds, const model_real values[MODEL_N_INPUTS])
{
    model_observation now;

    now.row = values;
    now.seconds = seconds;
    model_detect(watch, &now);
    model_take_observation(watch, &now);
    watch->verdict = model_verdict(watch, now.quality, model_take_news(watch));
    return (int)watch->verdict;
}

int model_watch_request(const model_watch *watch)
{
    return watch->verdict == MODEL_INSPECT ? (int)watch->trips.wanted : MODEL_DONE;
}

int model_watch_suspect(const model_watch *watch)
{
    return (int)watch->detection.suspect;
}

int model_sensor_status(const model_watch *watch, int input)
{
    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_CHECKED; sensor++) {
        if ((int)model_sensors[sensor] == input) {
            return watch->detection.checks.statuses[sensor];
        }
    }
    return MODEL_SENSOR_SOUND;
}

#if MODEL_IS_RAW

/* The vehicle paper's window: each tick, oldest first, less the first one's pose. */
static void model_window_features(const model_detector *detector, model_feature *features)
{
    const int width = MODEL_N_MOTION + MODEL_N_SENSORS;
#if MODEL_HAS_POSE
    MODEL_ROLLED for (int signal = 0; signal < 3; signal++) {
        float moved = 0.0f;
        features[signal] = 0;
        MODEL_ROLLED for (int step = 1; step < MODEL_WINDOW_TICKS; step++) {
            moved += model_motion_at(detector, MODEL_WINDOW_TICKS - 1 - step)[signal];
            features[step * width + signal] = (model_feature)moved;
        }
    }
#endif
#if MODEL_N_SENSORS
    MODEL_ROLLED for (int step = 0; step < MODEL_WINDOW_TICKS; step++) {
        model_feature *readings = features + step * width + MODEL_N_MOTION;
        MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_SENSORS; sensor++) {
            readings[sensor] = (model_feature)model_reading_at(detector, 0, step, sensor);
        }
    }
#endif
}

#else

static void model_window_features(const model_detector *detector, model_feature *features)
{
#if MODEL_HAS_POSE
    model_motion_features(detector, features);
    features += MODEL_N_SPANS * MODEL_N_MOTION + 1;
#endif
#if MODEL_N_SENSORS
    model_sensor_features(detector, features);
#endif
}

#endif

/* Out of line, like the other stages, so that no two of them hold stack at the same time. */
MODEL_SMALL MODEL_OUT_OF_LINE static void model_classify_window(
    model_detector *detector, const model_feature *features, int outcome)
{
    int likeliest = model_classify(features, detector->logits);
    detector->verdict = (int16_t)model_next_verdict(detector, likeliest, outcome);
}

#if MODEL_N_BANDS
MODEL_OUT_OF_LINE /* lest the features hold stack while the spectra are worked out */
#endif
static void model_end_window(model_detector *detector, int outcome)
{
    model_feature features[MODEL_N_FEATURES];

    model_window_features(detector, features);
    model_classify_window(detector, features, outcome);
#if MODEL_HAS_BASELINE
    if (outcome != MODEL_PARKED) {
        model_weigh_novelty(detector, features, outcome);
    }
#endif
}

MODEL_SMALL void model_start(model_detector *detector)
{
    model_clear(detector, sizeof *detector);
    detector->behind = MODEL_HUGE; /* so that the first sample comes after a gap */
    detector->current = MODEL_HEALTHY;
    detector->verdict = MODEL_WARMING_UP;
}

MODEL_SMALL int model_push(
    model_detector *detector, float seconds, const model_real values[MODEL_N_INPUTS])
{
    int outcome = model_take_sample(detector, seconds, values);

#if MODEL_N_BANDS
    model_summarise_sensors(detector, outcome >= MODEL_PARKED);
#endif
    if (outcome >= MODEL_INCOMPLETE && outcome <= MODEL_FILLING) {
        model_interrupt(detector, outcome);
    } else if (outcome >= MODEL_PARKED) {
        model_end_window(detector, outcome);
    }
#if MODEL_HAS_BASELINE
    if (outcome > MODEL_INCOMPLETE && outcome != MODEL_BETWEEN_WINDOWS) {
        model_overrule(detector);
    }
#endif
    return detector->verdict;
}

int model_sensor_status(const model_detector *detector, int input)
{
    return detector->checks.statuses[input];
}

float model_sensor_scale(const model_detector *detector)
{
    return detector->checks.scale;
}

MODEL_SMALL void model_probabilities(
    const model_detector *detector, float probabilities[MODEL_N_CLASSES])
{
    model_probabilities_of(detector->logits, probabilities);
}

/* The features of sensors, step for step as in ugv_sim.detection.runtime.features. The tables:
 *   whitening  what decorrelates the sensors' means
 *   taper      for each tick of the window
 *   roots      the real parts of exp(-2 pi i k / size), then the imaginary parts
 *   bands      power is summed between these bins of the spectrum
 */

typedef struct {
    float real, imaginary;
} model_complex;

/* 127 + log2 of a power, exact at powers of two and linear between: its bits. */
static float model_loudness(float power)
{
    return (float)(int32_t)model_bits_of(power + MODEL_QUIETEST) * (1.0f / 8388608.0f);
}

/* The successor of `index` when counting with the bits in reverse order. */
static int model_next_reversed(int index)
{
    int bit = MODEL_N_BINS >> 1;
    MODEL_ROLLED for (; index & bit; bit >>= 1) {
        index ^= bit;
    }
    return index | bit;
}

/* Radix 2, in place. Bins come in bit-reversed order and leave in order. */
static void model_fourier_transform(model_complex *bins)
{
    MODEL_ROLLED for (int half = 1; half < MODEL_N_BINS; half *= 2) {
        MODEL_ROLLED for (int offset = 0; offset < half; offset++) {
            int root = offset * (MODEL_N_BINS / (2 * half));
            float cosine = model_roots[root], sine = model_roots[MODEL_N_BINS / 2 + root];
            MODEL_ROLLED for (int32_t at = offset; at < MODEL_N_BINS; at += 2 * half) {
                model_complex *low = bins + at, *high = low + half;
                float real = cosine * high->real - sine * high->imaginary;
                float imaginary = cosine * high->imaginary + sine * high->real;
                high->real = low->real - real;
                high->imaginary = low->imaginary - imaginary;
                low->real += real;
                low->imaginary += imaginary;
            }
        }
    }
}

static float model_mean_of_latest(const model_detector *detector, int age, int sensor, int n_ticks)
{
    float total = 0.0f;
    MODEL_ROLLED for (int step = MODEL_WINDOW_TICKS - n_ticks; step < MODEL_WINDOW_TICKS; step++) {
        total += model_reading_at(detector, age, step, sensor);
    }
    return total / (float)n_ticks;
}

/* One sensor's summary of the window that ended `age` ticks ago. */
MODEL_OUT_OF_LINE static void model_summarise(model_detector *detector, int age, int sensor)
{
    model_complex bins[MODEL_N_BINS];
    float *summary = detector->summaries[sensor], variance = 0.0f;
    float mean = model_mean_of_latest(detector, age, sensor, MODEL_WINDOW_TICKS);

    MODEL_ROLLED for (int step = 0, place = 0; step < MODEL_N_BINS; step++) {
        bins[place].real = bins[place].imaginary = 0.0f;
        if (step < MODEL_WINDOW_TICKS) {
            float deviation = model_reading_at(detector, age, step, sensor) - mean;
            variance += deviation * deviation;
            bins[place].real = deviation * model_taper[step];
        }
        place = model_next_reversed(place);
    }
    summary[0] = mean;
    summary[1] = model_mean_of_latest(detector, age, sensor, (MODEL_WINDOW_TICKS + 3) / 4) - mean;
    summary[2] = model_loudness(variance / (float)MODEL_WINDOW_TICKS);
    model_fourier_transform(bins);
    MODEL_ROLLED for (int band = 0; band < MODEL_N_BANDS; band++) {
        float power = 0.0f;
        MODEL_ROLLED for (int bin = model_bands[band]; bin < model_bands[band + 1]; bin++) {
            power += bins[bin].real * bins[bin].real + bins[bin].imaginary * bins[bin].imaginary;
        }
        summary[3 + band] = model_loudness(power);
    }
}

/* The sensors' window ends MODEL_LEAD_TICKS before the hop does, and each of those ticks takes its
 * share of the summaries. The sample that ends the hop does any that are left. */
static void model_summarise_sensors(model_detector *detector, int ends_window)
{
    int age = detector->ticks - (MODEL_HOP_TICKS - MODEL_LEAD_TICKS);
    int32_t due = (int32_t)(age + 1) * MODEL_N_SENSORS;

    if (ends_window) {
        age = MODEL_LEAD_TICKS ? age + MODEL_HOP_TICKS : 0;
        MODEL_ROLLED while (detector->n_ready < MODEL_N_SENSORS) {
            model_summarise(detector, age, detector->n_ready++);
        }
    } else {
        MODEL_ROLLED while ((int32_t)detector->n_ahead * MODEL_LEAD_TICKS < due) {
            model_summarise(detector, age, detector->n_ahead++);
        }
    }
}

/* Rows of features: the mean, squashed and decorrelated; trend; log variance; log band powers. */
static void model_sensor_features(const model_detector *detector, model_feature *features)
{
    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_SENSORS; sensor++) {
        const MODEL_FLASH float *weights = model_whitening + (int32_t)sensor * MODEL_N_SENSORS;
        const float *summary = detector->summaries[sensor];
        model_feature *own = features + sensor;
        float decorrelated = 0.0f;

        MODEL_ROLLED for (int other = 0; other < MODEL_N_SENSORS; other++) {
            decorrelated += weights[other] * detector->summaries[other][0];
        }
        own[0] = (model_feature)(summary[0] / (1.0f + MODEL_ABSOLUTE(summary[0])));
        own[MODEL_N_SENSORS] = (model_feature)decorrelated;
        MODEL_ROLLED for (int row = 1; row < 3 + MODEL_N_BANDS; row++) {
            own[(row + 1) * MODEL_N_SENSORS] = (model_feature)summary[row];
        }
    }
}

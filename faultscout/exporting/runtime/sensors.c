/* The other channels, tick by tick. The tables:
 *   sensors                        their channels
 *   sensor_centres, sensor_gains   a reading is standardised as (value - centre) * gain
 */

static void model_note_readings(model_detector *detector)
{
    MODEL_ROLLED for (int sensor = 0; sensor < MODEL_N_SENSORS; sensor++) {
        model_real held = detector->checks.held[model_sensors[sensor]];
        float value = (float)(held - model_sensor_centres[sensor]) * model_sensor_gains[sensor];
        value = value < MODEL_SENSOR_LIMIT ? value : MODEL_SENSOR_LIMIT;
        value = value > -MODEL_SENSOR_LIMIT ? value : -MODEL_SENSOR_LIMIT;
        detector->readings[detector->ring_tick][sensor] = value;
    }
}

/* Step 0 is the oldest tick of the window that ended `age` ticks ago. */
static float model_reading_at(const model_detector *detector, int age, int step, int sensor)
{
    int first = MODEL_RING_TICKS - MODEL_WINDOW_TICKS - age;
    unsigned place = (unsigned)detector->ring_tick + (unsigned)(first + step);
    return detector->readings[place < MODEL_RING_TICKS ? place : place - MODEL_RING_TICKS][sensor];
}

/* A line is one sample: its time in seconds, and then each input. A change of state is an event. */

static model_real values[MODEL_N_INPUTS];
static int verdict, wanted; /* those of the latest event, if there has been one */
static bool has_begun;

/* In two parts, since a float of many seconds cannot hold a sample's short interval. */
struct Time {
    long whole;
    float fraction;
};
static Time now, before;

static void print_expected()
{
    Serial.print(F("[\"time\""));
    for (int input = 0; input < MODEL_N_INPUTS; input++) {
        Serial.print(F(", "));
        Serial.print(input_name(input));
    }
    Serial.print(']');
}

static void take_cell(int column, model_real value)
{
    if (column == 0) {
        char *rest;
        now.whole = strtol(cell, &rest, 10);
        now.fraction = (float)atof(rest);
        if (value < 0 || strpbrk(cell, "eE")) {
            now.whole = 0;
            now.fraction = (float)value;
        }
        line_is_sound &= isfinite(value) != 0;
    } else if (column <= MODEL_N_INPUTS) {
        values[column - 1] = value;
    }
}

static const __FlashStringHelper *state_name()
{
    switch (verdict) {
    case MODEL_WARMING_UP:
        return F("warming_up");
    case MODEL_NO_DATA:
        return F("no_data");
    case MODEL_CANNOT_TELL:
        return F("cannot_tell");
#ifdef MODEL_INSPECT
    case MODEL_INSPECT:
        return F("inspect");
#endif
    default:
        return verdict == MODEL_HEALTHY ? F("healthy")
               : MODEL_HEALTHY < 0      ? F("condition")
                                        : F("fault");
    }
}

static void print_time()
{
    long milliseconds = lround(now.fraction * 1000.0f);

    if (now.whole == 0 || milliseconds > 999) {
        Serial.print((float)now.whole + now.fraction, 3);
    } else {
        Serial.print(now.whole);
        Serial.print(milliseconds < 10 ? F(".00") : milliseconds < 100 ? F(".0") : F("."));
        Serial.print(milliseconds);
    }
}

/* The first sensor that has failed, or -1. */
static int failed_sensor()
{
    for (int input = 0; input < MODEL_N_INPUTS; input++) {
        if (model_sensor_status(&monitor, input) >= MODEL_SENSOR_SILENT) {
            return input;
        }
    }
    return -1;
}

static void print_input(const __FlashStringHelper *key, int input)
{
    if (input >= 0) {
        Serial.print(key);
        Serial.print(input_name(input));
    }
}

static void print_event()
{
    bool is_unknown = verdict == MODEL_UNKNOWN_CONDITION;
    bool is_alarm = is_unknown || wanted >= 0 || (verdict >= 0 && verdict != MODEL_HEALTHY);

    Serial.print(F("{\"time\": "));
    print_time();
    Serial.print(F(", \"state\": \""));
    Serial.print(state_name());
    Serial.print(F("\", \"label\": "));
    Serial.print(is_unknown ? F("\"unknown condition\"") : class_name(verdict));
    print_input(F(", \"failed\": "), verdict == MODEL_NO_DATA ? failed_sensor() : -1);
    print_input(F(", \"suspect\": "), is_alarm ? suspect() : -1);
    print_input(F(", \"request\": "), wanted);
    Serial.println('}');
}

static bool take_line()
{
    float seconds = (float)(now.whole - before.whole) + (now.fraction - before.fraction);
    int latest;

    if (n_cells != 1 + MODEL_N_INPUTS) {
        return false;
    }
    before = now;
    latest = push(seconds, values);
    if (!has_begun || latest != verdict || request() != wanted) {
        has_begun = true;
        verdict = latest;
        wanted = request();
        print_event();
    }
    return true;
}

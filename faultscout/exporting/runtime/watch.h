#define MODEL_INSPECT (-5) /* a further verdict: send the robot to read model_watch_request */

typedef struct {
    float evidence; /* for a change of is_alarm */
    uint8_t is_alarm;
} model_alarm_filter;

/* What the watch knows of the installed sensors. */
typedef struct {
    model_sensor_memory checks;
    model_baseline baseline;
#if MODEL_N_FOLLOWED
    model_history history;
#endif
    float behind, unscored; /* seconds since a row last moved the clock, and last was new */
    model_alarm_filter filter, baseline_filter; /* of all the evidence, and of the baseline's */
    int32_t suspect;
    uint8_t has_begun, is_alarm, steady;
} model_detection;

/* What it knows of the robot's trips. */
typedef struct {
    model_real values[MODEL_N_INPUTS];
    float ages[MODEL_N_INPUTS];
    float seen[MODEL_BASELINE_SIZE + MODEL_N_LEADS]; /* the evidence that a trip has looked into */
    int32_t finding, rival, wanted, place, steps, rows;
    uint8_t is_held[MODEL_N_INPUTS], rests_on_readings, was_read;
} model_trips;

/* All that the watch keeps between rows. It holds no pointers, so a copy of its bytes resumes it.
 * Leave its fields alone. */
typedef struct {
    model_detection detection;
    model_trips trips;
    model_limits limits;
    model_inspection inspection; /* only room to work in */
    int32_t verdict;
    uint8_t named[MODEL_N_CHECKED];
} model_watch;

/* Call it once, and again to forget everything. A trip stops at the confidence and max_steps of
 * `limits`; if that is null, at 0.95 and 10. */
void model_watch_start(model_watch *watch, const model_limits *limits);

/* Takes one row, `seconds` after the one pushed before it, and returns the verdict. Give NaN
 * wherever there is no value. A reading goes in its own place, in any row; a logger's code such as
 * -9999 there says that it could not be read. Training had a row every MODEL_WATCH_STEP seconds;
 * if that is 0 it had no clock, and `seconds` is not used. */
int model_watch_push(model_watch *watch, float seconds, const model_real values[MODEL_N_INPUTS]);

/* While the verdict is MODEL_INSPECT, the variable that the robot is to read; else MODEL_DONE. */
int model_watch_request(const model_watch *watch);

/* The variable that is furthest from what the others imply, or MODEL_DONE before any row. */
int model_watch_suspect(const model_watch *watch);

/* One of MODEL_SENSOR_..., for one of MODEL_INPUT_.... It tells the cause of MODEL_NO_DATA. */
int model_sensor_status(const model_watch *watch, int input);

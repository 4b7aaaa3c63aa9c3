/* C has no empty arrays. */
#define MODEL_ROOM(count) ((count) > 0 ? (count) : 1)

/* All that a detector keeps between samples. It holds no pointers. Leave its fields alone. */
typedef struct {
    model_sensor_memory checks;
    float behind, due, pace; /* the clock: seconds of dropped samples, and the rest in ticks */
#if MODEL_HAS_POSE
    model_real x, y; /* the fix that the next move is measured from */
    float heading;
    float travel[3], travel_seconds;
    float wheel_sums[MODEL_ROOM(MODEL_N_WHEEL_CHANNELS)];
    float motion[MODEL_WINDOW_HOPS][MODEL_N_MOTION]; /* a ring */
#endif
#if MODEL_N_SENSORS
    float readings[MODEL_RING_TICKS][MODEL_N_SENSORS]; /* a ring, standardised */
#endif
#if MODEL_N_BANDS
    float summaries[MODEL_N_SENSORS][3 + MODEL_N_BANDS]; /* mean, trend, log variance, log powers */
    int16_t n_ahead, n_ready; /* how many are of the coming window, and of the one just ended */
#endif
    model_logit logits[MODEL_N_CLASSES];
    float evidence[MODEL_N_CLASSES];
#if MODEL_HAS_BASELINE
    model_baseline baseline;
    float strangeness; /* the sum of novelty detection */
#endif
#if MODEL_VOTE
    uint32_t n_ballots, next_ballot;
    uint16_t ballots[MODEL_VOTE]; /* a ring */
#endif
    int16_t idle[MODEL_ROOM(MODEL_N_COMMANDS)]; /* ticks since each command was last driven */
    int16_t ticks, hops, ring_tick, ring_hop, verdict, current;
    uint8_t has_fix;
    uint8_t gaps;  /* how many samples in a row have come after a gap */
    uint8_t trust; /* for how many more windows the verdict may be health */
    uint8_t is_unknown; /* whether the alarm for an unknown condition stands */
    uint8_t settling;   /* for how many more windows it may not be raised */
} model_detector;

/* Call it once, and again to forget everything. */
void model_start(model_detector *detector);

/* Takes one sample, `seconds` after the one pushed before it, and returns the verdict.
 * Give NaN for a channel that has no new value. A sample from the recent past is dropped; after a
 * gap, or a jump of the position, the window starts again. */
int model_push(model_detector *detector, float seconds, const model_real values[MODEL_N_INPUTS]);

/* One of MODEL_SENSOR_..., for one of MODEL_INPUT_.... It tells the cause of MODEL_NO_DATA. */
int model_sensor_status(const model_detector *detector, int input);

/* While a status is MODEL_SENSOR_WRONG_SCALE: about how many times larger than in training. */
float model_sensor_scale(const model_detector *detector);

/* The network's view of the latest window, before the alarm filter. All equal before the first. */
void model_probabilities(const model_detector *detector, float probabilities[MODEL_N_CLASSES]);

/* What model_request returns once the inspection has stopped. */
#define MODEL_DONE (-1)
/* The place of a variable that can be read from wherever the robot is. */
#define MODEL_ANYWHERE (-1)
#define MODEL_NO_LIMIT (-1)

typedef enum {
    MODEL_RUNNING,
    MODEL_STOP_CONFIDENT,
    MODEL_STOP_UNKNOWN_CONDITION,
    MODEL_STOP_MAX_STEPS,
    MODEL_STOP_MAX_SECONDS,
    MODEL_STOP_NOTHING_USEFUL
} model_stop_reason;

/* An inspection stops at the first limit that it meets. Set those not wanted to MODEL_NO_LIMIT. */
typedef struct {
    float confidence;
    int32_t max_steps;
    float max_seconds;
} model_limits;

/* One diagnosis in progress. It holds no pointers, so a copy of its bytes resumes it.
 * Read the fields above `limits` freely, and write none. */
typedef struct {
    float probabilities[MODEL_N_CLASSES];
    model_stop_reason stop_reason;
    int32_t steps;         /* the requests that have been answered */
    float seconds;         /* the robot time that they took */
    float request_seconds; /* the time to get to the requested variable and read it */

    model_limits limits;
    int32_t wanted, here;
    model_belief belief;
#if MODEL_N_FOLLOWED
    float evidence[MODEL_N_CLASSES]; /* from the history */
    int32_t has_history;
#endif
    model_real values[MODEL_N_INPUTS];
    uint8_t known[MODEL_N_INPUTS];
} model_inspection;

/* Begins with the robot at the first place. Of `readings`, only the monitored ones are read;
 * give NaN for a sensor that is down. A logger's code, such as -9999, counts as NaN here and in
 * model_tell. `limits` may be null. */
void model_start(
    model_inspection *inspection, const model_real readings[MODEL_N_INPUTS],
    const model_limits *limits);

/* The variable to measure next, or MODEL_DONE. */
int model_request(const model_inspection *inspection);

/* Gives a reading of any variable. One that was not asked for costs no step, and a second reading
 * corrects the first. A variable that is read as a word takes one of its MODEL_WORD_ constants.
 * Returns 0, and changes nothing, if there is no such variable. */
int model_tell(model_inspection *inspection, int variable, model_real value);

/* Says that a variable could not be read. It is not asked for again. Returns as model_tell does. */
int model_unreadable(model_inspection *inspection, int variable);

/* Replaces the monitored readings with fresh ones. An open request stands, so that the robot is
 * not turned back, unless the answer is now sure enough. */
void model_refresh(model_inspection *inspection, const model_real readings[MODEL_N_INPUTS]);

#if MODEL_N_FOLLOWED
/* Takes the monitored variables' recent past into account, and chooses the request anew. Call it
 * after model_start. Without it, early in a run or after a gap, only the readings count. */
void model_recall(model_inspection *inspection, const model_history *history);
#endif

/* Whether the readings are unlike anything in training, or have all failed. The diagnosis is then
 * merely the nearest class: show "unknown condition" in its place. */
int model_is_unknown(const model_inspection *inspection);

/* The likeliest class so far, and its probability. */
int model_diagnosis(const model_inspection *inspection);
float model_confidence(const model_inspection *inspection);

int model_is_monitored(int variable);

/* Where a variable is read: an index into model_place_names, or MODEL_ANYWHERE. */
int model_place_of(int variable);

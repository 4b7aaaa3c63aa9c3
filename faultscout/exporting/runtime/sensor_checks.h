/* A channel's status. From MODEL_SENSOR_SILENT on, it has failed. */
enum {
    MODEL_SENSOR_SOUND,
    MODEL_SENSOR_SUSPECT,     /* it may be about to fail; the verdict waits until that is known */
    MODEL_SENSOR_RESTING,     /* at zero or at its limit for so long that health is in doubt */
    MODEL_SENSOR_SILENT,      /* it has had no value for too long */
    MODEL_SENSOR_SENTINEL,    /* it reads a code for no reading, such as -9999 */
    MODEL_SENSOR_FROZEN,      /* it repeats one value for far longer than in training */
    MODEL_SENSOR_WRONG_SCALE, /* it seems to be in another unit */
    MODEL_SENSOR_SLOW         /* its values come too seldom */
};

/* What the sensor checks keep between samples. */
typedef struct {
    model_real held[MODEL_N_CHECKED]; /* each channel's latest value, and its age in seconds */
    float ages[MODEL_N_CHECKED];
#if MODEL_CHECKS_PACE
    float paces[MODEL_N_CHECKED]; /* the time between values, in usual intervals */
#endif
    float scale; /* a running mean of size over usual size, of channels that have strikes */
    uint16_t repeats[MODEL_N_CHECKED];
    uint8_t strikes[MODEL_N_CHECKED], statuses[MODEL_N_CHECKED];
} model_sensor_memory;

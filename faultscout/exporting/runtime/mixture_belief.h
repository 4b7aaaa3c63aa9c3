typedef struct {
    float evidence; /* the logarithm of how likely the component makes the readings, or a term */
    float misfit;   /* grows by 1 a reading on average, if the component is the true one */
#if MODEL_N_FACTORS
    float factors[MODEL_N_FACTORS];               /* their means, given the readings */
    float root[MODEL_N_FACTORS][MODEL_N_FACTORS]; /* of their covariance */
#endif
} model_component;

typedef struct {
    model_component components[MODEL_N_COMPONENTS];
    float weights[MODEL_N_COMPONENTS];
    int32_t count; /* of the readings that the components have taken */
} model_belief;

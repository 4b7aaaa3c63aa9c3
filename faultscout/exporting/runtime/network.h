/* A class's score before the softmax, times MODEL_LOGIT_SCALE. */
#if MODEL_IS_INT8
typedef int32_t model_logit;
#else
typedef float model_logit;
#endif

/* An input of the network. */
#if MODEL_DOUBLE_FEATURES
typedef double model_feature;
#else
typedef float model_feature;
#endif

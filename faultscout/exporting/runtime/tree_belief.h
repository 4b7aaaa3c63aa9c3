typedef uint8_t model_belief; /* A tree needs only the readings. */

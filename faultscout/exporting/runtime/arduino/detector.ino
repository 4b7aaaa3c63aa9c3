static model_detector monitor;

static void start()
{
    model_start(&monitor);
}

static int push(float seconds, const model_real *values)
{
    return model_push(&monitor, seconds, values);
}

/* A detector sends no robot out, and names no suspect. */
static int request()
{
    return -1;
}

static int suspect()
{
    return -1;
}

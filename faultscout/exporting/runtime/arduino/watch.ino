/* Leave the cells of the measurable variables empty, until a reading has been taken. */
static model_watch monitor;

static void start()
{
    model_watch_start(&monitor, NULL); /* or limits: a confidence and the most steps of a trip */
}

static int push(float seconds, const model_real *values)
{
    return model_watch_push(&monitor, seconds, values);
}

static int request()
{
    return model_watch_request(&monitor);
}

static int suspect()
{
    return model_watch_suspect(&monitor);
}

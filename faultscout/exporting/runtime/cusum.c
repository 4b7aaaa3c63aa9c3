/* A rival's sum of evidence after a step in which it leads by `margin`, as in
 * faultscout_base.monitoring.alarms. A clear lead adds a trickle, whatever the drift. */
MODEL_MAYBE_UNUSED static float model_cusum(float evidence, float margin)
{
    float gain = margin - MODEL_DRIFT, trickle = MODEL_TRICKLE * (margin - MODEL_CLEAR_MARGIN);

    gain = trickle > 0.0f && trickle > gain ? trickle : gain;
    gain = gain > MODEL_CAP ? MODEL_CAP : gain < -MODEL_CAP ? -MODEL_CAP : gain;
    return evidence + gain > 0.0f ? evidence + gain : 0.0f;
}

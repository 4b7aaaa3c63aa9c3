/* Pose and commands as one mean a hop, and the features of those. The tables:
 *   pose            its channels
 *   wheel_channels  the commands, and then the wheels' own sensors
 *   turn            a whole turn of the heading, in two parts, and its reciprocal
 *   command_axes    the principal directions, in which those join the motion
 *   spans           motion is averaged between these ages, in hops
 */

MODEL_SMALL static void model_forget_travel(model_detector *detector)
{
    detector->travel[0] = detector->travel[1] = detector->travel[2] = 0.0f;
    detector->travel_seconds = 0.0f;
    MODEL_ROLLED for (int place = 0; place < MODEL_N_WHEEL_CHANNELS; place++) {
        detector->wheel_sums[place] = 0.0f;
    }
}

MODEL_SMALL static void model_add_move(
    model_detector *detector, float east, float north, float turned)
{
    if (MODEL_IS_RAW) {
        detector->travel[0] += east;
        detector->travel[1] += north;
    } else {
        float course = detector->heading - 0.5f * turned;
        float cosine = model_sine(course + 0.25f), sine = model_sine(course);
        detector->travel[0] += cosine * east + sine * north;
        detector->travel[1] += cosine * north - sine * east;
    }
    detector->travel[2] += turned;
}

MODEL_SMALL static void model_take_fix(model_detector *detector)
{
    detector->x = MODEL_HAS_POSITION ? detector->checks.held[model_pose[0]] : 0;
    detector->y = MODEL_HAS_POSITION ? detector->checks.held[model_pose[1]] : 0;
    detector->heading = model_in_turns(detector->checks.held[model_pose[2]]);
    detector->has_fix = 1;
}

/* Adds the move since the last fix, `seconds` ago, if there is a new one. Returns 0 for a jump. */
MODEL_SMALL static int model_follow_pose(model_detector *detector, float seconds)
{
    model_real x = detector->x, y = detector->y;
    float heading = detector->heading, east, north;
    float farthest = MODEL_TOP_SPEED * (seconds > MODEL_TICK ? seconds : MODEL_TICK);
    int had_fix = detector->has_fix;

    if (had_fix && (detector->checks.ages[model_pose[0]] > 0.0f || seconds <= 0.0f)) {
        return 1;
    }
    model_take_fix(detector);
    if (!had_fix) {
        return 1;
    }
    east = (float)(detector->x - x);
    north = (float)(detector->y - y);
    if (MODEL_ABSOLUTE(east) > farthest || MODEL_ABSOLUTE(north) > farthest) {
        return 0;
    }
    model_add_move(detector, east, north, model_wrap(detector->heading - heading));
    detector->travel_seconds += seconds;
    return 1;
}

/* The ring's row for the hop that is `age` before the last whole one. */
static const float *model_motion_at(const model_detector *detector, int age)
{
    int place = detector->ring_hop + (MODEL_WINDOW_HOPS - 1) - age;
    return detector->motion[place < MODEL_WINDOW_HOPS ? place : place - MODEL_WINDOW_HOPS];
}

/* A hop with no new fix keeps the speeds of the hop before. */
static void model_note_motion(model_detector *detector)
{
    float *motion = detector->motion[detector->ring_hop];

    MODEL_ROLLED for (int signal = 0; signal < 3; signal++) {
        if (MODEL_IS_RAW) {
            motion[signal] = detector->travel[signal];
        } else if (detector->travel_seconds > 0.0f) {
            motion[signal] = detector->travel[signal] / detector->travel_seconds;
        } else {
            motion[signal] = detector->hops ? model_motion_at(detector, 0)[signal] : 0.0f;
        }
    }
    MODEL_ROLLED for (int axis = 0; axis < MODEL_N_MOTION - 3; axis++) {
        float total = 0.0f;
        MODEL_ROLLED for (int place = 0; place < MODEL_N_WHEEL_CHANNELS; place++) {
            total += model_command_axes[axis * MODEL_N_WHEEL_CHANNELS + place] *
                     detector->wheel_sums[place];
        }
        motion[3 + axis] = total;
    }
    model_forget_travel(detector);
}

#if !MODEL_IS_RAW

/* Flips all signs if the leading signal is negative, and puts that sign last. */
static void model_fold(model_feature *features)
{
    model_feature sign = features[MODEL_N_MOTION > 3 ? 3 : 0] < 0 ? -1 : 1;
    MODEL_ROLLED for (int i = 0; i < MODEL_N_SPANS * MODEL_N_MOTION; i++) {
        features[i] *= sign;
    }
    features[MODEL_N_SPANS * MODEL_N_MOTION] = sign;
}

/* Each signal's mean over the latest span, then its change from each span to the one before. */
static void model_motion_features(const model_detector *detector, model_feature *features)
{
    MODEL_ROLLED for (int signal = 0; signal < MODEL_N_MOTION; signal++) {
        float later = 0.0f;
        MODEL_ROLLED for (int span = 0; span < MODEL_N_SPANS; span++) {
            int first = model_spans[span], end = model_spans[span + 1];
            float mean = 0.0f;
            MODEL_ROLLED for (int age = first; age < end; age++) {
                mean += model_motion_at(detector, age)[signal];
            }
            mean /= (float)(end - first);
            features[span * MODEL_N_MOTION + signal] = (model_feature)(mean - later);
            later = mean;
        }
    }
    model_fold(features);
}

#endif

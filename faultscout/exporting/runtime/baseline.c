/* The healthy baseline, step for step as in faultscout_base.monitoring.baseline.
 *
 * It has two views of a row: the levels, under one Gaussian for each operating mode, and the
 * innovations, under the last Gaussian. Without gaps, it may have the first view alone.
 * A precision matrix is kept as its lower triangle. */

#define MODEL_LEVELS 0
#define MODEL_DYNAMICS 1
#define MODEL_EACH(variable) \
    MODEL_ROLLED for (int variable = 0; variable < MODEL_BASELINE_SIZE; variable++)
#define MODEL_TRIANGLE ((int32_t)MODEL_BASELINE_SIZE * (MODEL_BASELINE_SIZE + 1) / 2)

/* One view of a row, under one Gaussian. */
typedef struct {
    const model_baseline *baseline;
    const float *inputs;
    int view, gaussian;
#if MODEL_BASELINE_GAPS
    float precision[MODEL_TRIANGLE]; /* of the known variables alone */
#endif
} model_view;

static int32_t model_in_triangle(int32_t row, int32_t column)
{
    int32_t larger = row > column ? row : column;
    return (larger * (larger - 1) >> 1) + row + column;
}

#define model_precision(at, row, column) model_cell_of(at, model_in_triangle(row, column))

#if MODEL_BASELINE_GAPS

static int model_is_known(const model_view *at, int variable)
{
    int streak = at->baseline->streaks[variable];
    if (at->view == MODEL_LEVELS) {
        return streak > 0;
    }
    return streak > 2 && model_baseline_lasting_limits[MODEL_BASELINE_SIZE + variable] > 0.0f;
}

#define model_cell_of(at, cell) ((at)->precision[cell])

/* Turns to a Gaussian, eliminates the missing variables from it, and returns its cost. */
static float model_turn_to(model_view *at, int gaussian)
{
    float fall = 0.0f;

    at->gaussian = gaussian;
    MODEL_ROLLED for (int32_t cell = 0; cell < MODEL_TRIANGLE; cell++) {
        at->precision[cell] = model_baseline_precisions[gaussian * MODEL_TRIANGLE + cell];
    }
    MODEL_EACH(missing) {
        float reciprocal;
        if (model_is_known(at, missing)) {
            continue;
        }
        fall += model_log(model_precision(at, missing, missing));
        reciprocal = 1.0f / model_precision(at, missing, missing);
        MODEL_EACH(row) {
            float link = model_precision(at, missing, row);
            if (row <= missing && !model_is_known(at, row)) {
                continue;
            }
            MODEL_ROLLED for (int column = 0; column <= row; column++) {
                if (column != missing) {
                    at->precision[model_in_triangle(row, column)] -=
                        link * model_precision(at, missing, column) * reciprocal;
                }
            }
        }
    }
    return model_baseline_costs[gaussian] + fall;
}

#else

#define model_is_known(at, variable) 1
#define model_cell_of(at, cell) model_baseline_precisions[(at)->gaussian * MODEL_TRIANGLE + (cell)]

static float model_turn_to(model_view *at, int gaussian)
{
    at->gaussian = gaussian;
    return model_baseline_costs[gaussian];
}

#endif

static float model_deviation(const model_view *at, int variable)
{
    int first = at->gaussian * MODEL_BASELINE_SIZE;
    return at->inputs[variable] - model_baseline_means[first + variable];
}

/* One element of the precision times the deviations. */
static float model_pull(const model_view *at, int variable)
{
    int32_t cell = model_in_triangle(variable, 0);
    float pull = 0.0f;

    MODEL_EACH(other) {
        if (model_is_known(at, other)) {
            pull += model_cell_of(at, cell) * model_deviation(at, other);
        }
        cell += other < variable ? 1 : other + 1; /* along the row, then down the column */
    }
    return pull;
}

static int model_likeliest_mode(model_view *at)
{
    float least = 0.0f;
    int best = 0;

    if (MODEL_BASELINE_MODES == 1) {
        return 0;
    }
    MODEL_ROLLED for (int mode = 0; mode < MODEL_BASELINE_MODES; mode++) {
        float cost = model_turn_to(at, mode), distance = 0.0f;
        MODEL_EACH(variable) {
            if (model_is_known(at, variable)) {
                distance += model_pull(at, variable) * model_deviation(at, variable);
            }
        }
        if (mode == 0 || cost + distance < least) {
            least = cost + distance;
            best = mode;
        }
    }
    return best;
}

/* A reading in standard units, less its trend, which follows no faster than healthy drift. */
static float model_standard_level(model_baseline *baseline, int variable, model_real value)
{
    float offset = (float)(value - (model_real)model_baseline_centres[variable]);
    float level = model_bounded(offset * model_baseline_gains[variable], MODEL_BASELINE_FARTHEST);
#if MODEL_BASELINE_DRIFTS
    float *trend = &baseline->trends[variable], move = level - *trend;

    if (baseline->counts[variable] < MODEL_BASELINE_SETTLING) {
        move /= (float)++baseline->counts[variable];
    } else {
        int is_in_alarm = MODEL_ABSOLUTE(baseline->means[MODEL_LEVELS][variable]) > 1.0f;
        float pace = is_in_alarm ? MODEL_BASELINE_PACE_IN_ALARM : 1.0f;
        move = model_bounded(move, pace * model_baseline_drifts[variable]);
    }
    *trend = model_bounded(*trend + move, model_baseline_reaches[variable]);
    level -= *trend;
#endif
    (void)baseline;
    return level;
}

#if MODEL_BASELINE_VIEWS > 1

/* Makes the row's levels the latest, and gives what the two before them fail to forecast. */
static void model_take_levels(model_baseline *baseline, const model_real *row, float *innovations)
{
    MODEL_EACH(variable) {
        float last = baseline->lags[0][variable], before = baseline->lags[1][variable];
        uint8_t *streak = &baseline->streaks[MODEL_BASELINE_GAPS ? variable : 0];
#if MODEL_BASELINE_GAPS
        if (model_is_missing(row[variable]) || !(model_baseline_gains[variable] > 0.0f)) {
            *streak = 0;
            continue;
        }
#endif
        if (*streak < 3 && (MODEL_BASELINE_GAPS || variable == 0)) {
            ++*streak;
        }
        baseline->lags[0][variable] = model_standard_level(baseline, variable, row[variable]);
        baseline->lags[1][variable] = last;
        innovations[variable] = baseline->lags[0][variable]
            - (model_baseline_lag_weights[variable] * last
               + model_baseline_lag_weights[MODEL_BASELINE_SIZE + variable] * before);
    }
}

#endif

/* Updates a known variable's running mean, and returns its residual as a share of its limit. */
static float model_follow(const model_view *at, int variable, float *mean, float *residual)
{
    int cell = at->view * MODEL_BASELINE_SIZE + variable;
    float pull = model_pull(at, variable), precision = model_precision(at, variable, variable);
    float share = pull / model_sqrt(precision) / model_baseline_limits[cell];
    float limit = model_baseline_lasting_limits[cell];
    float latest = model_bounded(at->view == MODEL_LEVELS ? share : MODEL_ABSOLUTE(share), 1.0f);

    *residual = pull / precision / model_baseline_gains[variable];
#if MODEL_BASELINE_GAPS
    if (!(limit > 0.0f)) {
        return share;
    }
    precision /= model_baseline_usual_precisions[at->gaussian * MODEL_BASELINE_SIZE + variable];
    if (precision < 1.0f) { /* what missing variables would have explained may not average out */
        limit = model_sqrt(precision * limit * limit + (1.0f - precision));
    }
#endif
    *mean = model_bounded(*mean + MODEL_BASELINE_WEIGHT * (latest / limit - *mean),
                          MODEL_BASELINE_HIGHEST_MEAN);
    return share;
}

/* Puts a view in any findings, for the variables where it is the worse. Returns the greatest of its
 * strengths and `strongest`. */
static float model_update_view(
    const model_view *at, float *means, model_baseline_findings *findings, float strongest)
{
    MODEL_EACH(variable) {
        float residual = findings ? findings->residuals[variable] : 0.0f, strength = -1.0f, lasting;

        if (model_is_known(at, variable)) {
            float share = model_follow(at, variable, &means[variable], &residual);
            strength = MODEL_ABSOLUTE(share);
        }
        lasting = MODEL_ABSOLUTE(means[variable]);
        if (lasting > 1.0f) { /* going missing clears no alarm */
            strength = model_is_known(at, variable) ? lasting + strength : lasting;
        } else if (model_is_known(at, variable) && lasting > strength) {
            strength = lasting;
        }
        strongest = strength > strongest ? strength : strongest;
        if (findings && strength > findings->strengths[variable]) {
            if (findings->strengths[variable] <= 1.0f) {
                findings->residuals[variable] = residual;
            }
            findings->strengths[variable] = strength;
        }
    }
    return strongest;
}

/* Call it once, and again after a gap in the rows. */
static void model_baseline_start(model_baseline *baseline)
{
    model_clear(baseline, sizeof *baseline);
}

/* Takes one row and returns its score. Above 1 is an alarm. Below 0, nothing could be judged.
 * Give NaN for a missing value, unless MODEL_BASELINE_GAPS is 0: then all must be finite.
 * `findings` may be null. */
static float model_baseline_step(
    model_baseline *baseline, const model_real *values, model_baseline_findings *findings)
{
    float inputs[MODEL_BASELINE_SIZE], strongest = -1.0f, joint = 0.0f;
    model_view at;

    if (findings) {
        MODEL_EACH(variable) {
            findings->strengths[variable] = findings->residuals[variable] = -1.0f;
        }
    }
    at.baseline = baseline;
#if MODEL_BASELINE_VIEWS > 1
    model_take_levels(baseline, values, inputs);
    MODEL_ROLLED for (at.view = MODEL_LEVELS; at.view <= MODEL_DYNAMICS; at.view++) {
        int is_levels = at.view == MODEL_LEVELS;
        if (is_levels || MODEL_BASELINE_GAPS || baseline->streaks[0] > 2) {
            at.inputs = is_levels ? baseline->lags[0] : inputs;
            model_turn_to(&at, is_levels ? model_likeliest_mode(&at) : MODEL_BASELINE_MODES);
            strongest = model_update_view(&at, baseline->means[at.view], findings, strongest);
        }
    }
#else
    MODEL_EACH(variable) {
        inputs[variable] = model_standard_level(baseline, variable, values[variable]);
    }
    at.inputs = inputs;
    at.view = MODEL_LEVELS;
    model_turn_to(&at, model_likeliest_mode(&at));
    strongest = model_update_view(&at, baseline->means[MODEL_LEVELS], findings, strongest);
#endif
    MODEL_EACH(variable) {
        joint += baseline->means[MODEL_LEVELS][variable] * baseline->means[MODEL_LEVELS][variable];
    }
    joint = model_sqrt(joint) / MODEL_BASELINE_JOINT_LIMIT;
    return (!MODEL_BASELINE_GAPS || strongest >= 0.0f) && joint > strongest ? joint : strongest;
}

/* The tree holds only its splits, in preorder. For each:
 *   variables, thresholds  a value up to the threshold goes left
 *   links                  the code of the left child, and above it that of the right
 * A code below MODEL_N_CLASSES is a leaf's class, and a larger one says how far on a split is.
 *
 * Probabilities and missing values need more:
 *   left_shares            the share of the training rows that went left
 *   first_tallies          where the tallies of a split's leaves begin
 *   tally_keys             twice the class, plus 1 in the right leaf
 *   tally_rows             the training rows of that class in that leaf
 */

enum { MODEL_LEFT, MODEL_RIGHT, MODEL_BOTH };

/* Where a walk ends: at the leaf on one side of a split, or waiting above both. */
typedef struct {
    uint32_t split, side;
    float share;
    /* The last split whose right branch is still to be walked, plus 1; 0 after the last end. */
    uint32_t resume;
} model_end;

static uint32_t model_child(uint32_t split, uint32_t side)
{
    uint32_t link = (uint32_t)model_links[split], left_mask = (UINT32_C(1) << MODEL_LEFT_BITS) - 1u;
    return side == MODEL_RIGHT ? link >> MODEL_LEFT_BITS : link & left_mask;
}

static uint32_t model_split_at(uint32_t parent, uint32_t child)
{
    return parent + child - (MODEL_N_CLASSES - 1);
}

/* Whether the walk that is resumed has already been down the left of this split. */
static int model_left_is_done(uint32_t split, uint32_t resume)
{
    uint32_t right = model_child(split, MODEL_RIGHT);
    return resume == split + 1 ||
           (right >= MODEL_N_CLASSES && resume > model_split_at(split, right));
}

/* A missing value is never evidence: the walk goes down both branches, each with its share of the
 * training rows. Descending again for each end needs no stack. Start with a `resume` of 0.
 * `known` is null if every variable is. */
static void model_descend(const model_real *values, const uint8_t *known, model_end *end)
{
    uint32_t resume = end->resume;
    end->split = 0;
    end->side = MODEL_LEFT;
    end->share = 1.0f;
    end->resume = 0;
    while (MODEL_N_SPLITS > 0) {
        uint32_t split = end->split, variable = model_variables[split], child;
        if (known && !known[variable]) {
            end->side = MODEL_BOTH;
            return;
        }
        if (!model_is_missing(values[variable])) {
            end->side = values[variable] > model_thresholds[split];
        } else if (model_left_is_done(split, resume)) {
            end->side = MODEL_RIGHT;
            end->share *= 1.0f - model_left_shares[split];
        } else {
            end->side = MODEL_LEFT;
            end->share *= model_left_shares[split];
            end->resume = split + 1;
        }
        child = model_child(split, end->side);
        if (child < MODEL_N_CLASSES) {
            return;
        }
        end->split = model_split_at(split, child);
    }
}

static uint32_t model_last_split_under(uint32_t split)
{
    for (;;) {
        uint32_t child = model_child(split, MODEL_RIGHT);
        if (child < MODEL_N_CLASSES) {
            child = model_child(split, MODEL_LEFT);
        }
        if (child < MODEL_N_CLASSES) {
            return split;
        }
        split = model_split_at(split, child);
    }
}

/* Adds an end's class shares. Those of a split are the sums over the leaves under it. */
static void model_add_end(const model_end *end, float *probabilities)
{
    uint32_t last = end->side == MODEL_BOTH ? model_last_split_under(end->split) : end->split;
    float rows[MODEL_N_CLASSES], mass = 0.0f;

    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        rows[label] = 0.0f;
    }
    MODEL_ROLLED
    for (uint32_t i = model_first_tallies[end->split]; i < model_first_tallies[last + 1]; i++) {
        uint32_t key = model_tally_keys[i];
        if (end->side == MODEL_BOTH || end->side == key % 2) {
            rows[key / 2] += (float)model_tally_rows[i];
        }
    }
    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        mass += rows[label] * model_weights[label];
    }
    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        probabilities[label] += end->share * (rows[label] * model_weights[label] / mass);
    }
}

static void model_mix(const model_real *values, const uint8_t *known, float *probabilities)
{
    model_end end;
    end.resume = 0;
    MODEL_ROLLED for (int label = 0; label < MODEL_N_CLASSES; label++) {
        probabilities[label] = 0.0f;
    }
    do {
        model_descend(values, known, &end);
        model_add_end(&end, probabilities);
    } while (end.resume);
}

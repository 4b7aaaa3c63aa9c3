/* The healthy baseline over a plant's variables. The tables, for each of its inputs:
 *   baseline_variables  the variable behind it
 *   baseline_words      the word that it stands for, as a 0 or a 1; or -1 for a number
 */

static float model_score_row(
    model_baseline *baseline, const model_real *row, model_baseline_findings *findings)
{
    model_real inputs[MODEL_BASELINE_SIZE];

    MODEL_EACH(input) {
        model_real value = row[model_baseline_variables[input]];
        model_real word = (model_real)model_baseline_words[input];
        int is_word = word >= 0 && !model_is_missing(value);
        inputs[input] = is_word ? (model_real)(value >= word && value <= word) : value;
    }
    return model_baseline_step(baseline, inputs, findings);
}

/* The variable with the greatest strength; in a tie, the first. */
static int model_chief_suspect(const model_baseline_findings *findings)
{
    int chief = 0;
    MODEL_EACH(input) {
        chief = findings->strengths[input] > findings->strengths[chief] ? input : chief;
    }
    return (int)model_baseline_variables[chief];
}

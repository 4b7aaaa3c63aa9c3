/* Which of the codes that loggers write for no reading a value is, or -1 if it is none. The table:
 *   sentinels  those codes, in rising order
 */
static int model_find_sentinel(model_real value)
{
    MODEL_ROLLED for (int code = 0; code < MODEL_N_SENTINELS; code++) {
        if ((float)value == model_sentinels[code]) {
            return code;
        }
    }
    return -1;
}

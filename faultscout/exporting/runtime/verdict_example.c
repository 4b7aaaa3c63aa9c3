static const char *describe(int verdict)
{
    switch (verdict) {
    case MODEL_WARMING_UP:
        return "warming up";
    case MODEL_NO_DATA:
        return "no data";
    case MODEL_CANNOT_TELL:
        return "cannot tell";
    case MODEL_UNKNOWN_CONDITION:
        return "unknown condition";
    default:
        return model_class_names[verdict];
    }
}

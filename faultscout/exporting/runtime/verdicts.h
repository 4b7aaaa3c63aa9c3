/* A verdict is a class, such as MODEL_HEALTHY, or one of these. None of these means health. */
#define MODEL_WARMING_UP (-1)        /* too few samples have come */
#define MODEL_NO_DATA (-2)           /* a sensor has failed, or samples come too slowly */
#define MODEL_CANNOT_TELL (-3)       /* there is no alarm, but a fault could be hidden */
#define MODEL_UNKNOWN_CONDITION (-4) /* an alarm: not healthy, and like none of the classes */

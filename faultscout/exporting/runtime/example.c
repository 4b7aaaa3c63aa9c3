$banner Build it with the other .c files. Edit a copy: an export replaces it. */
#ifndef ARDUINO /* The Arduino IDE builds every file beside a sketch, and has a main of its own. */
#include <math.h>
#include <stdio.h>

#include "model.h"

$main
#endif

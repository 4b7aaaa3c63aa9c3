$banner Export again instead of editing. */
#include "model.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Build this file without -ffast-math, under which a missing value would pass for a reading."
#endif

$tables

$code
$banner Export again instead of editing. */
#include "model.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Build this file without -ffast-math, under which a missing value would pass for a reading."
#endif

/* Before a loop with a short, fixed count, which Clang would unroll at a cost in flash. */
#ifdef __clang__
#define MODEL_ROLLED _Pragma("clang loop unroll(disable)")
#else
#define MODEL_ROLLED
#endif

$tables

$code
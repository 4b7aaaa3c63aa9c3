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

#ifdef __GNUC__
#define MODEL_SHARED __attribute__((noinline)) /* one copy for all its callers */
#define MODEL_ABSOLUTE(value) __builtin_fabsf(value)
#else
#define MODEL_SHARED
#define MODEL_ABSOLUTE(value) ((value) < 0.0f ? -(value) : (value))
#endif

$tables

$code
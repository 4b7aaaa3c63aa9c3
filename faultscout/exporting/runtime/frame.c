$banner Export again instead of editing. */
#include "model.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Build this file without -ffast-math, under which a missing value would pass for a reading."
#endif

/* A fused multiply-add rounds once where Python rounds twice. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && (defined(__cplusplus) || !defined(__STRICT_ANSI__))
#pragma GCC optimize("fp-contract=off")
#endif

/* Before a loop with a short, fixed count, which Clang would unroll at a cost in flash. */
#ifdef __clang__
#define MODEL_ROLLED _Pragma("clang loop unroll(disable)")
#else
#define MODEL_ROLLED
#endif

#ifdef __GNUC__
#define MODEL_OUT_OF_LINE __attribute__((noinline))
#define MODEL_ABSOLUTE(value) __builtin_fabsf(value)
#else
#define MODEL_OUT_OF_LINE
#define MODEL_ABSOLUTE(value) ((value) < 0.0f ? -(value) : (value))
#endif

$tables

$code
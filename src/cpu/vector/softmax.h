/* The two reductions of a softmax. */
#ifndef TN_CPU_VECTOR_SOFTMAX_H
#define TN_CPU_VECTOR_SOFTMAX_H

#include "cpu/vector/exponential.h"

#include <math.h>

static float maximum(const float *values, size_t count) {
    floats even = f_set(-INFINITY), odd = even;
    for (size_t i = 0; i < count; i += (size_t)2 * LANES) {
        even = f_max(f_load(values + i), even);
        odd = f_max(f_load(values + i + LANES), odd);
    }
    return f_peak(f_max(even, odd));
}

static float sum_exp(const float *values, size_t count, float shift) {
    floats sum = f_set(0);
    for (size_t i = 0; i < count; i += LANES)
        sum = f_add(sum, f_exp(f_subtract(f_load(values + i), f_set(shift))));
    return f_total(sum);
}

#endif

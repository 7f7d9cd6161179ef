/* The exponential, and the two reductions of a softmax. */
#ifndef TN_CPU_VECTOR_EXPONENTIAL_H
#define TN_CPU_VECTOR_EXPONENTIAL_H

#include <math.h>

/* Within two units in the last place. It levels off at e^-60 and e^60, which keeps its products
 * with ordinary values clear of subnormal numbers, on which some processors stall. */
TN_INLINE floats f_exp(floats x) {
    x = f_min(f_set(60), f_max(f_set(-60), x));
    floats exponent = f_round(f_multiply(x, f_set(1.44269504f)));
    x = f_fma(exponent, f_set(-0.693359375f), x);
    x = f_fma(exponent, f_set(2.12194440e-4f), x);
    floats series = f_fma(f_set(1.0f / 720), x, f_set(1.0f / 120));
    series = f_fma(series, x, f_set(1.0f / 24));
    series = f_fma(series, x, f_set(1.0f / 6));
    series = f_fma(series, x, f_set(0.5f));
    series = f_fma(series, x, f_set(1));
    return f_times_power_of_two(f_fma(series, x, f_set(1)), exponent);
}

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

/* The exponential. */
#ifndef TN_CPU_VECTOR_EXPONENTIAL_H
#define TN_CPU_VECTOR_EXPONENTIAL_H

/* For x from -60 to 60. */
TN_INLINE floats f_exp_near(floats x) {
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

/* Within two units in the last place. It levels off at e^-60 and e^60, which keeps its products
 * with ordinary values clear of subnormal numbers, on which some processors stall. */
TN_INLINE floats f_exp(floats x) {
    return f_exp_near(f_min(f_set(60), f_max(f_set(-60), x)));
}

#endif

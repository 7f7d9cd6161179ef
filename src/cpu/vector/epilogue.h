/* What follows a product while its tile is still in the nearest cache. */
#include "base/half.h"
#include "cpu/kernels.h"
#include "cpu/vector/exponential.h"

/* value * sigmoid(x * slope) */
TN_INLINE floats times_sigmoid(floats value, floats x, float slope) {
    return f_divide(value, f_add(f_set(1), f_exp(f_multiply(x, f_set(-slope)))));
}

/* The normal distribution's tail is formula 7.1.26 of Abramowitz and Stegun: within 1e-7. */
TN_INLINE floats gelu_erf(floats x) {
    floats size = f_abs(x);
    floats t = f_divide(f_set(1), f_fma(size, f_set(0.3275911f * 0.70710678f), f_set(1)));
    floats series = f_fma(f_set(1.061405429f / 2), t, f_set(-1.453152027f / 2));
    series = f_fma(series, t, f_set(1.421413741f / 2));
    series = f_fma(series, t, f_set(-0.284496736f / 2));
    series = f_fma(series, t, f_set(0.254829592f / 2));
    floats tail =
        f_multiply(f_multiply(series, t), f_exp(f_multiply(f_multiply(x, x), f_set(-0.5f))));
    return f_subtract(f_max(f_set(0), x), f_multiply(size, tail));
}

TN_INLINE floats activate(floats x, tn_activation activation) {
    switch (activation) {
    case TN_ACTIVATION_NONE: break;
    case TN_ACTIVATION_RELU: return f_max(x, f_set(0));
    case TN_ACTIVATION_GELU_ERF: return gelu_erf(x);
    case TN_ACTIVATION_GELU_TANH:
        return times_sigmoid(x, f_fma(f_multiply(x, x), f_multiply(x, f_set(0.044715f)), x),
                             2 * 0.79788456f);
    case TN_ACTIVATION_GELU_SIGMOID: return times_sigmoid(x, x, 1.702f);
    case TN_ACTIVATION_SWISH: return times_sigmoid(x, x, 1);
    case TN_ACTIVATION_TANH: return f_subtract(times_sigmoid(f_set(2), x, 2), f_set(1));
    case TN_ACTIVATION_SIGMOID: return times_sigmoid(f_set(1), x, 1);
    }
    return x;
}

static void finish_tile(const float *tile, size_t rows, tn_epilogue epilogue, float *output,
                        size_t output_stride) {
    size_t width = epilogue.gated ? TN_PANEL / 2 : TN_PANEL;
    for (size_t row = 0; row < rows; row++, tile += TN_PANEL, output += output_stride)
        for (size_t i = 0; i < width; i += LANES) {
            floats value = activate(f_load(tile + i), epilogue.activation);
            if (epilogue.gated) value = f_multiply(value, f_load(tile + width + i));
            if (epilogue.accumulate) value = f_add(f_load(output + i), value);
            f_store(output + i, value);
        }
}

static void store_half(const float *values, uint16_t *halves) {
    for (size_t i = 0; i < TN_PANEL; i += LANES)
        f_store_half(halves + i,
                     f_min(f_max(f_load(values + i), f_set(-TN_HALF_MAX)), f_set(TN_HALF_MAX)));
}

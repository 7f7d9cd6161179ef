/* What follows a product while its tile is still in the nearest cache. */
#include "base/half.h"
#include "cpu/kernels.h"
#include "cpu/vector/activation.h"

TN_INLINE void finish_as(const float *tile, size_t rows, tn_epilogue epilogue, float *output,
                         size_t output_stride) {
    size_t width = epilogue.gated ? TN_PANEL / 2 : TN_PANEL;
    for (size_t row = 0; row < rows; row++, tile += TN_PANEL, output += output_stride)
        for (size_t i = 0; i < width; i += LANES) {
            floats value = f_activate(f_load(tile + i), epilogue.activation);
            if (epilogue.gated) value = f_multiply(value, f_load(tile + width + i));
            if (epilogue.accumulate) value = f_add(f_load(output + i), value);
            f_store(output + i, value);
        }
}

/* The two cheapest get loops of their own, since choosing would cost more than they do. */
static void finish_tile(const float *tile, size_t rows, tn_epilogue epilogue, float *output,
                        size_t output_stride) {
    if (!epilogue.gated && !epilogue.accumulate && epilogue.activation == TN_ACTIVATION_RELU)
        finish_as(tile, rows, (tn_epilogue){TN_ACTIVATION_RELU, false, false}, output,
                  output_stride);
    else if (!epilogue.gated && epilogue.accumulate && epilogue.activation == TN_ACTIVATION_NONE)
        finish_as(tile, rows, (tn_epilogue){TN_ACTIVATION_NONE, false, true}, output,
                  output_stride);
    else
        finish_as(tile, rows, epilogue, output, output_stride);
}

static void store_half(const float *values, uint16_t *halves) {
    for (size_t i = 0; i < TN_PANEL; i += LANES)
        f_store_half(halves + i,
                     f_min(f_max(f_load(values + i), f_set(-TN_HALF_MAX)), f_set(TN_HALF_MAX)));
}

static void recur(const float *input, size_t width, const float *before, float *cell,
                  float *output) {
    for (size_t i = 0; i < width; i += LANES) {
        floats kept = f_activate(f_load(input + width + i), TN_ACTIVATION_SIGMOID);
        floats candidate = f_load(input + i), old = before ? f_load(before + i) : f_set(0);
        floats value = f_fma(kept, f_subtract(old, candidate), candidate);
        f_store(cell + i, value);
        f_store(output + i, f_add(f_load(output + i), f_activate(value, TN_ACTIVATION_RELU)));
    }
}

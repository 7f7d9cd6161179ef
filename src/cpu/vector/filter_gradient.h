/* The kernels of filter_gradient/kernels.h, after a vector vocabulary. */
#include "cpu/filter_gradient/kernels.h"
#include "cpu/vector/lanes.h"

enum { OUTER_ROWS = REGISTERS * 3 / 8, RUN_VECTORS = 4, RUN = RUN_VECTORS * LANES };

TN_INLINE void add_outer_tile(const tn_outer_products *block, size_t first_row, size_t rows,
                              size_t column) {
    floats sums[OUTER_ROWS][2];
    TN_UNROLL
    for (size_t row = 0; row < rows; row++) sums[row][0] = sums[row][1] = f_set(0);

    const float *deltas = block->deltas + first_row, *patches = block->patches + column;
    const size_t delta_stride = block->delta_stride, patch_stride = block->patch_stride;
    for (size_t pixel = 0; pixel < block->pixels; pixel++) {
        floats low = f_load(patches + pixel * patch_stride);
        floats high = f_load(patches + pixel * patch_stride + LANES);
        TN_UNROLL
        for (size_t row = 0; row < rows; row++) {
            floats delta = f_set(deltas[pixel * delta_stride + row]);
            sums[row][0] = f_fma(delta, low, sums[row][0]);
            sums[row][1] = f_fma(delta, high, sums[row][1]);
        }
    }

    const size_t stride = block->sum_stride;
    float *stored = block->sums + first_row * stride + column;
    TN_UNROLL
    for (size_t row = 0; row < rows; row++) {
        float *at = stored + row * stride;
        f_store(at, f_add(f_load(at), sums[row][0]));
        f_store(at + LANES, f_add(f_load(at + LANES), sums[row][1]));
    }
}

static void add_outer_products(const tn_outer_products *block) {
    for (size_t column = 0; column < block->columns; column += 2 * LANES) {
        size_t row = 0;
        for (; row + OUTER_ROWS <= block->rows; row += OUTER_ROWS)
            add_outer_tile(block, row, OUTER_ROWS, column);
        for (; row + 4 <= block->rows; row += 4) add_outer_tile(block, row, 4, column);
        for (; row < block->rows; row += TN_OUTER_ROW_UNIT)
            add_outer_tile(block, row, TN_OUTER_ROW_UNIT, column);
    }
}

TN_INLINE void add_products_of(tn_pixel_pairs pairs, size_t channel, size_t vectors, size_t lanes,
                               float *sums) {
    floats totals[RUN_VECTORS];
    TN_UNROLL
    for (size_t v = 0; v < vectors; v++) totals[v] = f_set(0);
    for (size_t pixel = 0; pixel < pairs.pixels; pixel++) {
        const float *first = pairs.first + pixel * pairs.first_step + channel;
        const float *second = pairs.second + pixel * pairs.second_step + channel;
        TN_UNROLL
        for (size_t v = 0; v < vectors; v++)
            totals[v] =
                f_fma(load(first + v * LANES, lanes), load(second + v * LANES, lanes), totals[v]);
    }
    TN_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        float *at = sums + channel + v * LANES;
        add_to(at, lanes, totals[v]);
    }
}

static void add_products(const tn_pixel_pairs *pairs, float *sums) {
    size_t i = 0, count = pairs->channels;
    for (; i + RUN <= count; i += RUN) add_products_of(*pairs, i, RUN_VECTORS, LANES, sums);
    for (; i + LANES <= count; i += LANES) add_products_of(*pairs, i, 1, LANES, sums);
    if (i < count) add_products_of(*pairs, i, 1, count - i, sums);
}

TN_INLINE void add_lanes(float *sums, const float *values, floats gain, size_t lanes) {
    store(sums, lanes, f_fma(load(values, lanes), gain, load(sums, lanes)));
}

static void add_scaled(float *sums, const float *values, float gain, size_t count) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) add_lanes(sums + i, values + i, f_set(gain), LANES);
    if (i < count) add_lanes(sums + i, values + i, f_set(gain), count - i);
}

static void add_pixels(const tn_pixel_pairs *pairs, const float *gains) {
    const size_t count = pairs->channels, rest = count % LANES, whole = count - rest;
    for (size_t pixel = 0; pixel < pairs->pixels; pixel++) {
        float *sums = pairs->first + pixel * pairs->first_step;
        const float *values = pairs->second + pixel * pairs->second_step;
        if (!gains) {
            add_scaled(sums, values, 1, count);
            continue;
        }
        for (size_t i = 0; i < whole; i += LANES)
            add_lanes(sums + i, values + i, f_load(gains + i), LANES);
        if (rest) add_lanes(sums + whole, values + whole, load(gains + whole, rest), rest);
    }
}

static float dot(const float *a, const float *b, size_t count) {
    floats sums[RUN_VECTORS] = {f_set(0), f_set(0), f_set(0), f_set(0)};
    size_t i = 0;
    for (; i + RUN <= count; i += RUN) {
        TN_UNROLL
        for (size_t v = 0; v < RUN_VECTORS; v++)
            sums[v] = f_fma(f_load(a + i + v * LANES), f_load(b + i + v * LANES), sums[v]);
    }
    for (; i < count; i += LANES) {
        size_t lanes = tn_min(LANES, count - i);
        sums[0] = f_fma(load(a + i, lanes), load(b + i, lanes), sums[0]);
    }
    return f_total(f_add(f_add(sums[0], sums[1]), f_add(sums[2], sums[3])));
}

#define FILTER_GRADIENT_KERNELS \
    { add_outer_products, add_products, add_pixels, add_scaled, dot }

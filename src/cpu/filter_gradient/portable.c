#include "cpu/filter_gradient/kernels.h"

static void add_scaled(float *sums, const float *values, float gain, size_t count) {
    for (size_t i = 0; i < count; i++) sums[i] += gain * values[i];
}

static void add_outer_products(const tn_outer_products *block) {
    for (size_t row = 0; row < block->rows; row++)
        for (size_t pixel = 0; pixel < block->pixels; pixel++)
            add_scaled(block->sums + row * block->sum_stride,
                       block->patches + pixel * block->patch_stride,
                       block->deltas[pixel * block->delta_stride + row], block->columns);
}

static void add_products(const tn_pixel_pairs *pairs, float *sums) {
    for (size_t pixel = 0; pixel < pairs->pixels; pixel++)
        for (size_t i = 0; i < pairs->channels; i++)
            sums[i] += pairs->first[pixel * pairs->first_step + i] *
                       pairs->second[pixel * pairs->second_step + i];
}

static void add_pixels(const tn_pixel_pairs *pairs, const float *gains) {
    for (size_t pixel = 0; pixel < pairs->pixels; pixel++)
        for (size_t i = 0; i < pairs->channels; i++)
            pairs->first[pixel * pairs->first_step + i] +=
                pairs->second[pixel * pairs->second_step + i] * (gains ? gains[i] : 1);
}

static float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

const tn_filter_gradient_kernels tn_portable_filter_gradient = {add_outer_products, add_products,
                                                                add_pixels, add_scaled, dot};

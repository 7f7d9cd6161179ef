/* The inner loops of training a filter, for one instruction set. */
#ifndef TN_CPU_FILTER_GRADIENT_KERNELS_H
#define TN_CPU_FILTER_GRADIENT_KERNELS_H

#include "cpu/kernels.h"

enum { TN_OUTER_ROW_UNIT = 2, TN_OUTER_COLUMN_UNIT = 32 };

/* sums[row][column] += the sum over pixels of deltas[pixel][row] * patches[pixel][column]
 * A kernel may round `rows` and `columns` up to their units, so all three must have that room. */
typedef struct {
    const float *deltas, *patches;
    float *sums;
    size_t delta_stride, patch_stride, sum_stride;
    size_t pixels, rows, columns;
} tn_outer_products;

/* Some pixels of two images, each the same number of values after the one before. */
typedef struct {
    float *first;
    const float *second;
    size_t first_step, second_step;
    size_t pixels, channels;
} tn_pixel_pairs;

struct tn_filter_gradient_kernels {
    void (*add_outer_products)(const tn_outer_products *block);
    /* By channel, sums += the sum over pixels of first * second. */
    void (*add_products)(const tn_pixel_pairs *pairs, float *sums);
    /* first += second, times a gain for each channel unless `gains` is NULL. */
    void (*add_pixels)(const tn_pixel_pairs *pairs, const float *gains);
    void (*add_scaled)(float *sums, const float *values, float gain, size_t count);
    float (*dot)(const float *a, const float *b, size_t count);
};

#endif

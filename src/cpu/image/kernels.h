/* The kernels of the image operations. vector/ has their one source, which portable.c compiles with
 * a single lane. They know nothing of shapes: the files beside this one cut images into blocks. */
#ifndef TN_CPU_IMAGE_KERNELS_H
#define TN_CPU_IMAGE_KERNELS_H

#include "cpu/kernels.h"

/* `count` pixels of `width` channels. A stride of 0 repeats a pixel. In a backward kernel,
 * `gradient` is that of the forward output, and `output` is the gradient that is added to. */
typedef struct {
    size_t count, width;
    tn_rows input, other, gradient, output;
    bool other_is_flat; /* it has one channel, which stands for all */
} tn_pixels;

/* A batch norm is activation((x - mean) * gain + bias), by channel. The gradient of x is
 * gain * g - level - tilt * (x - mean), where g is that of the activation's argument. */
typedef struct {
    float *mean, *gain, *bias, *level, *tilt;
    tn_activation activation;
} tn_channel_terms;

/* `count` windows, with as many taps inside the input as each other. Steps are in values. */
typedef struct {
    tn_pool_kind kind;
    size_t count, width;
    size_t rows, columns;
    /* At the first tap of each window. */
    tn_rows input, input_gradient;
    size_t row_step, column_step, gradient_row_step, gradient_column_step;
    tn_rows output, output_gradient;
} tn_windows;

struct tn_image_kernels {
    /* Sets [3][width]: a rough mean m, the sum of x - m, and the sum of its squares. */
    void (*moments)(const tn_pixels *pixels, float *sums);
    void (*normalize)(const tn_pixels *pixels, const tn_channel_terms *terms);
    /* Sets [2][width]: the sum of g, and that of g * (x - mean). */
    void (*gradient_moments)(const tn_pixels *pixels, const tn_channel_terms *terms, float *sums);
    void (*normalize_backward)(const tn_pixels *pixels, const tn_channel_terms *terms);

    void (*activate)(const tn_pixels *pixels, tn_activation activation, const float *blend);
    void (*activate_backward)(const tn_pixels *pixels, tn_activation activation,
                              const float *blend);
    /* The operation's images are not read. */
    void (*combine)(const tn_pixels *pixels, const tn_combine *operation);
    /* output = gain * input */
    void (*scale)(const tn_pixels *pixels, float gain);
    /* output += gain * gradient, times `other` if there is one */
    void (*accumulate)(const tn_pixels *pixels, float gain);
    /* The same, summed over the channels into an output that has one. */
    void (*accumulate_totals)(const tn_pixels *pixels, float gain);
    void (*softmax)(const float *input, size_t count, float gain, float *output);

    void (*pool)(const tn_windows *windows);
    void (*pool_backward)(const tn_windows *windows);

    void (*sgd)(const tn_update *operation, size_t first, size_t end);
    /* The corrections are 1 / (1 - b1^step) and 1 / (1 - b2^step). */
    void (*adam)(const tn_update *operation, const float corrections[2], size_t first, size_t end);
};

#endif

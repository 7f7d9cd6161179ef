/* The gradient of a depthwise filter's weights, with channels across the vectors. The output's rows
 * are cut into parts by their number alone, and the parts' sums are added in order. */
#include "cpu/filter_gradient/parts.h"

#include <string.h>

enum { MOST_PARTS = 32 };

typedef struct {
    const tn_filter_gradient_kernels *kernels;
    const tn_convolve *operation;
    size_t rows, parts;
    float *sums; /* [part][tap][channel] */
    size_t part_stride;
} plan;

static void sum_row(const plan *work, size_t sample, size_t y, float *sums) {
    const tn_image *input = &work->operation->input, *deltas = &work->operation->output;
    const tn_window window = work->operation->filter.window;
    for (size_t j = 0; j < window.width; j++) {
        tn_run inside = tn_columns_inside(window, j, input->shape.width, deltas->shape.width);
        for (size_t i = 0; inside.count > 0 && i < window.height; i++) {
            size_t row = tn_tap_row(window, y, i);
            if (row >= input->shape.height) continue;
            tn_pixel_pairs pairs = {
                .first = tn_pixel_at(input, sample, row, tn_tap_column(window, inside.first, j)),
                .second = tn_pixel_at(deltas, sample, y, inside.first),
                .first_step = window.stride_x * input->stride,
                .second_step = deltas->stride,
                .pixels = inside.count,
                .channels = input->shape.channels};
            work->kernels->add_products(&pairs, sums + (i * window.width + j) * pairs.channels);
        }
    }
}

static void sum_part(const void *context, size_t part, size_t member) {
    (void)member;
    const plan *work = context;
    size_t height = work->operation->output.shape.height;
    float *sums = work->sums + part * work->part_stride;
    memset(sums, 0, work->part_stride * sizeof *sums);
    for (size_t row = part * work->rows / work->parts; row < (part + 1) * work->rows / work->parts;
         row++)
        sum_row(work, row / height, row % height, sums);
}

void tn_add_depthwise_gradient(tn_cpu_stream *stream, const tn_convolve *operation,
                               float *weights) {
    const tn_shape shape = operation->output.shape;
    size_t taps = tn_taps(operation->filter.window), rows = (size_t)shape.batch * shape.height;
    plan work = {stream->kernels->filter_gradient, operation, rows, tn_min(rows, MOST_PARTS),
                 .part_stride = tn_round_up(taps * shape.channels, 32)};
    if (!tn_cpu_reserve(stream, &stream->shared_scratch,
                        work.parts * work.part_stride * sizeof(float)))
        return;
    work.sums = (void *)stream->shared_scratch.data;
    tn_share_out(stream, work.parts, tn_size_multiply(tn_shape_size(shape), taps), sum_part, &work);
    for (size_t part = 1; part < work.parts; part++)
        work.kernels->add_scaled(work.sums, work.sums + part * work.part_stride, 1,
                                 work.part_stride);
    for (size_t channel = 0; channel < shape.channels; channel++)
        for (size_t tap = 0; tap < taps; tap++)
            weights[channel * taps + tap] += work.sums[tap * shape.channels + channel];
}

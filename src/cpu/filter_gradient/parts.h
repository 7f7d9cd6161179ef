/* The three products of a filter with plain weights: its output, and the gradients of its input and
 * of its weights. Each takes a tn_convolve in which gradients stand in for some of the images. */
#ifndef TN_CPU_FILTER_GRADIENT_PARTS_H
#define TN_CPU_FILTER_GRADIENT_PARTS_H

#include "cpu/filter_gradient/kernels.h"
#include "cpu/images.h"

/* Shared filters. The first writes `output`, or adds to it. */
void tn_apply_filter(tn_cpu_stream *stream, const tn_convolve *operation, bool accumulate);
/* Adds to `input` what follows from `output`, its gradient. */
void tn_add_input_gradient(tn_cpu_stream *stream, const tn_convolve *operation);
/* `output` is its gradient, and the operation's own weights are not read. */
void tn_add_weight_gradient(tn_cpu_stream *stream, const tn_convolve *operation, float *weights);
void tn_add_depthwise_gradient(tn_cpu_stream *stream, const tn_convolve *operation, float *weights);

void tn_apply_unshared(tn_cpu_stream *stream, const tn_convolve *operation);
void tn_unshared_backward(tn_cpu_stream *stream, const tn_convolve *forward,
                          const tn_gradients *gradients);

/* Into the stream's `packed_filter`. NULL if there is no memory for that. */
const void *tn_pack_for_now(tn_cpu_stream *stream, const tn_filter *filter, const float *weights);

/* What some rows of a filter's output send back to each of their taps. */
typedef struct {
    tn_window window;
    size_t groups;
    size_t first_row; /* of the whole output, where `shares` begins */
    /* A pixel is [group][tap][channel]. With `gains`, which are [tap][channel], it is [channel]. */
    tn_image shares;
    const float *gains;
    tn_image input; /* the same samples, whole */
} tn_shares;

void tn_add_shares(tn_cpu_stream *stream, const tn_shares *shares);

static inline size_t tn_taps(tn_window window) {
    return (size_t)window.height * window.width;
}

static inline float *tn_pixel_at(const tn_image *image, size_t sample, size_t y, size_t x) {
    return image->values +
           ((sample * image->shape.height + y) * image->shape.width + x) * image->stride;
}

/* Both wrap round before the input begins, so one comparison finds a tap that is outside. */
static inline size_t tn_tap_row(tn_window window, size_t y, size_t i) {
    return y * window.stride_y + i * window.dilation - window.top;
}

static inline size_t tn_tap_column(tn_window window, size_t x, size_t j) {
    return x * window.stride_x + j * window.dilation - window.left;
}

/* The output columns whose tap j is inside the input. */
static inline tn_run tn_columns_inside(tn_window window, size_t j, size_t input_width,
                                       size_t output_width) {
    size_t reach = j * window.dilation, limit = input_width + window.left;
    size_t first = reach < window.left ? tn_divide_up(window.left - reach, window.stride_x) : 0;
    size_t end = reach < limit ? tn_divide_up(limit - reach, window.stride_x) : 0;
    end = tn_min(end, output_width);
    return (tn_run){(uint32_t)first, (uint32_t)(end > first ? end - first : 0)};
}

/* On the team only if there are enough multiply-adds to pay for that. */
static inline void tn_share_out(tn_cpu_stream *stream, size_t tasks, size_t multiply_adds,
                                tn_task task, const void *context) {
    enum { WORTH_SHARING = 32768 };
    if (multiply_adds >= WORTH_SHARING)
        tn_team_run(stream->team, tasks, task, context);
    else
        for (size_t i = 0; i < tasks; i++) task(context, i, 0);
}

#endif

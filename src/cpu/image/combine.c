#include "cpu/image/blocks.h"

/* Pixels of the input, over which `other` either moves with them or stands still. */
typedef struct {
    size_t count, other_pixel;
    bool repeats;
} stretch;

static bool repeats_pixels(const tn_combine *operation) {
    return tn_shape_pixels(operation->other.shape) != tn_shape_pixels(operation->input.shape);
}

static bool repeats_channels(const tn_combine *operation) {
    return operation->other.shape.channels != operation->input.shape.channels;
}

static stretch stretch_at(const tn_combine *operation, size_t pixel, size_t end) {
    if (!repeats_pixels(operation)) return (stretch){end - pixel, pixel, false};
    tn_shape full = operation->input.shape, other = operation->other.shape;
    size_t x = pixel % full.width, row = pixel / full.width;
    size_t sample = other.batch > 1 ? row / full.height : 0;
    size_t y = other.height > 1 ? row % full.height : 0;
    size_t other_pixel = (sample * other.height + y) * other.width + (other.width > 1 ? x : 0);
    return (stretch){tn_min(full.width - x, end - pixel), other_pixel, other.width == 1};
}

static tn_rows rows_along(const tn_image *other, stretch along) {
    return (tn_rows){tn_pixel_at(other, along.other_pixel), along.repeats ? 0 : other->stride};
}

static void combine_pixels(const tn_image_work *work, size_t first, size_t end) {
    const tn_combine *operation = work->operation;
    while (first < end) {
        stretch along = stretch_at(operation, first, end);
        tn_pixels pixels = {.count = along.count,
                            .width = operation->input.shape.channels,
                            .input = tn_pixels_from(&operation->input, first),
                            .other = rows_along(&operation->other, along),
                            .other_is_flat = repeats_channels(operation),
                            .output = tn_pixels_from(&operation->output, first)};
        work->kernels->combine(tn_joined(&pixels), operation);
        first += along.count;
    }
}

void tn_cpu_combine(tn_cpu_stream *stream, const tn_combine *operation) {
    tn_shape shape = operation->input.shape;
    tn_cpu_for_ranges(stream, tn_shape_pixels(shape),
                      shape.channels * (1 + tn_activation_cost(operation->activation)),
                      combine_pixels, operation, NULL);
}

static void input_gradient(const tn_image_work *work, size_t first, size_t end) {
    const tn_combine *forward = work->operation;
    float gain = forward->input_gain * (forward->multiply ? forward->other_gain : 1);
    while (first < end) {
        stretch along = stretch_at(forward, first, end);
        tn_pixels pixels = {.count = along.count,
                            .width = forward->input.shape.channels,
                            .gradient = tn_pixels_from(&work->gradients->output, first),
                            .output = tn_pixels_from(&work->gradients->input, first)};
        if (forward->multiply) {
            pixels.other = rows_along(&forward->other, along);
            pixels.other_is_flat = repeats_channels(forward);
        }
        work->kernels->accumulate(tn_joined(&pixels), gain);
        first += along.count;
    }
}

static void other_gradient(const tn_image_work *work, size_t first, size_t end) {
    const tn_combine *forward = work->operation;
    float gain = forward->other_gain * (forward->multiply ? forward->input_gain : 1);
    while (first < end) {
        stretch along = stretch_at(forward, first, end);
        tn_pixels pixels = {.count = along.count,
                            .width = forward->input.shape.channels,
                            .gradient = tn_pixels_from(&work->gradients->output, first),
                            .output = rows_along(&work->gradients->other, along)};
        if (forward->multiply) pixels.other = tn_pixels_from(&forward->input, first);
        if (repeats_channels(forward))
            work->kernels->accumulate_totals(&pixels, gain);
        else
            work->kernels->accumulate(tn_joined(&pixels), gain);
        first += along.count;
    }
}

/* The most pixels that may add to the same values of `other`, and so must stay on one thread. */
static size_t pixels_together(const tn_combine *forward) {
    tn_shape full = forward->input.shape, other = forward->other.shape;
    return other.batch != full.batch     ? tn_shape_pixels(full)
           : other.height != full.height ? (size_t)full.height * full.width
           : other.width != full.width   ? full.width
                                         : 1;
}

static void other_gradient_of_groups(const tn_image_work *work, size_t first, size_t end) {
    size_t each = pixels_together(work->operation);
    other_gradient(work, first * each, end * each);
}

/* One gradient after the other, since they may be the same memory. */
void tn_cpu_combine_backward(tn_cpu_stream *stream, const tn_combine *forward,
                             const tn_gradients *gradients) {
    size_t pixels = tn_shape_pixels(forward->input.shape), each = pixels_together(forward);
    size_t cost = (size_t)2 * forward->input.shape.channels;
    if (gradients->input.values)
        tn_cpu_for_ranges(stream, pixels, cost, input_gradient, forward, gradients);
    if (gradients->other.values && pixels > 0)
        tn_cpu_for_ranges(stream, pixels / each, each * cost, other_gradient_of_groups, forward,
                          gradients);
}

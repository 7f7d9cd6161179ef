#include "cpu/image/blocks.h"

static void activate_pixels(const tn_image_work *work, size_t first, size_t end) {
    const tn_activate *operation = work->operation;
    const tn_gradients *gradients = work->gradients;
    tn_pixels pixels = {
        .count = end - first,
        .width = operation->input.shape.channels,
        .input = tn_pixels_from(&operation->input, first),
        .gradient = gradients ? tn_pixels_from(&gradients->output, first) : (tn_rows){0},
        .output = tn_pixels_from(gradients ? &gradients->input : &operation->output, first)};
    (gradients ? work->kernels->activate_backward : work->kernels->activate)(
        operation->blend ? &pixels : tn_joined(&pixels), operation->activation, operation->blend);
}

static void run(tn_cpu_stream *stream, const tn_activate *operation,
                const tn_gradients *gradients) {
    tn_shape shape = operation->input.shape;
    tn_cpu_for_ranges(stream, tn_shape_pixels(shape),
                      shape.channels * tn_activation_cost(operation->activation), activate_pixels,
                      operation, gradients);
}

void tn_cpu_activate(tn_cpu_stream *stream, const tn_activate *operation) {
    run(stream, operation, NULL);
}

void tn_cpu_activate_backward(tn_cpu_stream *stream, const tn_activate *forward,
                              const tn_gradients *gradients) {
    if (gradients->input.values) run(stream, forward, gradients);
}

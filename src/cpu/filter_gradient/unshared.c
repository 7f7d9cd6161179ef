/* Unshared filters. No weight is used twice in a sample, so reading them is the cost: a task takes
 * one place in the output, and uses each row of its weights for the whole batch. */
#include "cpu/filter_gradient/parts.h"

#include <string.h>

typedef struct {
    const tn_cpu_stream *stream;
    const tn_convolve *forward;
    const tn_gradients *gradients;
    size_t depth; /* of a patch, which is in the weights' order: [channel][tap] */
    tn_image shares;
} plan;

static void copy_patches(const plan *work, size_t y, size_t x, float *patches) {
    const tn_image *input = &work->forward->input;
    const tn_window window = work->forward->filter.window;
    const size_t taps = tn_taps(window);
    for (size_t sample = 0; sample < input->shape.batch; sample++)
        for (size_t tap = 0; tap < taps; tap++) {
            size_t row = tn_tap_row(window, y, tap / window.width);
            size_t column = tn_tap_column(window, x, tap % window.width);
            bool inside = row < input->shape.height && column < input->shape.width;
            const float *pixel = inside ? tn_pixel_at(input, sample, row, column) : NULL;
            for (size_t channel = 0; channel < input->shape.channels; channel++)
                patches[sample * work->depth + channel * taps + tap] = pixel ? pixel[channel] : 0;
        }
}

static void apply_place(const void *context, size_t place, size_t member) {
    const plan *work = context;
    const tn_image *output = &work->forward->output;
    size_t y = place / output->shape.width, x = place % output->shape.width, depth = work->depth;
    float *patches = tn_cpu_scratch(work->stream, member);
    copy_patches(work, y, x, patches);
    const float *weights = work->forward->weights + place * output->shape.channels * depth;
    for (size_t i = 0; i < output->shape.channels; i++)
        for (size_t sample = 0; sample < output->shape.batch; sample++)
            tn_pixel_at(output, sample, y, x)[i] = work->stream->kernels->filter_gradient->dot(
                weights + i * depth, patches + sample * depth, depth);
}

static void add_weight_gradient(const void *context, size_t place, size_t member) {
    const plan *work = context;
    const tn_image *deltas = &work->gradients->output;
    size_t y = place / deltas->shape.width, x = place % deltas->shape.width, depth = work->depth;
    float *patches = tn_cpu_scratch(work->stream, member);
    copy_patches(work, y, x, patches);
    float *sums = work->gradients->weights + place * deltas->shape.channels * depth;
    for (size_t i = 0; i < deltas->shape.channels; i++)
        for (size_t sample = 0; sample < deltas->shape.batch; sample++)
            work->stream->kernels->filter_gradient->add_scaled(
                sums + i * depth, patches + sample * depth, tn_pixel_at(deltas, sample, y, x)[i],
                depth);
}

static void write_shares(const void *context, size_t place, size_t member) {
    const plan *work = context;
    const tn_image *deltas = &work->gradients->output;
    size_t y = place / deltas->shape.width, x = place % deltas->shape.width, depth = work->depth;
    float *patches = tn_cpu_scratch(work->stream, member);
    memset(patches, 0, deltas->shape.batch * depth * sizeof *patches);
    const float *weights = work->forward->weights + place * deltas->shape.channels * depth;
    for (size_t i = 0; i < deltas->shape.channels; i++)
        for (size_t sample = 0; sample < deltas->shape.batch; sample++)
            work->stream->kernels->filter_gradient->add_scaled(
                patches + sample * depth, weights + i * depth, tn_pixel_at(deltas, sample, y, x)[i],
                depth);

    size_t taps = tn_taps(work->forward->filter.window), channels = work->forward->filter.inputs;
    for (size_t sample = 0; sample < deltas->shape.batch; sample++) {
        float *shares = tn_pixel_at(&work->shares, sample, y, x);
        for (size_t tap = 0; tap < taps; tap++)
            for (size_t channel = 0; channel < channels; channel++)
                shares[tap * channels + channel] = patches[sample * depth + channel * taps + tap];
    }
}

static bool prepare(tn_cpu_stream *stream, const tn_convolve *forward, plan *work) {
    *work =
        (plan){stream, forward, .depth = tn_taps(forward->filter.window) * forward->filter.inputs};
    return tn_cpu_reserve_for_members(
        stream, tn_size_multiply(work->depth * sizeof(float), forward->input.shape.batch));
}

static void for_each_place(tn_cpu_stream *stream, const plan *work, tn_task task) {
    tn_shape shape = work->forward->output.shape;
    tn_share_out(stream, (size_t)shape.height * shape.width,
                 tn_size_multiply(tn_shape_size(shape), work->depth), task, work);
}

void tn_apply_unshared(tn_cpu_stream *stream, const tn_convolve *operation) {
    plan work;
    if (prepare(stream, operation, &work)) for_each_place(stream, &work, apply_place);
}

void tn_unshared_backward(tn_cpu_stream *stream, const tn_convolve *forward,
                          const tn_gradients *gradients) {
    plan work;
    if (!prepare(stream, forward, &work)) return;
    work.gradients = gradients;
    if (gradients->weights) for_each_place(stream, &work, add_weight_gradient);

    tn_shape shape = forward->output.shape;
    shape.channels = (uint32_t)work.depth;
    if (!gradients->input.values ||
        !tn_cpu_reserve(stream, &stream->shared_scratch,
                        tn_size_multiply(tn_shape_size(shape), sizeof(float))))
        return;
    work.shares = (tn_image){(void *)stream->shared_scratch.data, work.depth, shape};
    for_each_place(stream, &work, write_shares);
    tn_add_shares(stream,
                  &(tn_shares){forward->filter.window, 1, 0, work.shares, NULL, gradients->input});
}

#include "cpu/image/blocks.h"

enum { VALUE_COST = 4 };

static size_t sample_pixels(const tn_image *image) {
    return (size_t)image->shape.height * image->shape.width;
}

static size_t offset_of(uint32_t source, uint32_t channels, size_t stride) {
    return stride == channels ? source : source / channels * stride + source % channels;
}

static void gather_pixels(const tn_image_work *work, size_t first, size_t end) {
    const tn_gather *operation = work->operation;
    const tn_image input = operation->input, output = operation->output;
    size_t each = sample_pixels(&output), width = output.shape.channels;
    for (size_t pixel = first, sample = first / each; pixel < end; sample++) {
        const float *from = tn_pixel_at(&input, sample * sample_pixels(&input));
        const uint32_t *source = operation->sources + (pixel - sample * each) * width;
        for (; pixel < tn_min(end, (sample + 1) * each); pixel++) {
            float *to = tn_pixel_at(&output, pixel);
            for (size_t c = 0; c < width; c++, source++)
                to[c] = *source == TN_NO_SOURCE
                            ? 0
                            : from[offset_of(*source, input.shape.channels, input.stride)];
        }
    }
}

void tn_cpu_gather(tn_cpu_stream *stream, const tn_gather *operation) {
    tn_shape shape = operation->output.shape;
    tn_cpu_for_ranges(stream, tn_shape_pixels(shape), (size_t)VALUE_COST * shape.channels,
                      gather_pixels, operation, NULL);
}

/* By samples, since a source may be used more than once. */
static void scatter_samples(const tn_image_work *work, size_t first, size_t end) {
    const tn_gather *forward = work->operation;
    const tn_image input = work->gradients->input, output = work->gradients->output;
    size_t each = sample_pixels(&output);
    for (size_t sample = first; sample < end; sample++) {
        float *to = tn_pixel_at(&input, sample * sample_pixels(&input));
        const uint32_t *source = forward->sources;
        for (size_t pixel = sample * each; pixel < (sample + 1) * each; pixel++) {
            const float *from = tn_pixel_at(&output, pixel);
            for (size_t c = 0; c < output.shape.channels; c++, source++)
                if (*source != TN_NO_SOURCE)
                    to[offset_of(*source, input.shape.channels, input.stride)] += from[c];
        }
    }
}

void tn_cpu_gather_backward(tn_cpu_stream *stream, const tn_gather *forward,
                            const tn_gradients *gradients) {
    const tn_image *output = &gradients->output;
    if (gradients->input.values)
        tn_cpu_for_ranges(stream, output->shape.batch,
                          VALUE_COST * sample_pixels(output) * output->shape.channels,
                          scatter_samples, forward, gradients);
}

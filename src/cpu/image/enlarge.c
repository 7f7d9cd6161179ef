#include "cpu/image/blocks.h"

/* Both directions go by the pixels of the small image. */
typedef struct {
    const tn_image *small, *large;
    size_t factor;
    float gain;
} enlargement;

static void transfer(const tn_image_work *work, size_t count, tn_rows small, tn_rows large) {
    const enlargement *images = work->operation;
    tn_pixels pixels = {.count = count, .width = images->small->shape.channels};
    if (work->gradients) {
        pixels.gradient = large;
        pixels.output = small;
        work->kernels->accumulate(tn_joined(&pixels), images->gain);
    } else {
        pixels.input = small;
        pixels.output = large;
        work->kernels->scale(tn_joined(&pixels), images->gain);
    }
}

static void enlarge_pixels(const tn_image_work *work, size_t first, size_t end) {
    const enlargement *images = work->operation;
    size_t factor = images->factor, width = images->small->shape.width;
    while (first < end) {
        size_t row = first / width, x = first % width;
        size_t count = factor == 1 ? end - first : tn_min(width - x, end - first);
        for (size_t i = 0; i < factor; i++)
            for (size_t j = 0; j < factor; j++) {
                size_t pixel = ((row * factor + i) * width + x) * factor + j;
                transfer(
                    work, count, tn_pixels_from(images->small, first),
                    (tn_rows){tn_pixel_at(images->large, pixel), images->large->stride * factor});
            }
        first += count;
    }
}

static void run(tn_cpu_stream *stream, enlargement images, const tn_gradients *gradients) {
    tn_shape shape = images.small->shape;
    tn_cpu_for_ranges(stream, tn_shape_pixels(shape),
                      shape.channels * images.factor * images.factor, enlarge_pixels, &images,
                      gradients);
}

void tn_cpu_enlarge(tn_cpu_stream *stream, const tn_enlarge *operation) {
    run(stream,
        (enlargement){&operation->input, &operation->output, operation->factor, operation->gain},
        NULL);
}

void tn_cpu_enlarge_backward(tn_cpu_stream *stream, const tn_enlarge *forward,
                             const tn_gradients *gradients) {
    if (gradients->input.values)
        run(stream,
            (enlargement){&gradients->input, &gradients->output, forward->factor, forward->gain},
            gradients);
}

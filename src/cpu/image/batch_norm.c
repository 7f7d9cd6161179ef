/* Sums over a batch are taken in blocks of pixels whose size depends on the channels alone, and the
 * blocks are then added in order, in double precision. */
#include "cpu/image/blocks.h"

#include <math.h>

enum { TERMS = 5, SUMS = 3, FEWEST_PIXELS = 128, MOST_PIXELS = 1024, BLOCK_VALUES = 16384 };

typedef struct {
    const tn_batch_norm *operation;
    size_t pixels, channels, block_pixels, blocks;
    tn_channel_terms terms;
    double *totals; /* [2][channels] */
    float *sums;    /* [blocks][SUMS][channels] */
} plan;

static bool make_plan(tn_cpu_stream *stream, const tn_batch_norm *operation, bool with_sums,
                      plan *out_plan) {
    size_t pixels = tn_shape_pixels(operation->input.shape);
    size_t channels = operation->input.shape.channels;
    if (pixels == 0 || channels == 0) return false;
    size_t each = tn_min(MOST_PIXELS, tn_max(FEWEST_PIXELS, BLOCK_VALUES / channels));
    size_t blocks = with_sums ? tn_divide_up(pixels, each) : 0;
    size_t bytes = 2 * sizeof(double) + (TERMS + blocks * SUMS) * sizeof(float);
    if (!tn_cpu_reserve(stream, &stream->shared_scratch, tn_size_multiply(channels, bytes)))
        return false;

    double *totals = (void *)stream->shared_scratch.data;
    float *terms = (void *)(totals + 2 * channels);
    *out_plan = (plan){.operation = operation,
                       .pixels = pixels,
                       .channels = channels,
                       .block_pixels = each,
                       .blocks = blocks,
                       .terms = {terms, terms + channels, terms + 2 * channels,
                                 terms + 3 * channels, terms + 4 * channels, operation->activation},
                       .totals = totals,
                       .sums = terms + TERMS * channels};
    return true;
}

static size_t pixels_in_block(const plan *norm, size_t block) {
    return tn_min(norm->block_pixels, norm->pixels - block * norm->block_pixels);
}

static float *sums_of_block(const plan *norm, size_t block) {
    return norm->sums + block * SUMS * norm->channels;
}

static tn_pixels pixels_of(const tn_image_work *work, size_t first, size_t count) {
    const plan *norm = work->operation;
    const tn_gradients *gradients = work->gradients;
    return (tn_pixels){
        .count = count,
        .width = norm->channels,
        .input = tn_pixels_from(&norm->operation->input, first),
        .gradient = gradients ? tn_pixels_from(&gradients->output, first) : (tn_rows){0},
        .output = tn_pixels_from(gradients ? &gradients->input : &norm->operation->output, first)};
}

static bool uses_batch(const tn_batch_norm *operation) {
    return operation->scale && operation->statistics;
}

static float inverse_deviation(const plan *norm, size_t channel) {
    const tn_batch_norm *operation = norm->operation;
    const float *variance =
        operation->statistics ? operation->statistics + norm->channels : operation->variance;
    return 1 / sqrtf(variance[channel] + TN_BATCH_NORM_EPSILON);
}

static void set_terms(const plan *norm) {
    const tn_batch_norm *operation = norm->operation;
    const float *mean = operation->statistics ? operation->statistics : operation->mean;
    for (size_t c = 0; c < norm->channels; c++) {
        norm->terms.mean[c] = operation->scale ? mean[c] : 0;
        norm->terms.gain[c] =
            operation->scale ? operation->scale[c] * inverse_deviation(norm, c) : 1;
        norm->terms.bias[c] = operation->bias ? operation->bias[c] : 0;
        norm->terms.level[c] = norm->terms.tilt[c] = 0;
    }
}

/* A single value has no spread, and must not divide by zero. */
static double degrees_of_freedom(const plan *norm) {
    return (double)tn_max(norm->pixels - 1, 1);
}

static void measure_blocks(const tn_image_work *work, size_t first, size_t end) {
    const plan *norm = work->operation;
    for (size_t block = first; block < end; block++) {
        tn_pixels pixels =
            pixels_of(work, block * norm->block_pixels, pixels_in_block(norm, block));
        work->kernels->moments(&pixels, sums_of_block(norm, block));
    }
}

/* Each block's sums are about its own mean, so a mean far from zero cancels nothing. */
static void merge_statistics(const plan *norm) {
    size_t channels = norm->channels;
    double *mean = norm->totals, *squares = mean + channels;
    memset(norm->totals, 0, 2 * channels * sizeof *norm->totals);
    for (size_t block = 0; block < norm->blocks; block++) {
        const float *sums = sums_of_block(norm, block);
        double count = (double)pixels_in_block(norm, block);
        for (size_t c = 0; c < channels; c++) mean[c] += count * sums[c] + sums[channels + c];
    }
    for (size_t c = 0; c < channels; c++) mean[c] /= (double)norm->pixels;
    for (size_t block = 0; block < norm->blocks; block++) {
        const float *sums = sums_of_block(norm, block);
        double count = (double)pixels_in_block(norm, block);
        for (size_t c = 0; c < channels; c++) {
            double apart = sums[c] - mean[c];
            squares[c] += sums[2 * channels + c] + apart * (2 * sums[channels + c] + count * apart);
        }
    }

    const tn_batch_norm *operation = norm->operation;
    for (size_t c = 0; c < channels; c++) {
        float centre = (float)mean[c];
        float variance = squares[c] < 0 ? 0 : (float)(squares[c] / degrees_of_freedom(norm));
        operation->statistics[c] = centre;
        operation->statistics[channels + c] = variance;
        if (!isfinite(centre) || !isfinite(variance)) continue;
        operation->mean[c] += operation->momentum * (centre - operation->mean[c]);
        operation->variance[c] += operation->momentum * (variance - operation->variance[c]);
    }
}

static void normalize_pixels(const tn_image_work *work, size_t first, size_t end) {
    const plan *norm = work->operation;
    tn_pixels pixels = pixels_of(work, first, end - first);
    (work->gradients ? work->kernels->normalize_backward : work->kernels->normalize)(&pixels,
                                                                                     &norm->terms);
}

static size_t pixel_cost(const plan *norm) {
    return norm->channels * tn_activation_cost(norm->operation->activation);
}

void tn_cpu_batch_norm(tn_cpu_stream *stream, const tn_batch_norm *operation) {
    plan norm;
    if (!make_plan(stream, operation, uses_batch(operation), &norm)) return;
    if (uses_batch(operation)) {
        tn_cpu_for_ranges(stream, norm.blocks, norm.block_pixels * norm.channels, measure_blocks,
                          &norm, NULL);
        merge_statistics(&norm);
    }
    set_terms(&norm);
    tn_cpu_for_ranges(stream, norm.pixels, pixel_cost(&norm), normalize_pixels, &norm, NULL);
}

static void measure_gradient_blocks(const tn_image_work *work, size_t first, size_t end) {
    const plan *norm = work->operation;
    for (size_t block = first; block < end; block++) {
        tn_pixels pixels =
            pixels_of(work, block * norm->block_pixels, pixels_in_block(norm, block));
        work->kernels->gradient_moments(&pixels, &norm->terms, sums_of_block(norm, block));
        /* With no statistics to go back through, it is done while it is still in the cache. */
        if (pixels.output.values && !uses_batch(norm->operation))
            work->kernels->normalize_backward(&pixels, &norm->terms);
    }
}

static void merge_gradients(const plan *norm, const tn_gradients *gradients) {
    size_t channels = norm->channels;
    memset(norm->totals, 0, 2 * channels * sizeof *norm->totals);
    for (size_t block = 0; block < norm->blocks; block++) {
        const float *sums = sums_of_block(norm, block);
        for (size_t i = 0; i < 2 * channels; i++) norm->totals[i] += sums[i];
    }
    for (size_t c = 0; c < channels; c++) {
        if (gradients->bias) gradients->bias[c] += (float)norm->totals[c];
        if (!norm->operation->scale) continue;
        double inverse = inverse_deviation(norm, c), gain = norm->terms.gain[c];
        double of_scale = norm->totals[channels + c] * inverse;
        if (gradients->scale) gradients->scale[c] += (float)of_scale;
        norm->terms.level[c] = (float)(gain * norm->totals[c] / (double)norm->pixels);
        norm->terms.tilt[c] = (float)(gain * of_scale * inverse / degrees_of_freedom(norm));
    }
}

void tn_cpu_batch_norm_backward(tn_cpu_stream *stream, const tn_batch_norm *forward,
                                const tn_gradients *gradients) {
    plan norm;
    if (!make_plan(stream, forward, true, &norm)) return;
    set_terms(&norm);
    tn_cpu_for_ranges(stream, norm.blocks, norm.block_pixels * pixel_cost(&norm),
                      measure_gradient_blocks, &norm, gradients);
    merge_gradients(&norm, gradients);
    if (gradients->input.values && uses_batch(forward))
        tn_cpu_for_ranges(stream, norm.pixels, pixel_cost(&norm), normalize_pixels, &norm,
                          gradients);
}

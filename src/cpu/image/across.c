/* The operations across the channels of a pixel. All but the softmax are rare, and plain C. */
#include "cpu/image/blocks.h"

#include <math.h>

#define SHARE_EPSILON 1e-4

enum { VALUE_COST = 8 };

/* One pixel: x and y forwards, and backwards their gradients too. */
typedef struct {
    const tn_across *operation;
    const tn_image_kernels *kernels;
    size_t count;
    const float *x, *dy;
    float *y, *dx;
} pixel;

static double dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (double)a[i] * b[i];
    return sum;
}

static size_t first_peak(const pixel *at) {
    size_t peak = 0;
    for (size_t i = 1; i < at->count; i++)
        if (at->x[i] > at->x[peak]) peak = i;
    return peak;
}

static void softmax(const pixel *at) {
    const tn_across *operation = at->operation;
    size_t done = 0;
    for (size_t i = 0; i < operation->run_count; i++) {
        tn_run run = operation->runs[i];
        for (; done < run.first; done++) at->y[done] = at->x[done];
        at->kernels->softmax(at->x + done, run.count, 1 / operation->temperature, at->y + done);
        done += run.count;
    }
    for (; done < at->count; done++) at->y[done] = at->x[done];
}

static void softmax_backward(const pixel *at) {
    const tn_across *operation = at->operation;
    size_t done = 0;
    for (size_t i = 0; i < operation->run_count; i++) {
        tn_run run = operation->runs[i];
        for (; done < run.first; done++) at->dx[done] += at->dy[done];
        float mean = (float)dot(at->y + done, at->dy + done, run.count);
        for (; done < (size_t)run.first + run.count; done++)
            at->dx[done] += at->y[done] * (at->dy[done] - mean) / operation->temperature;
    }
    for (; done < at->count; done++) at->dx[done] += at->dy[done];
}

static double inverse_length(const pixel *at) {
    double squares = dot(at->x, at->x, at->count);
    return squares == 0 ? 0 : 1 / sqrt(squares);
}

static void length(const pixel *at) {
    double inverse = inverse_length(at);
    for (size_t i = 0; i < at->count; i++) at->y[i] = (float)(at->x[i] * inverse);
}

static void length_backward(const pixel *at) {
    double inverse = inverse_length(at), along = dot(at->y, at->dy, at->count);
    for (size_t i = 0; i < at->count; i++)
        at->dx[i] += (float)((at->dy[i] - at->y[i] * along) * inverse);
}

static tn_run neighbours_of(const pixel *at, size_t channel) {
    size_t size = at->operation->size, first = channel - tn_min(channel, (size - 1) / 2);
    return (tn_run){(uint32_t)first, (uint32_t)(tn_min(at->count, channel + size / 2 + 1) - first)};
}

/* Darknet's running sum never adds channel size / 2, yet subtracts it when the window has passed.
 */
static float response_base(const pixel *at, tn_run near) {
    size_t missed = at->operation->size / 2;
    double squares = dot(at->x + near.first, at->x + near.first, near.count);
    if (missed < at->count) squares -= (double)at->x[missed] * at->x[missed];
    return (float)(at->operation->kappa + at->operation->alpha * squares);
}

static void response(const pixel *at) {
    for (size_t i = 0; i < at->count; i++)
        at->y[i] = at->x[i] * powf(response_base(at, neighbours_of(at, i)), -at->operation->beta);
}

static void response_backward(const pixel *at) {
    const tn_across *operation = at->operation;
    size_t missed = operation->size / 2;
    for (size_t i = 0; i < at->count; i++) {
        tn_run near = neighbours_of(at, i);
        float base = response_base(at, near);
        float pull = -2 * operation->alpha * operation->beta * at->dy[i] * at->y[i] / base;
        at->dx[i] += at->dy[i] * powf(base, -operation->beta);
        for (size_t j = near.first; j < (size_t)near.first + near.count; j++)
            at->dx[j] += pull * at->x[j];
        if (missed < at->count) at->dx[missed] -= pull * at->x[missed];
    }
}

static double share_total(const pixel *at) {
    double total = SHARE_EPSILON;
    for (size_t i = 0; i < at->count; i++) total += fmaxf(at->x[i], at->operation->floor);
    return total;
}

static void share(const pixel *at) {
    double total = share_total(at);
    for (size_t i = 0; i < at->count; i++)
        at->y[i] = (float)(fmaxf(at->x[i], at->operation->floor) / total);
}

static void share_backward(const pixel *at) {
    double total = share_total(at), mean = dot(at->y, at->dy, at->count);
    for (size_t i = 0; i < at->count; i++)
        if (at->x[i] > at->operation->floor) at->dx[i] += (float)((at->dy[i] - mean) / total);
}

/* Both kinds subtract the peak, so that nothing overflows; the plain one scales its epsilon too. */
static void exp_share(const pixel *at) {
    float peak = at->x[first_peak(at)];
    double total = SHARE_EPSILON * (at->operation->kind == TN_ACROSS_EXP_SHARE ? exp(-peak) : 1);
    for (size_t i = 0; i < at->count; i++) {
        at->y[i] = expf(at->x[i] - peak);
        total += at->y[i];
    }
    for (size_t i = 0; i < at->count; i++) at->y[i] = (float)(at->y[i] / total);
}

static void exp_share_backward(const pixel *at) {
    double mean = dot(at->y, at->dy, at->count);
    for (size_t i = 0; i < at->count; i++) at->dx[i] += (float)(at->y[i] * (at->dy[i] - mean));
    if (at->operation->kind == TN_ACROSS_EXP_SHARE) return;
    /* The epsilon's own share, which is all that keeps the peak from cancelling. */
    size_t peak = first_peak(at);
    at->dx[peak] -= (float)(mean * SHARE_EPSILON * at->y[peak]);
}

static void binarize(const pixel *at) {
    double total = 0;
    for (size_t i = 0; i < at->count; i++) total += fabsf(at->x[i]);
    float mean = (float)(total / (double)at->count);
    for (size_t i = 0; i < at->count; i++) at->y[i] = at->x[i] > 0 ? mean : -mean;
}

static void binarize_backward(const pixel *at) {
    for (size_t i = 0; i < at->count; i++) at->dx[i] += at->dy[i];
}

static const struct {
    void (*forward)(const pixel *at);
    void (*backward)(const pixel *at);
} kinds[] = {
    [TN_ACROSS_SOFTMAX] = {softmax, softmax_backward},
    [TN_ACROSS_LENGTH] = {length, length_backward},
    [TN_ACROSS_RESPONSE] = {response, response_backward},
    [TN_ACROSS_SHARE] = {share, share_backward},
    [TN_ACROSS_EXP_SHARE] = {exp_share, exp_share_backward},
    [TN_ACROSS_PEAK_EXP_SHARE] = {exp_share, exp_share_backward},
    [TN_ACROSS_BINARIZE] = {binarize, binarize_backward},
};

static void across_pixels(const tn_image_work *work, size_t first, size_t end) {
    const tn_across *operation = work->operation;
    pixel at = {
        .operation = operation, .kernels = work->kernels, .count = operation->input.shape.channels};
    for (size_t index = first; index < end; index++) {
        at.x = tn_pixel_at(&operation->input, index);
        at.y = tn_pixel_at(&operation->output, index);
        if (work->gradients) {
            at.dx = tn_pixel_at(&work->gradients->input, index);
            at.dy = tn_pixel_at(&work->gradients->output, index);
            kinds[operation->kind].backward(&at);
        } else {
            kinds[operation->kind].forward(&at);
        }
    }
}

static void run(tn_cpu_stream *stream, const tn_across *operation, const tn_gradients *gradients) {
    tn_shape shape = operation->input.shape;
    tn_cpu_for_ranges(stream, tn_shape_pixels(shape), (size_t)VALUE_COST * shape.channels,
                      across_pixels, operation, gradients);
}

void tn_cpu_across(tn_cpu_stream *stream, const tn_across *operation) {
    run(stream, operation, NULL);
}

void tn_cpu_across_backward(tn_cpu_stream *stream, const tn_across *forward,
                            const tn_gradients *gradients) {
    if (gradients->input.values) run(stream, forward, gradients);
}

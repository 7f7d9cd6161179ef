#include "trial.h"

#include <math.h>

TRIAL_RUNNER(across)

static double peak_of(const double *x, size_t count) {
    double peak = -INFINITY;
    for (size_t i = 0; i < count; i++) peak = fmax(peak, x[i]);
    return peak;
}

static void divide_by_sum(double *y, size_t count, double sum) {
    for (size_t i = 0; i < count; i++) sum += y[i];
    for (size_t i = 0; i < count; i++) y[i] /= sum;
}

static void state_softmax(const tn_across *operation, const double *x, size_t count, double *y) {
    memcpy(y, x, count * sizeof *y);
    for (size_t r = 0; r < operation->run_count; r++) {
        tn_run run = operation->runs[r];
        double peak = peak_of(x + run.first, run.count);
        for (size_t i = run.first; i < run.first + run.count; i++)
            y[i] = exp((x[i] - peak) / operation->temperature);
        divide_by_sum(y + run.first, run.count, 0);
    }
}

/* As a running sum that starts one channel short, which is how the off-by-one comes about. */
static void state_response(const tn_across *operation, const double *x, size_t count, double *y) {
    size_t ahead = operation->size / 2, behind = (operation->size - 1) / 2 + 1;
    double sum = 0;
    for (size_t i = 0; i < ahead; i++) sum += x[i] * x[i];
    for (size_t i = 0; i < count; i++) {
        if (i >= behind) sum -= x[i - behind] * x[i - behind];
        if (i > 0 && i + ahead < count) sum += x[i + ahead] * x[i + ahead];
        y[i] = x[i] * pow(operation->kappa + operation->alpha * sum, -operation->beta);
    }
}

static void state_pixel(const tn_across *operation, const double *x, size_t count, double *y) {
    double sum = 0, peak = operation->kind == TN_ACROSS_PEAK_EXP_SHARE ? peak_of(x, count) : 0;
    switch (operation->kind) {
    case TN_ACROSS_SOFTMAX: state_softmax(operation, x, count, y); break;
    case TN_ACROSS_RESPONSE: state_response(operation, x, count, y); break;
    case TN_ACROSS_LENGTH:
        for (size_t i = 0; i < count; i++) sum += x[i] * x[i];
        for (size_t i = 0; i < count; i++) y[i] = sum > 0 ? x[i] / sqrt(sum) : 0;
        break;
    case TN_ACROSS_SHARE:
        for (size_t i = 0; i < count; i++) y[i] = fmax(x[i], operation->floor);
        divide_by_sum(y, count, 1e-4);
        break;
    case TN_ACROSS_EXP_SHARE:
    case TN_ACROSS_PEAK_EXP_SHARE:
        for (size_t i = 0; i < count; i++) y[i] = exp(x[i] - peak);
        divide_by_sum(y, count, 1e-4);
        break;
    case TN_ACROSS_BINARIZE:
        for (size_t i = 0; i < count; i++) sum += fabs(x[i]) / (double)count;
        for (size_t i = 0; i < count; i++) y[i] = x[i] > 0 ? sum : -sum;
        break;
    }
}

static void state_across(const void *context, double *const operands[], double *output) {
    const tn_across *operation = context;
    size_t count = operation->input.shape.channels;
    for (size_t i = 0; i < tn_shape_size(operation->input.shape); i += count)
        state_pixel(operation, operands[TRIAL_INPUT] + i, count, output + i);
}

static void state_identity(const void *context, double *const operands[], double *output) {
    const tn_across *operation = context;
    memcpy(output, operands[TRIAL_INPUT], tn_shape_size(operation->input.shape) * sizeof *output);
}

static void try_across(rig *test, tn_across operation, tn_shape shape, size_t margin,
                       float amplitude, void (*check)(rig *test, const trial *subject)) {
    tn_run whole = {0, shape.channels};
    if (!operation.runs) {
        operation.runs = &whole;
        operation.run_count = 1;
    }
    operation.input = trial_image(test, shape, margin, amplitude);
    operation.output = trial_image(test, shape, 3 * margin, 1);
    check(test, &(trial){&operation,
                         state_across,
                         run_across,
                         {operation.input},
                         operation.output,
                         operation.kind == TN_ACROSS_BINARIZE ? state_identity : NULL});
}

static tn_across usual(tn_across_kind kind) {
    return (tn_across){kind,          .temperature = 2, .floor = 0.01f, .size = 5,
                       .alpha = 0.1f, .beta = 0.75f,    .kappa = 2};
}

static void check_kinds(rig *test) {
    static const tn_shape shapes[] = {{2, 1, 2, 3}, {1, 1, 3, 16}, {2, 1, 1, 21}, {2, 11, 9, 25}};
    for (tn_across_kind kind = 0; kind <= TN_ACROSS_BINARIZE; kind++) {
        for (size_t i = 0; i < TN_COUNT(shapes); i++)
            try_across(test, usual(kind), shapes[i], i % 2, 2, trial_check);
        if (kind == TN_ACROSS_RESPONSE) continue;
        try_across(test, usual(kind), (tn_shape){3, 1, 1, 1}, 1, 2, trial_check);
        try_across(test, usual(kind), (tn_shape){1, 1, 2, 9}, 0, 0, trial_check_forward);
        try_across(test, usual(kind), (tn_shape){9, 1, 2, 3}, 0, 600, trial_check_forward);
    }
    tn_across response = usual(TN_ACROSS_RESPONSE);
    for (response.size = 1; response.size <= 8; response.size++)
        try_across(test, response, (tn_shape){1, 1, 2, 7}, 1, 2, trial_check);

    static const tn_run runs[] = {{2, 1}, {3, 19}, {25, 8}, {33, 3}};
    tn_across softmax = {TN_ACROSS_SOFTMAX, 0.7f, runs, TN_COUNT(runs)};
    try_across(test, softmax, (tn_shape){1, 1, 1, 38}, 1, 3, trial_check);
}

static void every_kind_forward_and_backward(void **state) {
    (void)state;
    trial_everywhere(check_kinds);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_forward_and_backward)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

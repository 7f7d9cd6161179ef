#include "trial.h"

#include <math.h>

TRIAL_RUNNER(batch_norm)

typedef enum { BATCH, RUNNING, NO_BIAS, ONLY_BIAS, MODES } mode;

static void measure(const double *values, size_t count, size_t stride, double *mean,
                    double *variance) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += values[i * stride];
    *mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i * stride] - *mean) * (values[i * stride] - *mean);
    *variance = count > 1 ? squares / (double)(count - 1) : 0;
}

static void state_batch_norm(const void *context, double *const operands[], double *output) {
    const tn_batch_norm *operation = context;
    size_t pixels = tn_shape_pixels(operation->input.shape);
    size_t channels = operation->input.shape.channels;
    for (size_t c = 0; c < channels; c++) {
        const double *x = operands[TRIAL_INPUT] + c;
        double mean = 0, variance, gain = 1, bias = operation->bias ? operands[TRIAL_BIAS][c] : 0;
        if (operation->scale) {
            mean = operation->mean[c];
            variance = operation->variance[c];
            if (operation->statistics) measure(x, pixels, channels, &mean, &variance);
            gain = operands[TRIAL_SCALE][c] / sqrt(variance + 1e-5);
        }
        for (size_t i = 0; i < pixels; i++)
            output[i * channels + c] =
                trial_activation((x[i * channels] - mean) * gain + bias, operation->activation);
    }
}

static tn_batch_norm random_norm(rig *test, tn_shape shape, size_t margin, mode kind,
                                 tn_activation activation) {
    size_t channels = shape.channels;
    tn_batch_norm operation = {.bias = kind == NO_BIAS ? NULL : rig_random(test, channels, 1),
                               .momentum = 0.25f,
                               .activation = activation,
                               .input = trial_image(test, shape, margin, 2),
                               .output = trial_image(test, shape, 3 * margin, 1)};
    if (kind == ONLY_BIAS) return operation;
    operation.scale = rig_random(test, channels, 2);
    operation.mean = rig_random(test, channels, 1);
    operation.variance = rig_random(test, channels, 0.5f);
    for (size_t c = 0; c < channels; c++) operation.variance[c] += 1;
    if (kind != RUNNING) operation.statistics = rig_random(test, 2 * channels, 1);
    return operation;
}

static void try_norm(rig *test, tn_shape shape, size_t margin, mode kind,
                     tn_activation activation) {
    tn_batch_norm operation = random_norm(test, shape, margin, kind, activation);
    tn_shape each = {1, 1, 1, shape.channels};
    trial subject = {&operation,
                     state_batch_norm,
                     run_batch_norm,
                     {[TRIAL_INPUT] = operation.input,
                      [TRIAL_SCALE] = {(float *)operation.scale, shape.channels, each},
                      [TRIAL_BIAS] = {(float *)operation.bias, shape.channels, each}},
                     operation.output};
    trial_check(test, &subject);
}

static void check_norms(rig *test) {
    for (tn_activation activation = 0; activation < TN_ACTIVATION_SIGN; activation++)
        try_norm(test, (tn_shape){2, 1, 3, 9}, activation % 2, BATCH, activation);
    static const tn_shape shapes[] = {
        {1, 1, 5, 1}, {2, 2, 2, 8}, {7, 1, 1, 17}, {1, 3, 3, 32}, {1, 41, 25, 3}};
    for (mode kind = 0; kind < MODES; kind++)
        for (size_t i = 0; i < TN_COUNT(shapes); i++)
            try_norm(test, shapes[i], (i + kind) % 2, kind, TN_ACTIVATION_LEAKY);
    try_norm(test, (tn_shape){1, 1, 1, 11}, 1, BATCH, TN_ACTIVATION_SWISH);
    try_norm(test, (tn_shape){2, 17, 15, 67}, 1, BATCH, TN_ACTIVATION_HARD_MISH);
    try_norm(test, (tn_shape){1, 17, 15, 131}, 0, ONLY_BIAS, TN_ACTIVATION_LEAKY);
}

static void forward_and_backward(void **state) {
    (void)state;
    trial_everywhere(check_norms);
}

/* The channels: ordinary, far from zero, constant, with an outlier first, and not finite twice. */
static void check_statistics(rig *test) {
    enum { PIXELS = 20001, SOUND = 4, CHANNELS = 6 };
    tn_batch_norm operation =
        random_norm(test, (tn_shape){1, 1, PIXELS, CHANNELS}, 0, BATCH, TN_ACTIVATION_NONE);
    float *x = operation.input.values, old_mean[CHANNELS], old_variance[CHANNELS];
    for (size_t i = 0; i < PIXELS; i++) {
        x[i * CHANNELS + 1] += 1e6f;
        x[i * CHANNELS + 2] = 1234.567f;
    }
    x[3] = 1e4f;
    x[4] = NAN;
    x[5] = 1e30f;
    memcpy(old_mean, operation.mean, sizeof old_mean);
    memcpy(old_variance, operation.variance, sizeof old_variance);
    trial_run(test, &(trial){.operation = &operation, .run = run_batch_norm}, NULL);

    double *values = rig_allocate(test, PIXELS, sizeof *values), mean, variance;
    for (size_t c = 0; c < SOUND; c++) {
        for (size_t i = 0; i < PIXELS; i++) values[i] = x[i * CHANNELS + c];
        measure(values, PIXELS, 1, &mean, &variance);
        assert_near(test, operation.statistics[c], mean, 1e-7 * (fabs(mean) + sqrt(variance)));
        assert_near(test, operation.statistics[CHANNELS + c], variance, 1e-5 * variance + 1e-10);
        assert_near(test, operation.mean[c], 0.75 * old_mean[c] + 0.25 * mean,
                    1e-6 * (1 + fabs(mean) + sqrt(variance)));
        assert_near(test, operation.variance[c], 0.75 * old_variance[c] + 0.25 * variance,
                    1e-5 * (1 + variance));
    }
    for (size_t c = SOUND; c < CHANNELS; c++) {
        assert_near(test, operation.mean[c], old_mean[c], 0);
        assert_near(test, operation.variance[c], old_variance[c], 0);
    }
}

static void statistics_are_sound_and_move_the_running_ones(void **state) {
    (void)state;
    for_each_level(3, check_statistics);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forward_and_backward),
        cmocka_unit_test(statistics_are_sound_and_move_the_running_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

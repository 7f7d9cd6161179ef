/* Activations, blends, sums, products and the optimisers. */
#include "cpu/activation.h"
#include "trial.h"

#include <math.h>

TRIAL_RUNNER(activate)
TRIAL_RUNNER(combine)

static void state_activate(const void *context, double *const operands[], double *output) {
    const tn_activate *operation = context;
    size_t channels = operation->input.shape.channels;
    for (size_t i = 0; i < tn_shape_size(operation->input.shape); i++) {
        double x = operands[TRIAL_INPUT][i];
        output[i] = trial_activation(x, operation->activation);
        if (!operation->blend) continue;
        const float *blend = operation->blend + i % channels;
        output[i] = blend[0] * x + blend[channels] * output[i] + blend[2 * channels];
    }
}

static tn_activation differentiated(tn_activation activation) {
    return activation == TN_ACTIVATION_SIGN ? TN_ACTIVATION_HARDTAN : activation;
}

static void state_activate_smoothly(const void *context, double *const operands[], double *output) {
    tn_activate operation = *(const tn_activate *)context;
    operation.activation = differentiated(operation.activation);
    state_activate(&operation, operands, output);
}

static trial activate_trial(const tn_activate *operation) {
    return (trial){operation,          state_activate,    run_activate,
                   {operation->input}, operation->output, state_activate_smoothly};
}

static void try_activate(rig *test, tn_activation activation, tn_shape shape, size_t margin,
                         bool blend) {
    tn_activate operation = {
        activation, blend ? rig_random(test, (size_t)3 * shape.channels, 1) : NULL,
        trial_image(test, shape, margin, 7), trial_image(test, shape, 3 * margin, 1)};
    trial subject = activate_trial(&operation);
    trial_check(test, &subject);
}

static void check_activate(rig *test) {
    for (tn_activation activation = 0; activation <= TN_ACTIVATION_SIGN; activation++)
        for (int flags = 0; flags < 4; flags++)
            try_activate(test, activation, (tn_shape){1, 1, 3, 19}, flags & 1, flags & 2);
    for (uint32_t channels = 1; channels <= 33; channels++)
        try_activate(test, TN_ACTIVATION_MISH, (tn_shape){2, 1, 1, channels}, channels % 3, true);
    try_activate(test, TN_ACTIVATION_SIGMOID, (tn_shape){1, 7, 7, 255}, 0, true);
    try_activate(test, TN_ACTIVATION_SWISH, (tn_shape){3, 31, 31, 5}, 0, false);
}

static void activations_and_blends(void **state) {
    (void)state;
    trial_everywhere(check_activate);
}

static void check_whole_range(rig *test) {
    enum { FINE = 4000, COARSE = 304 };
    tn_shape shape = {1, 1, 1, FINE + COARSE};
    tn_image input = trial_image(test, shape, 0, 0), output = trial_image(test, shape, 0, 0);
    tn_gradients gradients = {trial_image(test, shape, 0, 0), trial_image(test, shape, 0, 0)};
    for (size_t i = 0; i < FINE; i++) input.values[i] = ((float)i + 0.5f) / 64 - 31;
    for (size_t i = 0; i < COARSE; i++)
        input.values[FINE + i] = (i % 2 ? -1.1f : 1.1f) * powf(10, (float)i / 7 - 5);
    for (size_t i = 0; i < shape.channels; i++) gradients.output.values[i] = 1;

    for (tn_activation activation = 0; activation <= TN_ACTIVATION_SIGN; activation++) {
        tn_activate operation = {activation, NULL, input, output};
        trial subject = activate_trial(&operation);
        memset(gradients.input.values, 0, shape.channels * sizeof(float));
        trial_run(test, &subject, NULL);
        trial_run(test, &subject, &gradients);
        for (size_t i = 0; i < shape.channels; i++) {
            double x = input.values[i], expected = trial_activation(x, activation);
            double tolerance = 1e-6 * fmax(1, fabs(expected)), step = 1e-8 * fmax(1, fabs(x));
            assert_near(test, output.values[i], expected, tolerance);
            assert_near(test, tn_activated((float)x, activation), expected, tolerance);
            /* Far out, a float's neighbours are more than a stair apart. */
            if (activation == TN_ACTIVATION_STAIR && x == floor(x)) continue;
            double rise = trial_activation(x + step, differentiated(activation)) -
                          trial_activation(x - step, differentiated(activation));
            assert_near(test, gradients.input.values[i], rise / (2 * step), 1e-6);
        }
    }
}

static void activations_hold_from_tiny_to_huge(void **state) {
    (void)state;
    for_each_level(1, check_whole_range);
}

static void state_combine(const void *context, double *const operands[], double *output) {
    const tn_combine *operation = context;
    tn_shape full = operation->input.shape, other = operation->other.shape;
    for (size_t n = 0, i = 0; n < full.batch; n++)
        for (size_t y = 0; y < full.height; y++)
            for (size_t x = 0; x < full.width; x++)
                for (size_t c = 0; c < full.channels; c++, i++) {
                    size_t row = n % other.batch * other.height + y % other.height;
                    size_t pixel = row * other.width + x % other.width;
                    double a = operation->input_gain * operands[TRIAL_INPUT][i];
                    double b = operation->other_gain *
                               operands[TRIAL_OTHER][pixel * other.channels + c % other.channels];
                    output[i] = trial_activation(operation->multiply ? a * b : a + b,
                                                 operation->activation);
                }
}

/* Each bit of `repeated` makes one of the other's dimensions 1. */
static void try_combine(rig *test, tn_shape shape, unsigned repeated, size_t margin, bool multiply,
                        tn_activation activation) {
    tn_shape other = {repeated & 1 ? 1 : shape.batch, repeated & 2 ? 1 : shape.height,
                      repeated & 4 ? 1 : shape.width, repeated & 8 ? 1 : shape.channels};
    tn_combine operation = {multiply,
                            0.75f,
                            -1.5f,
                            activation,
                            trial_image(test, shape, margin, 1),
                            trial_image(test, other, 2 * margin, 1),
                            trial_image(test, shape, 3 * margin, 1)};
    trial subject = {&operation,
                     state_combine,
                     run_combine,
                     {operation.input, operation.other},
                     operation.output};
    /* A combine with an activation has no backward pass. */
    if (activation != TN_ACTIVATION_NONE)
        trial_check_forward(test, &subject);
    else
        trial_check(test, &subject);
}

static void check_combine(rig *test) {
    for (unsigned repeated = 0; repeated < 16; repeated++)
        for (int flags = 0; flags < 4; flags++)
            try_combine(test, (tn_shape){2, 2, 3, flags & 1 ? 19 : 3}, repeated, flags & 1,
                        flags & 2, TN_ACTIVATION_NONE);
    for (tn_activation activation = 1; activation <= TN_ACTIVATION_SIGN; activation++)
        try_combine(test, (tn_shape){1, 2, 2, 17}, 0, activation % 2, false, activation);
    static const unsigned large[] = {0, 1, 4, 6, 8};
    for (size_t i = 0; i < TN_COUNT(large); i++)
        try_combine(test, (tn_shape){3, 13, 13, 35}, large[i], i % 2, i > 1, TN_ACTIVATION_NONE);
    try_combine(test, (tn_shape){1, 1, 1, 1}, 0, 0, true, TN_ACTIVATION_NONE);
}

static void sums_and_products(void **state) {
    (void)state;
    trial_everywhere(check_combine);
}

static void check_square(rig *test) {
    tn_shape shape = {2, 20, 20, 27};
    tn_image x = trial_image(test, shape, 0, 1), found = trial_image(test, shape, 0, 0);
    tn_combine operation = {true, 1, 1, TN_ACTIVATION_NONE, x, x, trial_image(test, shape, 0, 0)};
    tn_gradients gradients = {trial_image(test, shape, 0, 1), found, found};
    trial_run(test, &(trial){.operation = &operation, .run = run_combine}, &gradients);
    for (size_t i = 0; i < tn_shape_size(shape); i++)
        assert_near(test, found.values[i], 2.0 * x.values[i] * gradients.output.values[i], 2e-7);
}

static void both_gradients_may_be_the_same_memory(void **state) {
    (void)state;
    for_each_level(3, check_square);
}

static void run_update(rig *test, const void *operation, const tn_gradients *gradients) {
    (void)gradients;
    test->device->gradients->update(test->stream, operation);
}

/* The value after the last must stay as it is. */
static void try_update(rig *test, size_t count, bool adam, uint64_t step) {
    enum { W, D, M, V, ARRAYS };
    float *found[ARRAYS], *before[ARRAYS];
    for (size_t a = 0; a < ARRAYS; a++) {
        found[a] = rig_random(test, count + 1, 1);
        for (size_t i = 0; a == V && i < count; i++) found[a][i] = fabsf(found[a][i]) + 0.01f;
        before[a] = memcpy(rig_allocate(test, count + 1, sizeof(float)), found[a],
                           (count + 1) * sizeof(float));
    }
    tn_update u = {.values = found[W],
                   .deltas = found[D],
                   .first_moments = adam ? found[M] : NULL,
                   .second_moments = adam ? found[V] : NULL,
                   .count = count,
                   .rate = 0.3f,
                   .decay = 0.02f,
                   .batch = 4,
                   .momentum = 0.8f,
                   .b1 = 0.9f,
                   .b2 = 0.999f,
                   .epsilon = 0.01f,
                   .step = step};
    trial_run(test, &(trial){.operation = &u, .run = run_update}, NULL);
    for (size_t i = 0; i <= count; i++) {
        double e[ARRAYS] = {before[W][i], before[D][i], before[M][i], before[V][i]};
        if (i < count) e[D] -= u.decay * u.batch * e[W];
        if (i < count && adam) {
            e[M] = u.b1 * e[M] + (1.0 - u.b1) * e[D];
            e[V] = u.b2 * e[V] + (1.0 - u.b2) * e[D] * e[D];
            e[W] += u.rate * e[M] / (1 - pow(u.b1, (double)step)) /
                    (sqrt(e[V] / (1 - pow(u.b2, (double)step))) + u.epsilon);
            e[D] = 0;
        } else if (i < count) {
            e[W] += u.rate / u.batch * e[D];
            e[D] *= u.momentum;
        }
        for (size_t a = 0; a < ARRAYS; a++)
            assert_near(test, found[a][i], e[a], 5e-7 * (1 + fabs(e[a])));
    }
}

static void check_updates(rig *test) {
    static const size_t counts[] = {0, 1, 7, 8, 17, 33, 20011};
    for (size_t i = 0; i < TN_COUNT(counts); i++) {
        try_update(test, counts[i], false, 1);
        try_update(test, counts[i], true, 1 + i % 3);
        try_update(test, counts[i], true, (uint64_t)1 << 33);
    }
}

static void sgd_and_adam_follow_their_formulas(void **state) {
    (void)state;
    for_each_level(3, check_updates);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activations_and_blends),
        cmocka_unit_test(activations_hold_from_tiny_to_huge),
        cmocka_unit_test(sums_and_products),
        cmocka_unit_test(both_gradients_may_be_the_same_memory),
        cmocka_unit_test(sgd_and_adam_follow_their_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

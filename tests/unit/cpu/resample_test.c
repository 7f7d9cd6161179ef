/* Pooling, enlarging and gathering. */
#include "trial.h"

#include <math.h>

TRIAL_RUNNER(pool)
TRIAL_RUNNER(enlarge)
TRIAL_RUNNER(gather)

/* `plane` is one channel of one sample. */
static double pooled(const tn_pool *operation, const double *plane, long y, long x) {
    tn_window window = operation->window;
    tn_shape in = operation->input.shape;
    double peak = -INFINITY, sum = 0, count = 0;
    for (long i = 0; i < window.height; i++)
        for (long j = 0; j < window.width; j++) {
            long row = y * window.stride_y + i * window.dilation - window.top;
            long column = x * window.stride_x + j * window.dilation - window.left;
            if (row < 0 || row >= in.height || column < 0 || column >= in.width) continue;
            double value = plane[(row * in.width + column) * in.channels];
            peak = value > peak ? value : peak;
            sum += value;
            count++;
        }
    return count == 0 ? 0 : operation->kind == TN_POOL_MAXIMUM ? peak : sum / count;
}

static void state_pool(const void *context, double *const operands[], double *output) {
    const tn_pool *operation = context;
    tn_shape in = operation->input.shape, out = operation->output.shape;
    for (size_t n = 0; n < out.batch; n++)
        for (long y = 0; y < out.height; y++)
            for (long x = 0; x < out.width; x++)
                for (size_t c = 0; c < out.channels; c++)
                    *output++ =
                        pooled(operation,
                               operands[TRIAL_INPUT] + n * tn_shape_size(in) / in.batch + c, y, x);
}

static void check_pools(rig *test) {
    static const struct {
        tn_shape input;
        tn_window window;
        uint32_t height, width;
    } cases[] = {
        {{1, 1, 1, 1}, {2, 2, 2, 2, 0, 0, 1}, 1, 1},
        {{2, 4, 6, 75}, {2, 2, 2, 2, 0, 0, 1}, 2, 3},
        {{1, 5, 3, 3}, {2, 2, 2, 2, 0, 0, 1}, 3, 2},
        {{2, 3, 3, 9}, {2, 2, 1, 1, 0, 0, 1}, 3, 3},
        {{1, 7, 6, 8}, {3, 3, 2, 2, 1, 1, 1}, 4, 3},
        {{2, 6, 7, 5}, {5, 5, 1, 1, 2, 2, 1}, 6, 7},
        {{1, 4, 3, 17}, {13, 13, 1, 1, 6, 6, 1}, 4, 3},
        {{1, 9, 8, 2}, {3, 2, 1, 3, 3, 1, 2}, 10, 4},
        {{1, 9, 8, 2}, {4, 5, 2, 1, 1, 3, 2}, 4, 6},
        {{2, 2, 2, 11}, {2, 2, 2, 2, 3, 2, 1}, 4, 3},     /* windows wholly outside */
        {{1, 3, 3, 2}, {4, 4, 3, 3, 5, 4, 1}, 4, 4},      /* the same, separated */
        {{3, 2, 3, 33}, {2, 3, 1, 1, 0, 0, 1}, 1, 1},     /* global */
        {{2, 23, 19, 41}, {23, 19, 1, 1, 0, 0, 1}, 1, 1}, /* from here on, shared by the team */
        {{2, 24, 20, 37}, {2, 2, 2, 2, 0, 0, 1}, 12, 10},
        {{2, 6, 6, 70}, {3, 3, 1, 1, 1, 1, 1}, 6, 6},
        {{2, 8, 7, 70}, {5, 5, 1, 1, 2, 2, 1}, 8, 7},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++)
        for (tn_pool_kind kind = TN_POOL_MAXIMUM; kind <= TN_POOL_MEAN; kind++) {
            tn_shape in = cases[i].input;
            tn_shape out = {in.batch, cases[i].height, cases[i].width, in.channels};
            size_t margin = (i + kind) % 2;
            tn_pool operation = {kind, cases[i].window, trial_image(test, in, margin, 1),
                                 trial_image(test, out, 3 * margin, 1)};
            trial_check(
                test,
                &(trial){&operation, state_pool, run_pool, {operation.input}, operation.output});
        }
}

static void pooling(void **state) {
    (void)state;
    trial_everywhere(check_pools);
}

/* With three different values, most windows have ties. They overlap, and start at their output. */
static void try_ties(rig *test, uint32_t size) {
    enum { SIDE = 7, CHANNELS = 19, VALUES = SIDE * SIDE * CHANNELS };
    tn_shape in = {1, SIDE, SIDE, CHANNELS}, out = {1, SIDE + 1 - size, SIDE + 1 - size, CHANNELS};
    tn_pool operation = {TN_POOL_MAXIMUM,
                         {size, size, 1, 1, 0, 0, 1},
                         trial_image(test, in, 0, 1.5f),
                         trial_image(test, out, 0, 1)};
    float *x = operation.input.values;
    for (size_t i = 0; i < VALUES; i++) x[i] = rintf(x[i]);
    tn_gradients gradients = {trial_image(test, out, 0, 1), trial_image(test, in, 0, 0)};
    trial subject = {.operation = &operation, .run = run_pool};
    trial_run(test, &subject, NULL);
    trial_run(test, &subject, &gradients);

    double expected[VALUES] = {0};
    for (size_t i = 0; i < tn_shape_size(out); i++) {
        size_t pixel = i / CHANNELS;
        size_t corner = (pixel / out.width * SIDE + pixel % out.width) * CHANNELS + i % CHANNELS;
        size_t best = corner;
        for (size_t tap = 0; tap < size * size; tap++) {
            size_t at = corner + (tap / size * SIDE + tap % size) * CHANNELS;
            if (x[at] > x[best]) best = at;
        }
        expected[best] += gradients.output.values[i];
    }
    for (size_t i = 0; i < VALUES; i++)
        assert_near(test, gradients.input.values[i], expected[i], 1e-6);
}

static void check_ties(rig *test) {
    for (uint32_t size = 2; size <= 7; size++) try_ties(test, size);
}

static void the_first_of_equal_taps_takes_the_gradient(void **state) {
    (void)state;
    for_each_level(1, check_ties);
}

static void state_enlarge(const void *context, double *const operands[], double *output) {
    const tn_enlarge *operation = context;
    tn_shape in = operation->input.shape, out = operation->output.shape;
    for (size_t n = 0; n < out.batch; n++)
        for (size_t y = 0; y < out.height; y++)
            for (size_t x = 0; x < out.width; x++) {
                size_t from =
                    (n * in.height + y / operation->factor) * in.width + x / operation->factor;
                for (size_t c = 0; c < out.channels; c++)
                    *output++ = operation->gain * operands[TRIAL_INPUT][from * in.channels + c];
            }
}

static void check_enlargements(rig *test) {
    static const tn_shape shapes[] = {{1, 1, 1, 1}, {2, 3, 2, 3}, {1, 2, 3, 16}, {2, 11, 13, 35}};
    for (size_t i = 0; i < TN_COUNT(shapes); i++)
        for (uint32_t factor = 1; factor <= (i < 3 ? 3 : 2); factor++)
            for (size_t margin = 0; margin < 2; margin++) {
                tn_shape in = shapes[i];
                if (factor == 1) in.batch *= 4;
                tn_shape out = {in.batch, in.height * factor, in.width * factor, in.channels};
                tn_enlarge operation = {factor, margin ? 1 : -0.3f,
                                        trial_image(test, in, margin * (i % 2), 1),
                                        trial_image(test, out, 3 * margin, 1)};
                trial_check(test, &(trial){&operation,
                                           state_enlarge,
                                           run_enlarge,
                                           {operation.input},
                                           operation.output});
            }
}

static void enlarging_and_copying(void **state) {
    (void)state;
    trial_everywhere(check_enlargements);
}

static void state_gather(const void *context, double *const operands[], double *output) {
    const tn_gather *operation = context;
    size_t batch = operation->input.shape.batch;
    size_t inputs = tn_shape_size(operation->input.shape) / batch;
    for (size_t n = 0; n < batch; n++)
        for (size_t i = 0; i < tn_shape_size(operation->output.shape) / batch; i++) {
            uint32_t source = operation->sources[i];
            *output++ = source == TN_NO_SOURCE ? 0 : operands[TRIAL_INPUT][n * inputs + source];
        }
}

static void check_gathers(rig *test) {
    static const tn_shape shapes[][2] = {{{1, 1, 1, 1}, {1, 1, 1, 4}},
                                         {{2, 2, 3, 5}, {2, 4, 1, 9}},
                                         {{5, 9, 7, 6}, {5, 13, 11, 23}}};
    for (size_t i = 0; i < TN_COUNT(shapes); i++)
        for (size_t margin = 0; margin < 2; margin++) {
            tn_shape in = shapes[i][0], out = shapes[i][1];
            size_t count = tn_shape_size(out) / out.batch;
            uint32_t *sources = rig_allocate(test, count, sizeof *sources);
            for (size_t j = 0; j < count; j++)
                sources[j] =
                    j % 7 == 2
                        ? TN_NO_SOURCE
                        : (uint32_t)(random_next(&test->seed) % (tn_shape_size(in) / in.batch));
            tn_gather operation = {sources, trial_image(test, in, margin, 1),
                                   trial_image(test, out, 3 * margin, 1)};
            trial_check(
                test,
                &(trial){
                    &operation, state_gather, run_gather, {operation.input}, operation.output});
        }
}

static void gathering(void **state) {
    (void)state;
    trial_everywhere(check_gathers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pooling),
        cmocka_unit_test(the_first_of_equal_taps_takes_the_gradient),
        cmocka_unit_test(enlarging_and_copying),
        cmocka_unit_test(gathering),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

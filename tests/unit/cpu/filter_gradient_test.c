/* Filters with plain weights, forward and back, at every level, against their definitions. */
#include "rig.h"

#include <math.h>

typedef struct {
    const char *name;
    tn_filter_kind kind;
    tn_window window; /* height, width, strides, top, left, dilation */
    uint32_t groups;
    tn_shape input, output;
} filter_case;

#define SHARED TN_FILTER_SHARED
#define TRANSPOSED TN_FILTER_TRANSPOSED
#define UNSHARED TN_FILTER_UNSHARED

static const filter_case cases[] = {
    {"one value", SHARED, {1, 1, 1, 1, 0, 0, 1}, 1, {1, 1, 1, 1}, {1, 1, 1, 1}},
    {"pointwise", SHARED, {1, 1, 1, 1, 0, 0, 1}, 1, {2, 5, 7, 19}, {2, 5, 7, 23}},
    {"many blocks", SHARED, {1, 1, 1, 1, 0, 0, 1}, 1, {2, 3, 2, 301}, {2, 3, 2, 271}},
    {"many parts", SHARED, {3, 3, 1, 1, 1, 1, 1}, 1, {3, 23, 21, 3}, {3, 23, 21, 16}},
    {"blocks and parts", SHARED, {3, 3, 1, 1, 1, 1, 1}, 1, {2, 17, 16, 35}, {2, 17, 16, 18}},
    {"deep", SHARED, {3, 3, 1, 1, 1, 1, 1}, 1, {1, 8, 8, 64}, {1, 8, 8, 64}},
    {"no padding", SHARED, {3, 3, 1, 1, 0, 0, 1}, 1, {2, 12, 11, 5}, {2, 10, 9, 7}},
    {"wide padding", SHARED, {2, 2, 1, 1, 3, 3, 1}, 1, {2, 4, 5, 3}, {2, 9, 10, 4}},
    {"uneven", SHARED, {2, 5, 1, 1, 0, 3, 1}, 1, {2, 6, 7, 4}, {2, 6, 7, 9}},
    {"strided", SHARED, {3, 3, 2, 2, 1, 1, 1}, 1, {3, 9, 10, 11}, {3, 5, 5, 13}},
    {"two strides", SHARED, {3, 3, 1, 3, 1, 1, 1}, 1, {2, 7, 11, 4}, {2, 7, 4, 6}},
    {"skipping", SHARED, {1, 1, 2, 2, 0, 0, 1}, 1, {2, 8, 7, 9}, {2, 4, 4, 5}},
    {"in bands", SHARED, {7, 7, 2, 2, 3, 3, 1}, 1, {2, 75, 70, 17}, {2, 38, 35, 1}},
    {"dilated", SHARED, {3, 3, 1, 1, 2, 2, 2}, 1, {2, 7, 8, 6}, {2, 7, 8, 5}},
    {"dilated, strided", SHARED, {3, 3, 2, 2, 3, 3, 3}, 1, {2, 9, 8, 6}, {2, 5, 4, 5}},
    {"groups", SHARED, {3, 3, 1, 1, 1, 1, 1}, 3, {2, 6, 5, 12}, {2, 6, 5, 15}},
    {"groups, strided", SHARED, {3, 3, 2, 2, 1, 1, 1}, 2, {2, 7, 6, 18}, {2, 4, 3, 6}},
    {"multiplier", SHARED, {3, 3, 2, 2, 1, 1, 1}, 4, {2, 7, 6, 4}, {2, 4, 3, 8}},
    {"depthwise", SHARED, {3, 3, 1, 1, 1, 1, 1}, 91, {3, 13, 6, 91}, {3, 13, 6, 91}},
    {"depthwise, strided", SHARED, {5, 5, 2, 2, 2, 2, 1}, 21, {2, 9, 12, 21}, {2, 5, 6, 21}},
    {"depthwise, narrow", SHARED, {5, 5, 2, 2, 4, 4, 2}, 3, {2, 2, 1, 3}, {2, 1, 1, 3}},
    {"connected", SHARED, {5, 4, 1, 1, 0, 0, 1}, 1, {5, 5, 4, 17}, {5, 1, 1, 33}},
    {"connected, large", SHARED, {20, 18, 1, 1, 0, 0, 1}, 1, {3, 20, 18, 2}, {3, 1, 1, 10}},
    {"connected vector", SHARED, {1, 1, 1, 1, 0, 0, 1}, 1, {7, 1, 1, 50}, {7, 1, 1, 37}},
    {"transposed", TRANSPOSED, {3, 3, 1, 1, 1, 1, 1}, 1, {2, 5, 6, 7}, {2, 5, 6, 10}},
    {"transposed, strided", TRANSPOSED, {4, 4, 2, 2, 1, 1, 1}, 1, {2, 9, 8, 19}, {2, 18, 16, 5}},
    {"transposed, gaps", TRANSPOSED, {2, 2, 3, 3, 0, 0, 1}, 1, {2, 3, 4, 3}, {2, 8, 11, 4}},
    {"unshared", UNSHARED, {3, 3, 1, 1, 1, 1, 1}, 1, {3, 5, 4, 13}, {3, 5, 4, 6}},
    {"unshared, strided", UNSHARED, {2, 2, 2, 2, 0, 0, 1}, 1, {2, 7, 6, 3}, {2, 3, 3, 5}},
};

/* Random values, and in double precision what they should become. */
typedef struct {
    tn_image image;
    size_t count;
    double *expected;
} operand;

static operand random_operand(rig *test, tn_shape shape, size_t spare_channels) {
    size_t stride = shape.channels + spare_channels, count = tn_shape_pixels(shape) * stride;
    operand made = {{rig_random(test, count, 1), stride, shape},
                    count,
                    rig_allocate(test, count, sizeof(double))};
    for (size_t i = 0; i < count; i++) made.expected[i] = made.image.values[i];
    return made;
}

typedef struct {
    tn_filter filter;
    operand input, weights, output, input_gradient, weight_gradient, output_gradient;
} trial;

static trial random_trial(rig *test, const filter_case *shapes, size_t spare_channels) {
    tn_shape input = shapes->input, output = shapes->output;
    uint32_t places = shapes->kind == UNSHARED ? output.height * output.width : 1;
    tn_shape weights = {places, output.channels, input.channels / shapes->groups,
                        shapes->window.height * shapes->window.width};
    trial made = {.filter = {shapes->kind, shapes->window, input.channels, output.channels,
                             shapes->groups, output.height, output.width}};
    made.input = random_operand(test, input, spare_channels);
    made.input_gradient = random_operand(test, input, 2 * spare_channels);
    made.output = random_operand(test, output, spare_channels);
    made.output_gradient = random_operand(test, output, 3 * spare_channels);
    made.weights = random_operand(test, weights, 0);
    made.weight_gradient = random_operand(test, weights, 0);
    return made;
}

static void run_trial(rig *test, const trial *t, bool input_gradient, bool weight_gradient) {
    tenure_error error;
    tn_convolve forward = {.filter = t->filter,
                           .weights = t->weights.image.values,
                           .input = t->input.image,
                           .output = t->output.image};
    tn_gradients gradients = {.output = t->output_gradient.image};
    if (input_gradient) gradients.input = t->input_gradient.image;
    if (weight_gradient) gradients.weights = t->weight_gradient.image.values;
    test->device->begin(test->stream);
    test->device->images->convolve(test->stream, &forward);
    test->device->gradients->convolve(test->stream, &forward, &gradients);
    assert_ok(test->device->finish(test->stream, &error));
}

/* Everything that one tap between an input pixel and an output pixel adds. */
static void expect_tap(trial *t, size_t from, size_t to, size_t tap) {
    const tn_filter *filter = &t->filter;
    size_t channels = filter->inputs / filter->groups, outputs = filter->outputs / filter->groups;
    size_t place = filter->kind == UNSHARED ? to % t->weights.image.shape.batch : 0;
    for (size_t o = 0; o < filter->outputs; o++)
        for (size_t k = 0; k < channels; k++) {
            size_t c = o / outputs * channels + k;
            size_t pair = filter->kind == TRANSPOSED ? k * filter->outputs + o
                                                     : (place * filter->outputs + o) * channels + k;
            size_t w = pair * filter->window.height * filter->window.width + tap;
            double x = t->input.expected[from * t->input.image.stride + c];
            double delta = t->output_gradient.expected[to * t->output_gradient.image.stride + o];
            t->output.expected[to * t->output.image.stride + o] += t->weights.expected[w] * x;
            t->weight_gradient.expected[w] += delta * x;
            t->input_gradient.expected[from * t->input_gradient.image.stride + c] +=
                delta * t->weights.expected[w];
        }
}

static void expect(trial *t) {
    for (size_t i = 0; i < t->output.count; i++)
        if (i % t->output.image.stride < t->filter.outputs) t->output.expected[i] = 0;
    bool transposed = t->filter.kind == TRANSPOSED;
    tn_window window = t->filter.window;
    tn_shape centres = (transposed ? t->input : t->output).image.shape;
    tn_shape reached = (transposed ? t->output : t->input).image.shape;
    for (size_t pixel = 0; pixel < tn_shape_pixels(centres); pixel++)
        for (long tap = 0; tap < (long)window.height * window.width; tap++) {
            long x = (long)(pixel % centres.width), y = (long)(pixel / centres.width);
            long sample = y / centres.height;
            y = y % centres.height * window.stride_y + tap / window.width * window.dilation -
                window.top;
            x = x * window.stride_x + tap % window.width * window.dilation - window.left;
            if (y < 0 || y >= reached.height || x < 0 || x >= reached.width) continue;
            size_t other = (size_t)((sample * reached.height + y) * reached.width + x);
            expect_tap(t, transposed ? pixel : other, transposed ? other : pixel, (size_t)tap);
        }
}

/* Winograd's transforms, at some levels, cost a digit of single precision. */
static void assert_expected(rig *test, const char *name, const char *what, const operand *found) {
    double largest = 0;
    for (size_t i = 0; i < found->count; i++) largest = fmax(largest, fabs(found->expected[i]));
    for (size_t i = 0; i < found->count; i++)
        if (!(fabs(found->image.values[i] - found->expected[i]) <= 2e-5 * largest))
            fail_msg("%s, %s: %s %zu is %.9g, not %.9g", test->level, name, what, i,
                     found->image.values[i], found->expected[i]);
}

static void check_cases(rig *test) {
    for (size_t i = 0; i < 2 * TN_COUNT(cases); i++) {
        const filter_case *shapes = &cases[i / 2];
        bool slices = i % 2;
        trial t = random_trial(test, shapes, slices ? 3 : 0);
        run_trial(test, &t, true, !slices);
        if (slices) {
            assert_expected(test, shapes->name, "untouched weight", &t.weight_gradient);
            run_trial(test, &t, false, true);
        }
        expect(&t);
        assert_expected(test, shapes->name, "output", &t.output);
        assert_expected(test, shapes->name, "input gradient", &t.input_gradient);
        assert_expected(test, shapes->name, "weight gradient", &t.weight_gradient);
    }
}

static void outputs_and_gradients_match_their_definitions(void **state) {
    (void)state;
    for_each_level(3, check_cases);
}

static uint64_t digest;

static void digest_cases(rig *test) {
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        trial t = random_trial(test, &cases[i], 0);
        run_trial(test, &t, true, true);
        const operand *results[] = {&t.output, &t.input_gradient, &t.weight_gradient};
        for (size_t r = 0; r < TN_COUNT(results); r++)
            digest = tn_hash((tn_bytes){(const uint8_t *)results[r]->image.values,
                                        results[r]->count * sizeof(float)},
                             digest);
    }
}

static void the_number_of_threads_changes_no_bit(void **state) {
    (void)state;
    digest = 0;
    for_each_level(1, digest_cases);
    uint64_t alone = digest;
    digest = 0;
    for_each_level(5, digest_cases);
    assert_int_equal(digest, alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_and_gradients_match_their_definitions),
        cmocka_unit_test(the_number_of_threads_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

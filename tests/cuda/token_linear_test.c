/* Products, against the CPU. The shapes are chosen to reach each kernel of cuda/tokens/linear.c. */
#include "base/half.h"
#include "token_sides.h"

typedef struct {
    size_t rows, outputs, depth;
    norm_kind norm;
    tn_activation activation;
    bool gated, accumulate, balanced;
    size_t stored; /* how many of the outputs go to slots */
    bool half;
    float size;    /* of the input; 0 means 1 */
    size_t in_use; /* 0, or only this many of the last rows are multiplied */
} product_case;

typedef struct {
    float *output, *stored;
    size_t stride;
} product_result;

static const tn_weight_type types[] = {TN_WEIGHTS_F32, TN_WEIGHTS_F16, TN_WEIGHTS_INT8};

static product_result multiply(side *on, tn_weight_type type, product_case shape) {
    begin_case(on);
    size_t rows = shape.rows, skipped = shape.in_use ? rows - shape.in_use : 0;
    size_t input_stride = tn_round_up(shape.depth, TN_PANEL) + shape.depth % 2;
    float size = shape.size > 0 ? shape.size : 1;
    float *input = random_values(on, rows * input_stride, size / 4, size);
    for (size_t i = 0; i < rows * input_stride; i++)
        if (i % input_stride >= shape.depth) input[i] = NAN;
    input = to_device(on, input, rows * input_stride * sizeof *input);
    size_t stride = shape.outputs + 16;
    float *output = random_operand(on, rows * stride, 0, 1);
    tn_linear operation = {.input = {input + skipped * input_stride, input_stride},
                           .rows = rows - skipped,
                           .activation = shape.activation,
                           .gated = shape.gated,
                           .accumulate = shape.accumulate,
                           .output = {output + skipped * stride, stride},
                           .first_stored = shape.outputs - shape.stored};
    operation.norm = random_norm(on, shape.norm, shape.depth);
    operation.weights = random_matrix(on, type, shape.outputs, shape.depth);
    if (shape.balanced)
        operation.weights.column_scales = random_operand(on, shape.depth, 0.6f, 0.4f);

    size_t offset = 64, slot_bytes = offset + shape.stored * (shape.half ? 2 : 4);
    uint8_t *slots = to_device(on, on_host(on, rows, slot_bytes), rows * slot_bytes);
    uint8_t **addresses = on_host(on, rows, sizeof *addresses);
    for (size_t row = 0; row < rows; row++) addresses[row] = slots + (rows - 1 - row) * slot_bytes;
    addresses = to_device(on, addresses, rows * sizeof *addresses);
    if (shape.stored) operation.slots = (tn_slots){addresses + skipped, offset, shape.half};
    RUN(on, linear, &operation);

    product_result result = {from_device(on, output, rows * stride * sizeof *output),
                             on_host(on, rows * shape.stored + 1, sizeof(float)), stride};
    slots = from_device(on, slots, rows * slot_bytes);
    for (size_t i = 0; i < rows * shape.stored; i++) {
        const void *slot = slots + i / shape.stored * slot_bytes + offset;
        result.stored[i] = shape.half ? tn_half_to_float(((const uint16_t *)slot)[i % shape.stored])
                                      : ((const float *)slot)[i % shape.stored];
    }
    return result;
}

static void compare(sides *both, tn_weight_type type, product_case shape, size_t number) {
    static const char *const names[] = {"f32", "int8", [TN_WEIGHTS_F16] = "f16"};
    product_result expected = multiply(&both->cpu, type, shape);
    product_result found = multiply(&both->gpu, type, shape);
    /* With no norm both sides round the same values, so int8 is as close as f32. */
    bool exact = type == TN_WEIGHTS_INT8 && shape.norm == NO_NORM;
    double tolerance = product_tolerance(exact ? TN_WEIGHTS_F32 : type, shape.depth) *
                       (shape.gated ? 4 : 1) * (shape.size > 1 ? shape.size : 1);
    assert_close(names[type], number, found.output, expected.output, shape.rows * found.stride,
                 tolerance);
    assert_close(names[type], number, found.stored, expected.stored, shape.rows * shape.stored,
                 tolerance + (shape.half ? 0x1p-8 : 0));
}

static void compare_all(sides *both, const product_case *cases, size_t count) {
    for (size_t i = 0; i < count * TN_COUNT(types); i++)
        compare(both, types[i / count], cases[i % count], i % count);
}

static void multiplies_a_few_rows_in_one_kernel(void **state) {
    const product_case cases[] = {
        {1, 32, 1},
        {8, 64, 37, LAYER_NORM, .stored = 32, .half = true},
        {3, 32, 120, .accumulate = true, .balanced = true},
        {8, 32, 768, LAYER_NORM, TN_ACTIVATION_RELU},
        {6, 32, 1024, RMS_NORM, TN_ACTIVATION_GELU_TANH, .gated = true},
        {1, 32, 6144, .accumulate = true},
        {2, 1056, 64, LAYER_NORM, .stored = 1024},
        {1, 1056, 1100, .activation = TN_ACTIVATION_RELU, .gated = true},
    };
    compare_all(*state, cases, TN_COUNT(cases));
}

static void multiplies_rows_that_were_prepared(void **state) {
    const product_case cases[] = {
        {9, 32, 5, RMS_NORM},
        {16, 64, 200, .accumulate = true, .balanced = true},
        {17, 96, 384, LAYER_NORM, .stored = 64, .half = true},
        {4, 32, 4096, .accumulate = true},
        {2, 32, 8300, LAYER_NORM},
        {1, 32, 65536},
        {33, 352, 600, .activation = TN_ACTIVATION_SWISH, .gated = true},
    };
    compare_all(*state, cases, TN_COUNT(cases));
}

static void multiplies_many_rows_in_tiles(void **state) {
    const product_case cases[] = {
        {65, 1440, 33, .activation = TN_ACTIVATION_GELU_ERF, .gated = true, .accumulate = true},
        {64, 3072, 64, RMS_NORM, .stored = 3072},
        {150, 928, 330, .accumulate = true, .stored = 608, .half = true},
    };
    compare_all(*state, cases, TN_COUNT(cases));
}

/* A recurrence's input, an attention's, and the end of a feed-forward block, at the three sizes. */
static void multiplies_at_firefoxs_widths(void **state) {
    const product_case cases[] = {
        {1, 512, 256},
        {8, 1152, 384, .stored = 768, .half = true},
        {9, 64, 512, .activation = TN_ACTIVATION_RELU},
        {4, 64, 1536, .accumulate = true},
        {4, 64, 2048, .accumulate = true},
    };
    compare_all(*state, cases, TN_COUNT(cases));
}

static void applies_every_activation(void **state) {
    for (tn_activation which = TN_ACTIVATION_NONE; which <= TN_ACTIVATION_SIGN; which++)
        for (size_t gated = 0; gated < 2; gated++)
            compare(*state, TN_WEIGHTS_F32,
                    (product_case){2, 32, 20, .activation = which, .gated = gated, .size = 3},
                    which);
}

static void takes_activations_past_the_range_of_halves(void **state) {
    const product_case cases[] = {{2, 32, 100, .size = 1e7f}, {9, 32, 100, .size = 1e20f}};
    compare_all(*state, cases, TN_COUNT(cases));

    product_case stored = {1, 32, 64, .stored = 32, .half = true, .size = 1e12f};
    product_result found = multiply(&((sides *)*state)->gpu, TN_WEIGHTS_F16, stored);
    for (size_t i = 0; i < stored.stored; i++) assert_true(fabsf(found.stored[i]) == TN_HALF_MAX);
}

static float *multiply_in_place(side *on, uint32_t width) {
    begin_case(on);
    tn_rows row = {random_operand(on, width, 0, 1), width};
    tn_matrix weights = random_matrix(on, TN_WEIGHTS_INT8, width, width);
    RUN(on, linear, &(tn_linear){.input = row, .rows = 1, .weights = weights, .output = row});
    return from_device(on, row.values, width * sizeof(float));
}

static void multiplies_in_place(void **state) {
    sides *both = *state;
    assert_close("in place", 0, multiply_in_place(&both->gpu, 64),
                 multiply_in_place(&both->cpu, 64), 64, product_tolerance(TN_WEIGHTS_F32, 64));
}

/* The last row is in tiles, then split by panels, split by strips, and fused. */
static void a_row_does_not_depend_on_its_batch(void **state) {
    side *gpu = &((sides *)*state)->gpu;
    enum { OUTPUTS = 544 };
    const size_t batches[] = {257, 20, 9, 3, 1};
    product_case shape = {batches[0],        OUTPUTS, 320, LAYER_NORM, TN_ACTIVATION_GELU_TANH,
                          .accumulate = true};
    for (size_t type = 0; type < TN_COUNT(types); type++) {
        float first[OUTPUTS];
        for (size_t i = 0; i < TN_COUNT(batches); i++) {
            shape.in_use = batches[i];
            product_result found = multiply(gpu, types[type], shape);
            const float *last = found.output + (shape.rows - 1) * found.stride;
            if (i == 0) memcpy(first, last, sizeof first);
            assert_close("a batch", batches[i], last, first, OUTPUTS, 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multiplies_a_few_rows_in_one_kernel),
        cmocka_unit_test(multiplies_rows_that_were_prepared),
        cmocka_unit_test(multiplies_many_rows_in_tiles),
        cmocka_unit_test(multiplies_at_firefoxs_widths),
        cmocka_unit_test(applies_every_activation),
        cmocka_unit_test(takes_activations_past_the_range_of_halves),
        cmocka_unit_test(multiplies_in_place),
        cmocka_unit_test(a_row_does_not_depend_on_its_batch),
    };
    return cmocka_run_group_tests(tests, open_sides, close_sides);
}

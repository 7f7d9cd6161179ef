/* Linear layers, norms and embeddings at every level, against their definitions. */
#include "base/half.h"
#include "rig.h"

#include <math.h>

enum { DEEPEST = 4160 };

static tn_norm random_norm(rig *test, size_t width, size_t kind) {
    return (tn_norm){kind > 0 ? rig_random(test, width, 1) : NULL,
                     kind > 1 ? rig_random(test, width, 1) : NULL, 1e-5f};
}

static void check_shape(rig *test, tn_weight_type type, size_t rows, size_t outputs, size_t depth) {
    rig_matrix matrix = rig_random_matrix(test, type, outputs, depth);
    tn_rows input = rig_random_rows(test, rows, depth),
            together = rig_random_rows(test, rows, outputs);
    tn_norm norm = random_norm(test, depth, rows % 3);
    RUN(test, linear, .input = input, .rows = rows, .norm = norm, .weights = matrix.packed,
        .output = together);

    tn_rows alone = rig_random_rows(test, 1, outputs);
    for (size_t row = 0; row < rows; row++) {
        double normed[DEEPEST];
        float *found = together.values + row * together.stride;
        reference_norm(input.values + row * input.stride, depth, norm, normed);
        double tolerance = product_tolerance(&matrix, normed);
        for (size_t i = 0; i < outputs; i++)
            assert_near(test, found[i], reference_output(&matrix, i, normed), tolerance);
        RUN(test, linear, .input = {input.values + row * input.stride, input.stride}, .rows = 1,
            .norm = norm, .weights = matrix.packed, .output = alone);
        assert_memory_equal(found, alone.values, outputs * sizeof *found);
    }
}

static void check_shapes(rig *test) {
    static const size_t shapes[][3] = {
        {1, 32, 24},  {2, 64, 64},   {3, 96, 65},   {4, 32, 128},   {5, 160, 200},    {7, 32, 256},
        {12, 64, 96}, {13, 96, 384}, {25, 32, 512}, {130, 160, 48}, {97, 32, DEEPEST}};
    for (tn_weight_type type = TN_WEIGHTS_F32; type <= TN_WEIGHTS_INT4; type++)
        for (size_t i = 0; i < TN_COUNT(shapes); i++)
            check_shape(test, type, shapes[i][0], shapes[i][1], shapes[i][2]);
}

static void a_row_is_right_and_the_same_alone_or_in_a_batch(void **state) {
    (void)state;
    for_each_level(3, check_shapes);
}

static void check_fused(rig *test) {
    enum { ROWS = 14, OUTPUTS = 96, DEPTH = 72, HALF = TN_PANEL / 2 };
    tn_matrix weights = rig_random_matrix(test, TN_WEIGHTS_INT8, OUTPUTS, DEPTH).packed;
    tn_rows input = rig_random_rows(test, ROWS, DEPTH),
            plain = rig_random_rows(test, ROWS, OUTPUTS);
    tn_rows gated = rig_random_rows(test, ROWS, OUTPUTS),
            added = rig_random_rows(test, ROWS, OUTPUTS);
    tn_rows queries = rig_random_rows(test, ROWS, TN_PANEL);
    uint8_t *slots[ROWS];
    for (size_t row = 0; row < ROWS; row++) slots[row] = rig_allocate(test, OUTPUTS, 2);
    for (size_t i = 0; i < ROWS * added.stride; i++) added.values[i] = 2;

    RUN(test, linear, input, ROWS, .weights = weights, .output = plain);
    RUN(test, linear, input, ROWS, .weights = weights, .activation = TN_ACTIVATION_RELU,
        .gated = true, .output = gated);
    RUN(test, linear, input, ROWS, .weights = weights, .accumulate = true, .output = added);
    RUN(test, linear, input, ROWS, .weights = weights, .output = queries,
        .slots = {slots, (size_t)2 * TN_PANEL, true}, .first_stored = TN_PANEL);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < OUTPUTS; i++) {
            const float *value = plain.values + row * plain.stride + i;
            assert_near(test, added.values[row * added.stride + i], *value + 2, 0);
            if (i % TN_PANEL < HALF)
                assert_near(test, gated.values[row * gated.stride + i / TN_PANEL * HALF + i % HALF],
                            fmaxf(*value, 0) * value[HALF], 0);
            if (i < TN_PANEL)
                assert_near(test, queries.values[row * queries.stride + i], *value, 0);
            else
                assert_int_equal(((uint16_t *)(void *)slots[row])[i], tn_half_from_float(*value));
        }
}

static void gates_residuals_and_stores_are_fused(void **state) {
    (void)state;
    for_each_level(2, check_fused);
}

static void check_embeddings(rig *test) {
    enum { WIDTH = 96, VOCABULARY = 64 };
    static const tn_placed_token tokens[] = {{0, 2}, {63, 0}, {TN_NO_EMBEDDING, 1}, {33, 1}};
    for (tn_weight_type type = TN_WEIGHTS_F32; type <= TN_WEIGHTS_INT8_TABLE; type++) {
        rig_matrix table = rig_random_matrix(test, type, VOCABULARY, WIDTH);
        float *positions = rig_random(test, (size_t)3 * WIDTH, 1);
        tn_rows output = rig_random_rows(test, TN_COUNT(tokens), WIDTH);
        RUN(test, embed, table.packed, tokens, TN_COUNT(tokens), 3, positions, output);
        for (size_t row = 0; row < TN_COUNT(tokens); row++)
            for (size_t i = 0; i < WIDTH; i++) {
                size_t token = tokens[row].token, position = tokens[row].position;
                float stored = token == TN_NO_EMBEDDING ? 0 : table.values[token * WIDTH + i];
                assert_near(test, output.values[row * output.stride + i],
                            3.0 * stored + positions[position * WIDTH + i], 1e-6);
            }
    }
}

static void embeddings_come_from_the_packed_table(void **state) {
    (void)state;
    for_each_level(2, check_embeddings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_right_and_the_same_alone_or_in_a_batch),
        cmocka_unit_test(gates_residuals_and_stores_are_fused),
        cmocka_unit_test(embeddings_come_from_the_packed_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

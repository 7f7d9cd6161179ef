/* Attention at every level, against its definition. */
#include "base/half.h"
#include "rig.h"

#include <math.h>

enum { HEADS = 3, SPAN = 80, OFFSET = 64 };

static double stored(const tn_attention *operation, size_t slot, size_t index) {
    const void *values = operation->slots.addresses[slot] + OFFSET;
    return operation->slots.half ? tn_half_to_float(((const uint16_t *)values)[index])
                                 : ((const float *)values)[index];
}

static uint8_t *random_slot(rig *test, size_t count, bool half) {
    float *values = rig_random(test, OFFSET + count, 1);
    for (size_t i = 0; half && i < count; i++) {
        uint16_t narrow = tn_half_from_float(random_float(&test->seed));
        memcpy((uint8_t *)values + OFFSET + i * sizeof narrow, &narrow, sizeof narrow);
    }
    return (uint8_t *)values;
}

static void check_row(rig *test, const tn_attention *operation, const tn_attention_group *group,
                      size_t row, size_t head) {
    size_t size = operation->head_size, at = (group->first_row + row) * operation->queries.stride;
    double weights[SPAN], peak = -INFINITY, total = 0;
    for (size_t key = 0; key < group->keys; key++) {
        double dot = 0;
        for (size_t i = head * size; i < (head + 1) * size; i++)
            dot += operation->queries.values[at + i] * stored(operation, group->first_key + key, i);
        size_t place = (2 * head + 1) * SPAN + key - group->position - row;
        weights[key] = dot * operation->scale + (operation->bias ? operation->bias[place] : 0);
        peak = fmax(peak, weights[key]);
    }
    for (size_t key = 0; key < group->keys; key++) total += weights[key] = exp(weights[key] - peak);
    for (size_t i = head * size; i < (head + 1) * size; i++) {
        double expected = 0;
        for (size_t key = 0; key < group->keys; key++)
            expected +=
                weights[key] / total * stored(operation, group->first_key + key, HEADS * size + i);
        assert_near(test, operation->output.values[at + i], expected,
                    1e-5 * (1 + operation->scale));
    }
}

/* Mixing the first head's values by the weights must give its output, which has been checked. */
static void check_alignment(rig *test, const tn_attention *operation, size_t rows) {
    float *weights = rig_allocate(test, rows * operation->most_keys, sizeof *weights);
    RUN(test, align, *operation, weights);
    size_t size = operation->head_size;
    for (const tn_attention_group *group = operation->groups;
         group < operation->groups + operation->group_count; group++)
        for (size_t row = group->first_row; row < group->first_row + group->rows; row++)
            for (size_t i = 0; i < size; i++) {
                double mixed = 0;
                for (size_t key = 0; key < group->keys; key++)
                    mixed += weights[row * operation->most_keys + key] *
                             stored(operation, group->first_key + key, HEADS * size + i);
                assert_near(test, operation->output.values[row * operation->output.stride + i],
                            mixed, 2e-5 * (1 + operation->scale));
            }
}

static void check_case(rig *test, size_t head_size, bool half, float scale, bool biased) {
    static const tn_attention_group groups[] = {
        {0, 1, 0, 1, 0},   {1, 2, 3, 15, 0},   {3, 3, 0, 16, 7},   {6, 4, 9, 17, 0},
        {10, 7, 1, 33, 2}, {17, 1, 0, 70, 69}, {18, 19, 40, 19, 0}};
    enum { ROWS = 37, SLOTS = 70 };
    uint8_t *slots[SLOTS];
    for (size_t i = 0; i < SLOTS; i++) slots[i] = random_slot(test, head_size * 2 * HEADS, half);
    tn_attention operation = {.queries = rig_random_rows(test, ROWS, HEADS * head_size),
                              .groups = groups,
                              .group_count = TN_COUNT(groups),
                              .most_keys = SLOTS,
                              .slots = {slots, OFFSET, half},
                              .heads = HEADS,
                              .head_size = head_size,
                              .scale = scale,
                              .bias = biased ? rig_random(test, (size_t)HEADS * 2 * SPAN, 3) : NULL,
                              .bias_span = SPAN,
                              .output = rig_random_rows(test, ROWS, HEADS * head_size)};
    tenure_error error;
    test->device->begin(test->stream);
    test->device->attention(test->stream, &operation);
    assert_ok(test->device->finish(test->stream, &error));
    for (size_t g = 0; g < TN_COUNT(groups); g++)
        for (size_t row = 0; row < groups[g].rows; row++)
            for (size_t head = 0; head < HEADS; head++)
                check_row(test, &operation, &groups[g], row, head);
    if (!biased) check_alignment(test, &operation, ROWS);
}

static void check_cases(rig *test) {
    static const size_t sizes[] = {5, 24, 32, 48, 64, 128};
    for (size_t i = 0; i < TN_COUNT(sizes); i++)
        for (int half = 0; half < 2; half++) {
            check_case(test, sizes[i], half, 0.125f, false);
            check_case(test, sizes[i], half, 1, true);
            check_case(test, sizes[i], half, 100, false); /* far past the range of exp */
        }
}

static void attention_is_a_softmax_over_each_groups_keys(void **state) {
    (void)state;
    for_each_level(3, check_cases);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attention_is_a_softmax_over_each_groups_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The recurrent cell at every level, against its definition. */
#include "rig.h"

#include <math.h>

enum { ROWS = 7, KEYS = 9, OFFSET = 128 };

static void check_width(rig *test, size_t width) {
    /* A first token, a later one, three from the start, and two that go on from an earlier cell. */
    static const tn_attention_group groups[ROWS] = {
        {0, 1, 0, 1, 0}, {1, 1, 1, 2, 9}, {2, 1, 3, 1, 0}, {3, 1, 3, 2, 1},
        {4, 1, 3, 3, 2}, {5, 1, 6, 2, 4}, {6, 1, 6, 3, 5}};
    size_t padded = tn_round_up(width, TN_PANEL);
    uint8_t *slots[KEYS];
    for (size_t key = 0; key < KEYS; key++)
        slots[key] = (uint8_t *)rig_random(test, OFFSET + padded, 2);
    tn_rows input = rig_random_rows(test, ROWS, 2 * padded),
            output = rig_random_rows(test, ROWS, width);
    float *before = rig_allocate(test, ROWS * output.stride, sizeof *before);
    memcpy(before, output.values, ROWS * output.stride * sizeof *before);
    RUN(test, recur, input, groups, ROWS, {slots, OFFSET, false}, width, output);

    for (size_t row = 0; row < ROWS; row++) {
        size_t own = groups[row].first_key + groups[row].keys - 1;
        const float *given = input.values + row * input.stride,
                    *cell = (void *)(slots[own] + OFFSET);
        const float *old = groups[row].keys > 1 ? (void *)(slots[own - 1] + OFFSET) : NULL;
        for (size_t i = 0; i < width; i++) {
            double kept = 1 / (1 + exp(-(double)given[padded + i]));
            double expected = kept * (old ? old[i] : 0) + (1 - kept) * given[i];
            assert_near(test, cell[i], expected, 1e-6);
            assert_near(test, output.values[row * output.stride + i],
                        before[row * output.stride + i] + fmax(expected, 0), 1e-6);
        }
    }
}

static void check_widths(rig *test) {
    check_width(test, 5);
    check_width(test, 384);
}

static void each_cell_follows_the_one_before(void **state) {
    (void)state;
    for_each_level(3, check_widths);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_cell_follows_the_one_before)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

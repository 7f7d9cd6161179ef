/* The SSRU's cell, against the CPU. */
#include "token_sides.h"

enum { ROWS = 12, SLOTS = 24, OFFSET = 64, MOST_WIDTH = 512 };

/* The CPU is not given the padding at either end, whose first key is also a sequence's. Row 7 is in
 * no group. */
static const tn_attention_group all_groups[] = {
    {0},
    /* A target from its start. */
    {0, 1, 0, 1, 0},
    {1, 1, 0, 2, 1},
    {2, 1, 0, 3, 2},
    {3, 1, 0, 4, 3},
    /* Two beams of one parent, and a sentence's first step. */
    {4, 1, 4, 3, 2},
    {5, 1, 7, 3, 2},
    {6, 1, 10, 1, 0},
    /* A target that an earlier pass began. */
    {8, 1, 11, 6, 5},
    {9, 1, 11, 7, 6},
    {10, 1, 11, 8, 7},
    {11, 1, 11, 9, 8},
    {0},
    {0},
};
enum { REAL_GROUPS = 11, ONE_PARENT = 5, SAME_PARENT = 8 };

typedef struct {
    float output[ROWS][MOST_WIDTH], cells[SLOTS][MOST_WIDTH];
} recurred;

/* Without their padding, which the CPU may write. */
static void read_rows(side *on, tn_rows rows, size_t count, size_t width,
                      float (*host)[MOST_WIDTH]) {
    for (size_t row = 0; row < count; row++)
        RUN(on, download, host[row], rows.values + row * rows.stride, width * sizeof(float));
}

/* Each of `passes` has `count` groups. */
static recurred recur(side *on, size_t width, float size, const tn_attention_group *groups,
                      size_t count, size_t passes) {
    begin_case(on);
    size_t padded = tn_round_up(width, TN_PANEL), stride = padded + OFFSET / sizeof(float);
    float *slots = random_operand(on, SLOTS * stride, 0, 1);
    uint8_t *addresses[SLOTS];
    for (size_t i = 0; i < SLOTS; i++) addresses[i] = (uint8_t *)(slots + i * 7 % SLOTS * stride);
    addresses[SAME_PARENT] = addresses[ONE_PARENT];

    tn_recur operation = {.group_count = count, .width = width};
    operation.slots = (tn_slots){to_device(on, addresses, sizeof addresses), OFFSET, false};
    operation.input =
        (tn_rows){random_operand(on, ROWS * (padded + stride), 0, size), padded + stride};
    operation.output = (tn_rows){random_operand(on, ROWS * stride, 0, 1), stride};
    for (size_t pass = 0; pass < passes; pass++) {
        operation.groups = to_device(on, groups + pass * count, count * sizeof *groups);
        RUN(on, recur, &operation);
    }
    recurred result = {0};
    read_rows(on, operation.output, ROWS, width, result.output);
    read_rows(on, (tn_rows){slots + OFFSET / sizeof(float), stride}, SLOTS, width, result.cells);
    return result;
}

static void assert_alike(size_t number, const recurred *found, const recurred *expected,
                         double tolerance) {
    for (size_t i = 0; i < ROWS; i++)
        assert_close("output", number, found->output[i], expected->output[i], MOST_WIDTH,
                     tolerance);
    for (size_t i = 0; i < SLOTS; i++)
        assert_close("cell", number, found->cells[i], expected->cells[i], MOST_WIDTH, tolerance);
}

static void recurs_as_the_cpu_does(void **state) {
    sides *both = *state;
    const size_t widths[] = {1, 37, 256, 384, MOST_WIDTH};
    for (size_t i = 0; i < 2 * TN_COUNT(widths); i++) {
        float size = i % 2 ? 200 : 4; /* exp would overflow */
        recurred expected = recur(&both->cpu, widths[i / 2], size, all_groups + 1, REAL_GROUPS, 1);
        recurred found =
            recur(&both->gpu, widths[i / 2], size, all_groups, TN_COUNT(all_groups), 1);
        assert_alike(i, &found, &expected, 1e-6 * size);
    }
}

static void steps_in_one_pass_are_single_steps(void **state) {
    side *gpu = &((sides *)*state)->gpu;
    recurred together = recur(gpu, 300, 4, all_groups + 1, REAL_GROUPS, 1);
    recurred singly = recur(gpu, 300, 4, all_groups + 1, 1, REAL_GROUPS);
    assert_alike(0, &together, &singly, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recurs_as_the_cpu_does),
        cmocka_unit_test(steps_in_one_pass_are_single_steps),
    };
    return cmocka_run_group_tests(tests, open_sides, close_sides);
}

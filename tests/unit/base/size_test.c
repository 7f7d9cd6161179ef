/* Sizes that saturate, and a reader that stays inside its bytes. */
#include "base/bytes.h"
#include "base/size.h"
#include "support/test.h"

static void sums_and_products_saturate(void **state) {
    (void)state;
    const size_t root = (size_t)1 << (sizeof(size_t) * 4);
    const size_t edges[] = {
        0,       1, 2, 3, root - 1, root, root + 1, SIZE_MAX / 2, SIZE_MAX / 2 + 1, SIZE_MAX - 1,
        SIZE_MAX};
    for (size_t i = 0; i < TN_COUNT(edges); i++)
        for (size_t j = 0; j < TN_COUNT(edges); j++) {
            size_t a = edges[i], b = edges[j], sum, product;
            if (__builtin_add_overflow(a, b, &sum)) sum = SIZE_MAX;
            if (__builtin_mul_overflow(a, b, &product)) product = SIZE_MAX;
            assert_int_equal(tn_size_add(a, b), sum);
            assert_int_equal(tn_size_multiply(a, b), product);
        }
}

static void rounding_up_does_not_wrap(void **state) {
    (void)state;
    assert_int_equal(tn_round_up(0, 64), 0);
    assert_int_equal(tn_round_up(64, 64), 64);
    assert_int_equal(tn_round_up(65, 64), 128);
    assert_int_equal(tn_round_up(SIZE_MAX - 1, 64), SIZE_MAX);
    assert_int_equal(tn_divide_up(SIZE_MAX, 2), SIZE_MAX / 2 + 1);
}

static void reading_past_the_end_gives_zeros_from_then_on(void **state) {
    (void)state;
    tn_reader reader = {.bytes = tn_bytes_of("\x01\x02\x03\x04\x05")};
    assert_int_equal(tn_read_uint(&reader, 3), 0x030201);
    assert_false(reader.overrun);
    assert_int_equal(tn_read_bytes(&reader, UINT64_MAX).size, 0);
    assert_int_equal(tn_read_uint(&reader, 1), 0);
    assert_true(reader.overrun);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_and_products_saturate),
        cmocka_unit_test(rounding_up_does_not_wrap),
        cmocka_unit_test(reading_past_the_end_gives_zeros_from_then_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

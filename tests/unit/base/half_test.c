/* Every half, and every boundary between two, against IEEE 754's definition of binary16. */
#include "base/half.h"
#include "support/test.h"

#include <math.h>

enum { SIGN = 0x8000, INFINITE = 0x7C00 };

/* For infinity's code this is 65536, which is where rounding treats it as being. */
static float value_of(unsigned magnitude) {
    int exponent = (int)(magnitude >> 10), fraction = (int)(magnitude & 1023);
    return exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
}

static void every_finite_half_converts_exactly(void **state) {
    (void)state;
    for (unsigned half = 0; half < INFINITE; half++) {
        float value = value_of(half);
        assert_int_equal(tn_float_bits(tn_half_to_float(half)), tn_float_bits(value));
        assert_int_equal(tn_float_bits(tn_half_to_float(half | SIGN)), tn_float_bits(-value));
        assert_int_equal(tn_half_from_float(value), half);
        assert_int_equal(tn_half_from_float(-value), half | SIGN);
    }
    assert_true(value_of(INFINITE - 1) == TN_HALF_MAX);
}

static void rounding_is_to_the_nearest_with_ties_to_even(void **state) {
    (void)state;
    for (unsigned half = 0; half < INFINITE; half++) {
        float middle = (value_of(half) + value_of(half + 1)) / 2;
        assert_int_equal(tn_half_from_float(nextafterf(middle, 0)), half);
        assert_int_equal(tn_half_from_float(middle), half + half % 2);
        assert_int_equal(tn_half_from_float(-nextafterf(middle, INFINITY)), (half + 1) | SIGN);
    }
}

static void infinities_and_nans_stay_what_they_are(void **state) {
    (void)state;
    assert_true(tn_half_to_float(INFINITE | SIGN) == -INFINITY);
    assert_int_equal(tn_half_from_float(INFINITY), INFINITE);
    assert_int_equal(tn_half_from_float(-1e30f), INFINITE | SIGN);
    assert_int_equal(tn_half_from_float(1e-40f), 0);
    for (unsigned half = INFINITE + 1; half < SIGN; half++)
        assert_true(isnan(tn_half_to_float(half)));
    assert_true(isnan(tn_half_to_float(tn_half_from_float(tn_float_from_bits(0x7F800001)))));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_finite_half_converts_exactly),
        cmocka_unit_test(rounding_is_to_the_nearest_with_ties_to_even),
        cmocka_unit_test(infinities_and_nans_stay_what_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

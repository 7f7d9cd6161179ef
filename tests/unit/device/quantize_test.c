#include "device/quantize.h"
#include "support/strands.h"

#include <math.h>
#include <stdlib.h>

enum { DEPTH = 768 };

static int parity(size_t bits) {
    int odd = 0;
    for (; bits; bits &= bits - 1) odd ^= 1;
    return odd;
}

static void the_rotation_is_the_signed_hadamard_matrix(void **state) {
    (void)state;
    static const size_t depths[][2] = {{64, 64}, {192, 64}, {384, 128}, {DEPTH, 256}};
    uint64_t seed = 1;
    for (size_t d = 0; d < TN_COUNT(depths); d++) {
        size_t depth = depths[d][0], block = depths[d][1];
        float original[DEPTH], row[DEPTH];
        for (size_t i = 0; i < depth; i++) row[i] = original[i] = random_float(&seed);
        tn_rotate(row, depth);
        for (size_t i = 0; i < depth; i++) {
            double sum = 0;
            for (size_t j = 0; j < block; j++)
                sum += original[i / block * block + j] * tn_rotation_signs[j] *
                       (parity(i % block & j) ? -1.0 : 1.0);
            assert_true(fabs(row[i] - sum / sqrt((double)block)) < 1e-5);
        }
        tn_unrotate(row, depth);
        for (size_t i = 0; i < depth; i++) assert_true(fabsf(row[i] - original[i]) < 1e-5f);
    }
}

static void pairs_of_codes_cannot_saturate(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        float row[DEPTH];
        int8_t codes[DEPTH];
        for (size_t i = 0; i < DEPTH; i++) row[i] = round < 2 ? (float)round : random_float(&seed);
        float scale = tn_quantize_int8(row, DEPTH, codes);
        for (size_t i = 0; i < DEPTH; i++) {
            assert_true(fabsf((float)codes[i] * scale - row[i]) <= 0.501f * scale);
            assert_in_range(abs(codes[i] + codes[i ^ 1]), 0, 128);
        }
        assert_strands_within(codes, DEPTH, 0, TN_WEIGHT_NORM);
    }
}

/* Max (1960) gives 0.009497 as the least squared error of sixteen levels on a normal variable. */
static void four_bits_come_close_to_the_best_quantiser(void **state) {
    (void)state;
    uint64_t seed = 3;
    double error = 0, energy = 0;
    for (int round = 0; round < 50; round++) {
        float row[DEPTH];
        int8_t indexes[DEPTH];
        for (size_t i = 0; i < DEPTH; i++) row[i] = random_float(&seed);
        tn_rotate(row, DEPTH);
        float scale = tn_quantize_int4(row, DEPTH, indexes);
        for (size_t i = 0; i < DEPTH; i++) {
            error += pow(row[i] - scale * (double)tn_int4_levels[indexes[i]], 2);
            energy += pow(row[i], 2);
        }
    }
    assert_true(error / energy < 1.05 * 0.009497);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rotation_is_the_signed_hadamard_matrix),
        cmocka_unit_test(pairs_of_codes_cannot_saturate),
        cmocka_unit_test(four_bits_come_close_to_the_best_quantiser),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

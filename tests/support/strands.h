#ifndef TESTS_SUPPORT_STRANDS_H
#define TESTS_SUPPORT_STRANDS_H

#include "device/strands.h"
#include "support/test.h"

/* The codes are stored with `zero` added. */
static inline void assert_strands_within(const void *codes, size_t depth, int zero, int norm) {
    for (size_t run = 0; run < depth; run += TN_RUN) {
        int squares[2] = {0};
        for (size_t i = 0; i < TN_RUN; i++) {
            int8_t code = (int8_t)(((const uint8_t *)codes)[run + i] - zero);
            squares[i / 2 % 2] += code * code;
        }
        assert_true(squares[0] <= norm * norm && squares[1] <= norm * norm);
    }
}

#endif

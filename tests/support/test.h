/* What the C tests share: cmocka, an allocator that counts and can fail, and paths. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "tenure/runtime.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Both expect a `tenure_error error` in reach, which the call fills. */
#define assert_ok(call)                                                    \
    do {                                                                   \
        if ((call) != TENURE_OK) fail_msg("%s: %s", #call, error.message); \
    } while (0)

#define assert_fails(call, expected_status, words)                          \
    do {                                                                    \
        assert_int_equal((call), (expected_status));                        \
        if (!strstr(error.message, (words)))                                \
            fail_msg("\"%s\" does not say \"%s\"", error.message, (words)); \
    } while (0)

typedef struct {
    atomic_long live_blocks;
    atomic_long live_bytes;
    atomic_long calls;
    atomic_long fail_at;      /* the call that fails, counted from 1; 0 is none */
    atomic_bool keep_failing; /* so do all after it */
} counting_allocator;

tenure_allocator counting_allocator_interface(counting_allocator *counter);

/* A path under tests/fixtures, in storage that the next seven calls leave alone. */
const char *fixture_path(const char *name);
/* The same under $TENURE_TEST_DATA. Skips the test, and says why, if it is not there. */
const char *shared_path(const char *name);
/* The same in a folder of this process's own, which is removed when it exits. */
const char *scratch_path(const char *name);

/* Seeded random numbers (SplitMix64). */
uint64_t random_next(uint64_t *state);
/* Uniform from -1 to 1. */
float random_float(uint64_t *state);

#endif

/* Seeded random numbers (SplitMix64). The state is the caller's. */
#ifndef TN_BASE_RANDOM_H
#define TN_BASE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} tn_random;

static inline uint64_t tn_random_bits(tn_random *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

/* From 0 to count - 1. */
static inline uint32_t tn_random_below(tn_random *random, uint32_t count) {
    return (uint32_t)((tn_random_bits(random) >> 32) * count >> 32);
}

static inline float tn_random_between(tn_random *random, float low, float high) {
    return low + (high - low) * (float)(tn_random_bits(random) >> 40) * 0x1p-24f;
}

/* A factor from 1 to `limit`, or its inverse. */
static inline float tn_random_factor(tn_random *random, float limit) {
    float factor = tn_random_between(random, 1, limit);
    return tn_random_below(random, 2) ? factor : 1 / factor;
}

#endif

/* Size arithmetic. Sums and products saturate, so an overflow anywhere in a chain ends as a size
 * that no file has and no allocator gives. */
#ifndef TN_BASE_SIZE_H
#define TN_BASE_SIZE_H

#include <stddef.h>
#include <stdint.h>

#define TN_COUNT(array) (sizeof(array) / sizeof *(array))

static inline size_t tn_size_add(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static inline size_t tn_size_multiply(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

static inline size_t tn_divide_up(size_t size, size_t unit) {
    return size / unit + (size % unit != 0);
}

static inline size_t tn_round_up(size_t size, size_t unit) {
    return tn_size_multiply(tn_divide_up(size, unit), unit);
}

static inline size_t tn_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t tn_max(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif

/* Hints for bytes in a far cache, or in another core's. A line can take a quarter of a microsecond
 * to come, so they are asked for together, and while there is other work to do. */
#ifndef TN_CPU_FETCH_H
#define TN_CPU_FETCH_H

#include <stddef.h>

static inline void tn_fetch_to_read(const void *address, size_t size) {
#ifdef __GNUC__
    for (size_t at = 0; at < size; at += 64) __builtin_prefetch((const char *)address + at);
#else
    (void)address, (void)size;
#endif
}

static inline void tn_fetch_to_write(const void *address, size_t size) {
#if defined(__GNUC__) && defined(__x86_64__)
    /* The builtin would ask only to read, unless the whole file were built for a later processor.
     */
    for (size_t at = 0; at < size; at += 64)
        __asm__ volatile("prefetchw (%0)" : : "r"((const char *)address + at));
#elif defined(__GNUC__)
    for (size_t at = 0; at < size; at += 64) __builtin_prefetch((const char *)address + at, 1);
#else
    (void)address, (void)size;
#endif
}

#endif

/* Sorting in place, with no allocation and no input that makes it quadratic. */
#ifndef TN_BASE_SORT_H
#define TN_BASE_SORT_H

#include <stddef.h>

void tn_heap_sort(void *items, size_t count, size_t size,
                  int (*compare)(const void *a, const void *b));

#endif

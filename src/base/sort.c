#include "base/sort.h"

#include "base/size.h"

#include <string.h>

static void swap(char *a, char *b, size_t size) {
    char held[256];
    for (size_t done = 0; done < size; done += sizeof held) {
        size_t part = tn_min(size - done, sizeof held);
        memcpy(held, a + done, part);
        memcpy(a + done, b + done, part);
        memcpy(b + done, held, part);
    }
}

static void sift_down(char *items, size_t parent, size_t count, size_t size,
                      int (*compare)(const void *a, const void *b)) {
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0;
        if (compare(items + parent * size, items + child * size) >= 0) return;
        swap(items + parent * size, items + child * size, size);
    }
}

void tn_heap_sort(void *items, size_t count, size_t size,
                  int (*compare)(const void *a, const void *b)) {
    for (size_t parent = count / 2; parent-- > 0;) sift_down(items, parent, count, size, compare);
    for (; count > 1; count--) {
        swap(items, (char *)items + (count - 1) * size, size);
        sift_down(items, 0, count - 1, size, compare);
    }
}

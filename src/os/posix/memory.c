#include "os/os.h"

#include <stdlib.h>
#include <sys/mman.h>

#if defined(__SANITIZE_ADDRESS__) || defined(TN_SANITIZED)
/* The sanitisers only watch what malloc gives out. */
#define LARGE_BLOCK SIZE_MAX
#else
#define LARGE_BLOCK ((size_t)64 << 10)
#endif

void *tn_os_allocate(size_t size, size_t alignment) {
    void *memory = NULL;
    if (size < LARGE_BLOCK) {
        if (alignment < sizeof(void *)) alignment = sizeof(void *);
        return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
    }
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void tn_os_release(void *memory, size_t size) {
    if (size < LARGE_BLOCK)
        free(memory);
    else
        munmap(memory, size);
}

#include "cpu/x86/levels.h"

#ifdef TN_X86
#include <cpuid.h>

static bool has_all(unsigned word, unsigned bits) {
    return (word & bits) == bits;
}

/* Which registers the operating system saves. */
static unsigned saved_state(void) {
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

/* __builtin_cpu_supports would bring a library constructor and global state with it. */
const tn_kernels *tn_x86_kernels_at(size_t index) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6, AVX_VNNI = 1 << 4 };
    unsigned basic = 0, extended = 0, extended_more = 0, latest = 0, a, b, c, d;
    __get_cpuid(1, &a, &b, &basic, &d);
    if (!has_all(basic, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return NULL;
    __get_cpuid_count(7, 0, &a, &extended, &extended_more, &d);
    __get_cpuid_count(7, 1, &latest, &b, &c, &d);

    bool avx2 = has_all(saved_state(), SAVES_YMM) && has_all(extended, bit_AVX2);
    bool avx512 = avx2 && has_all(saved_state(), SAVES_ZMM) &&
                  has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    const tn_kernels *levels[] = {
        avx2 ? &tn_avx2_kernels : NULL,
        avx2 && has_all(latest, AVX_VNNI) ? &tn_avx2_vnni_kernels : NULL,
        avx512 ? &tn_avx512_kernels : NULL,
        avx512 && has_all(extended_more, bit_AVX512VNNI) ? &tn_avx512_vnni_kernels : NULL,
    };
    for (size_t i = 0; i < TN_COUNT(levels); i++)
        if (levels[i] && index-- == 0) return levels[i];
    return NULL;
}
#endif

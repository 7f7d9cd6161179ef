#include "cpu/x86/levels.h"

#ifdef TN_X86
#include "cpu/x86/vectors_256.h"

#include "cpu/vector/filter_gradient.h"

const tn_filter_gradient_kernels tn_avx2_filter_gradient = FILTER_GRADIENT_KERNELS;
#endif

#include "cpu/x86/levels.h"

#ifdef TN_X86
#include "cpu/x86/vectors_256.h"

#include "cpu/vector/convolution/table.h"

const tn_convolution_kernels tn_avx2_convolution = CONVOLUTION_KERNELS;
#endif

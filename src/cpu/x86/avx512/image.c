#include "cpu/x86/levels.h"

#ifdef TN_X86
#include "cpu/x86/vectors_512.h"

#include "cpu/image/vector/table.h"

const tn_image_kernels tn_avx512_image = IMAGE_KERNELS;
#endif

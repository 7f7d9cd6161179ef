#include "cpu/vector/one_lane.h"

#include "cpu/image/vector/table.h"

const tn_image_kernels tn_portable_image = IMAGE_KERNELS;

/* An instruction set's file includes its vector vocabulary and then this. */
#include "cpu/image/vector/batch_norm.h"
#include "cpu/image/vector/elementwise.h"
#include "cpu/image/vector/pool.h"
#include "cpu/image/vector/update.h"

#define IMAGE_KERNELS                                                                         \
    {                                                                                         \
        .moments = moments, .normalize = normalize, .gradient_moments = gradient_moments,     \
        .normalize_backward = normalize_backward, .activate = activate,                       \
        .activate_backward = activate_backward, .combine = combine, .scale = scale,           \
        .accumulate = accumulate, .accumulate_totals = accumulate_totals, .softmax = softmax, \
        .pool = pool, .pool_backward = pool_backward, .sgd = sgd, .adam = adam,               \
    }

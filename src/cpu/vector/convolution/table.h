/* The SIMD convolution kernels. An instruction set's file includes its vocabulary and then this. */
#include "cpu/vector/convolution/depthwise.h"
#include "cpu/vector/convolution/direct.h"
#include "cpu/vector/convolution/winograd.h"

#define CONVOLUTION_KERNELS                                                           \
    {                                                                                 \
        .lanes = LANES, .panel = PANEL, .multiply = multiply, .depthwise = depthwise, \
        .winograd_input = winograd_input, .winograd_panel = winograd_panel,           \
    }

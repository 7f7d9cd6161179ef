/* The geometry that convolutions and pools share. */
#ifndef TN_DARKNET_LAYERS_SHARED_WINDOW_H
#define TN_DARKNET_LAYERS_SHARED_WINDOW_H

#include "darknet/layers/layer_type.h"

/* A size, a stride or a padding: from `least` to TN_MAX_SIDE. */
uint32_t tn_option_extent(tn_declaration *declaration, const char *key, uint32_t otherwise,
                          uint32_t least);

/* stride, stride_x and stride_y, with `size` and no padding. */
tn_window tn_option_window(tn_declaration *declaration, uint32_t default_size);
/* A convolution's padding on each side, from `pad` and `padding`. */
uint32_t tn_option_padding(tn_declaration *declaration, uint32_t size, uint32_t otherwise);

/* The output of a window, less its dilation, that has `padding` on its two sides together. */
tn_shape tn_slide(tn_declaration *declaration, tn_shape input, tn_window window, uint32_t padding,
                  uint32_t channels);

/* With one group. The usual size is the output's. */
static inline tn_filter tn_filter_between(tn_filter_kind kind, tn_window window, tn_shape input,
                                          tn_shape output) {
    return (tn_filter){.kind = kind,
                       .window = window,
                       .inputs = input.channels,
                       .outputs = output.channels,
                       .groups = 1,
                       .usual_height = output.height,
                       .usual_width = output.width};
}

/* Reads `dilation` and `groups`, and checks them. The usual size is the output's. */
tn_filter tn_option_filter(tn_declaration *declaration, tn_shape input, tn_window window,
                           uint32_t padding, uint32_t outputs);

/* A pool's size, strides and padding, which it returns in `out_padding`. */
tn_window tn_option_pool(tn_declaration *declaration, uint32_t *out_padding);

#endif

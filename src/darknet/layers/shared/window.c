#include "darknet/layers/shared/window.h"

enum { MAX_DILATION = 1024 };

uint32_t tn_option_extent(tn_declaration *declaration, const char *key, uint32_t otherwise,
                          uint32_t least) {
    return (uint32_t)tn_option_integer(declaration, key, otherwise, least, TN_MAX_SIDE);
}

tn_window tn_option_window(tn_declaration *declaration, uint32_t default_size) {
    tn_window window = {.dilation = 1};
    window.height = window.width = tn_option_extent(declaration, "size", default_size, 1);
    uint32_t stride = tn_option_extent(declaration, "stride", 1, 1);
    window.stride_x = tn_option_extent(declaration, "stride_x", stride, 1);
    window.stride_y = tn_option_extent(declaration, "stride_y", stride, 1);
    return window;
}

uint32_t tn_option_padding(tn_declaration *declaration, uint32_t size, uint32_t otherwise) {
    uint32_t padding = tn_option_extent(declaration, "padding", otherwise, 0);
    if (!tn_option_flag(declaration, "pad", false)) return padding;
    if (tn_option(declaration, "padding") && padding != size / 2)
        tn_warn(declaration, "padding", "padding=%u is ignored: as in Darknet, pad makes it %u",
                padding, size / 2);
    return size / 2;
}

/* Darknet's division rounds towards zero, so a window may overhang by less than its stride. */
static uint64_t positions(uint32_t side, int64_t size, uint32_t stride, int64_t padding) {
    int64_t count = (side + padding - size) / stride + 1;
    return count > 0 ? (uint64_t)count : 0;
}

tn_shape tn_slide(tn_declaration *declaration, tn_shape input, tn_window window, uint32_t padding,
                  uint32_t channels) {
    uint64_t height = positions(input.height, window.height, window.stride_y, padding);
    uint64_t width = positions(input.width, window.width, window.stride_x, padding);
    if (height == 0 || width == 0)
        tn_reject(declaration, "size",
                  "a window of size %u does not fit in its " TN_SHAPE_FORMAT
                  " input. Pad it, or make the network's input larger",
                  window.width, TN_SHAPE_ARGUMENTS(input));
    return tn_sample_shape(height, width, channels);
}

tn_filter tn_option_filter(tn_declaration *declaration, tn_shape input, tn_window window,
                           uint32_t padding, uint32_t outputs) {
    uint32_t groups = tn_option_count(declaration, "groups", 1);
    if (input.channels % groups != 0 || outputs % groups != 0)
        tn_reject(declaration, "groups",
                  "groups=%u should divide both its %u input channels and its %u filters", groups,
                  input.channels, outputs);
    tn_shape output = tn_slide(declaration, input, window, 2 * padding, outputs);

    uint32_t dilation = (uint32_t)tn_option_integer(declaration, "dilation", 1, 1, MAX_DILATION);
    window.dilation = window.width > 1 ? dilation : 1;
    window.top = window.left = padding * window.dilation;
    /* Darknet sizes the output as if there were no dilation, and otherwise misreads its input. */
    if (window.dilation > 1 && 2 * padding + 1 != window.width)
        tn_reject(declaration, "dilation", "dilation=%u needs an odd size and pad=1", dilation);
    tn_filter filter = tn_filter_between(TN_FILTER_SHARED, window, input, output);
    filter.groups = groups;
    return filter;
}

tn_window tn_option_pool(tn_declaration *declaration, uint32_t *out_padding) {
    tn_window window = tn_option_window(declaration, tn_option_extent(declaration, "stride", 1, 1));
    *out_padding = tn_option_extent(declaration, "padding", window.width - 1, 0);
    window.top = window.left = *out_padding / 2;
    return window;
}

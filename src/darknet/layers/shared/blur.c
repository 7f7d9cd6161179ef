#include "darknet/layers/shared/blur.h"

#include "darknet/layers/shared/window.h"

tn_blur tn_option_blur(tn_declaration *declaration, tn_window *window) {
    int64_t kind = tn_option_integer(declaration, "antialiasing", 0, 0, 2);
    if (kind == 0) return (tn_blur){0};
    uint32_t size = kind == 1 ? 3 : 2, padding = kind == 1 ? 1 : 0;
    tn_blur blur = {{size, size, window->stride_y, window->stride_x, padding, padding, 1}};
    window->stride_y = window->stride_x = 1;
    return blur;
}

tn_shape tn_blurred_shape(tn_declaration *declaration, tn_blur blur, tn_shape sharp) {
    if (blur.window.width == 0) return sharp;
    return tn_slide(declaration, sharp, blur.window, 2 * blur.window.left, sharp.channels);
}

/* A row of `shape` for each channel: the outer product of (1 2 1) / 4, or of (1 1) / 2. */
static void fill_taps(const tn_layer *layer, tn_shape shape, tn_random *random, float *values) {
    (void)layer, (void)random;
    for (size_t i = 0; i < tn_shape_size(shape); i++) {
        size_t x = i % shape.channels, y = i / shape.channels % shape.width;
        values[i] = shape.width == 2 ? .25f : (x == 1 ? .5f : .25f) * (y == 1 ? .5f : .25f);
    }
}

tn_value tn_record_blur(tn_recorder *recorder, tn_blur blur, tn_value sharp, tn_shape output) {
    uint32_t size = blur.window.width, channels = output.channels;
    if (size == 0) return sharp;
    tn_filter filter = tn_filter_between(TN_FILTER_SHARED, blur.window, output, output);
    filter.groups = channels;
    tn_value taps =
        tn_record_constant(recorder, "blur", (tn_shape){1, channels, size, size}, fill_taps, false);
    return tn_record_filter(recorder, filter, taps, sharp, output);
}

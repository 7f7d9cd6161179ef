#include "cpu/image/blocks.h"

enum { TAPS_WORTH_SEPARATING = 16, SLICE = 64 };

/* Along one axis: where a window's first tap inside the input is, how many are inside, and how many
 * windows from this one on have that many, a stride apart. */
typedef struct {
    size_t first, taps, windows;
} reach;

static reach reach_at(size_t index, size_t size, size_t stride, size_t padding, size_t dilation,
                      size_t length) {
    size_t start = index * stride, last = start + (size - 1) * dilation, end = padding + length;
    if (start >= padding && last < end)
        return (reach){start - padding, size, (end - 1 - last) / stride + 1};
    size_t skipped = start < padding ? tn_divide_up(padding - start, dilation) : 0;
    size_t reached = start < end ? tn_min(size, tn_divide_up(end - start, dilation)) : 0;
    if (reached <= skipped) return (reach){0, 0, 1};
    return (reach){start + skipped * dilation - padding, reached - skipped, 1};
}

static tn_rows slice_from(const tn_image *image, size_t pixel, size_t channel, size_t step) {
    return (tn_rows){tn_pixel_at(image, pixel) + channel, image->stride * step};
}

/* One row of the output, counted through the batch, and `width` channels from `channel`. */
static void pool_row(const tn_image_work *work, size_t row, size_t channel, size_t width) {
    const tn_pool *operation = work->operation;
    const tn_gradients *gradients = work->gradients;
    tn_window window = operation->window;
    tn_shape in = operation->input.shape, out = operation->output.shape;
    reach down = reach_at(row % out.height, window.height, window.stride_y, window.top,
                          window.dilation, in.height);
    size_t top = (row / out.height * in.height + down.first) * in.width;

    tn_windows windows = {.kind = operation->kind, .width = width, .rows = down.taps};
    windows.column_step = window.dilation * operation->input.stride;
    windows.row_step = windows.column_step * in.width;
    if (gradients) {
        windows.gradient_column_step = window.dilation * gradients->input.stride;
        windows.gradient_row_step = windows.gradient_column_step * in.width;
    }
    for (size_t x = 0; x < out.width; x += windows.count) {
        reach across =
            reach_at(x, window.width, window.stride_x, window.left, window.dilation, in.width);
        size_t from = top + across.first, to = row * out.width + x;
        windows.count = tn_min(across.windows, out.width - x);
        windows.columns = across.taps;
        windows.input = slice_from(&operation->input, from, channel, window.stride_x);
        windows.output = slice_from(&operation->output, to, channel, 1);
        if (gradients) {
            windows.input_gradient = slice_from(&gradients->input, from, channel, window.stride_x);
            windows.output_gradient = slice_from(&gradients->output, to, channel, 1);
        }
        if (windows.rows > 0 && windows.columns > 0)
            (gradients ? work->kernels->pool_backward : work->kernels->pool)(&windows);
        else if (!gradients)
            for (size_t i = 0; i < windows.count; i++)
                memset(tn_pixel_at(&operation->output, to + i) + channel, 0, width * sizeof(float));
    }
}

static void pool_rows(const tn_image_work *work, size_t first, size_t end) {
    const tn_pool *operation = work->operation;
    for (size_t row = first; row < end; row++)
        pool_row(work, row, 0, operation->output.shape.channels);
}

/* Where rows of windows overlap, they add to the same gradients, and only channels can be shared.
 */
static void pool_slices(const tn_image_work *work, size_t first, size_t end) {
    tn_shape out = ((const tn_pool *)work->operation)->output.shape;
    size_t slices = tn_divide_up(out.channels, SLICE);
    for (size_t index = first; index < end; index++) {
        size_t sample = index / slices, channel = index % slices * SLICE;
        for (size_t y = 0; y < out.height; y++)
            pool_row(work, sample * out.height + y, channel, tn_min(SLICE, out.channels - channel));
    }
}

static size_t taps_in_row(const tn_pool *operation) {
    tn_shape in = operation->input.shape;
    return tn_size_multiply(operation->output.shape.width,
                            tn_min(operation->window.height, in.height) *
                                tn_min(operation->window.width, in.width));
}

static void run_rows(tn_cpu_stream *stream, const tn_pool *operation,
                     const tn_gradients *gradients) {
    tn_shape out = operation->output.shape;
    tn_cpu_for_ranges(stream, (size_t)out.batch * out.height,
                      tn_size_multiply(taps_in_row(operation), out.channels), pool_rows, operation,
                      gradients);
}

static bool rows_overlap(const tn_pool *operation) {
    tn_window window = operation->window;
    return operation->output.shape.height > 1 &&
           window.stride_y <= (size_t)(window.height - 1) * window.dilation;
}

static void run_backward(tn_cpu_stream *stream, const tn_pool *forward,
                         const tn_gradients *gradients) {
    tn_shape out = forward->output.shape;
    if (!rows_overlap(forward))
        run_rows(stream, forward, gradients);
    else
        tn_cpu_for_ranges(
            stream, out.batch * tn_divide_up(out.channels, SLICE),
            tn_size_multiply(taps_in_row(forward), out.height * tn_min(SLICE, out.channels)),
            pool_slices, forward, gradients);
}

/* A large window is pooled along its rows and then down. That takes 26 taps for 13 by 13, not 169,
 * and it lets the team share a global mean. The first of equal taps stays the same one. */
typedef struct {
    tn_pool along, down;
} passes;

static bool is_large(tn_window window) {
    return window.height > 1 && window.width > 1 &&
           (size_t)window.height * window.width >= TAPS_WORTH_SEPARATING;
}

/* The shared scratch gets room for `images` like the one between the passes, which is the first. */
static bool separate(tn_cpu_stream *stream, const tn_pool *operation, size_t images,
                     passes *out_passes) {
    tn_shape shape = operation->input.shape;
    shape.width = operation->output.shape.width;
    if (!tn_cpu_reserve(stream, &stream->shared_scratch,
                        tn_size_multiply(tn_shape_size(shape), images * sizeof(float))))
        return false;
    tn_pool along = *operation, down = *operation;
    along.window.height = along.window.stride_y = down.window.width = down.window.stride_x = 1;
    along.window.top = down.window.left = 0;
    along.output = down.input =
        (tn_image){(void *)stream->shared_scratch.data, shape.channels, shape};
    *out_passes = (passes){along, down};
    return true;
}

void tn_cpu_pool(tn_cpu_stream *stream, const tn_pool *operation) {
    passes both;
    if (!is_large(operation->window)) {
        run_rows(stream, operation, NULL);
    } else if (separate(stream, operation, 1, &both)) {
        run_rows(stream, &both.along, NULL);
        run_rows(stream, &both.down, NULL);
    }
}

void tn_cpu_pool_backward(tn_cpu_stream *stream, const tn_pool *forward,
                          const tn_gradients *gradients) {
    if (!gradients->input.values) return;
    passes both;
    if (!is_large(forward->window) || !rows_overlap(forward)) {
        run_backward(stream, forward, gradients);
    } else if (separate(stream, forward, 2, &both)) {
        tn_image between = both.along.output;
        between.values += tn_shape_size(between.shape);
        memset(between.values, 0, tn_shape_size(between.shape) * sizeof(float));
        if (forward->kind == TN_POOL_MAXIMUM) run_rows(stream, &both.along, NULL);
        run_backward(stream, &both.down,
                     &(tn_gradients){.output = gradients->output, .input = between});
        run_backward(stream, &both.along,
                     &(tn_gradients){.output = between, .input = gradients->input});
    }
}

/* The gradient of a shared filter's input. At stride 1 that is another convolution, by the mirrored
 * filter. Otherwise most of that one's taps would meet zeros, so a 1 by 1 filter works out what
 * each output sends back to each tap, and those shares are added up. */
#include "cpu/filter_gradient/parts.h"

enum { CHANNELS_PER_TASK = 8, SHARES_AT_ONCE = 1 << 20 };

/* Where a weight goes within its group. */
typedef struct {
    size_t channel_step, output_step, tap_step;
    bool mirrored;
} weight_order;

typedef struct {
    const float *weights;
    float *turned;
    size_t channels, outputs, taps; /* of one group */
    weight_order order;
} turning;

static void turn_channels(const void *context, size_t index, size_t member) {
    (void)member;
    const turning work = *(const turning *)context;
    size_t blocks = tn_divide_up(work.channels, CHANNELS_PER_TASK);
    size_t group = index / blocks * work.channels * work.outputs * work.taps;
    size_t first = index % blocks * CHANNELS_PER_TASK;
    size_t end = tn_min(first + CHANNELS_PER_TASK, work.channels);
    for (size_t output = 0; output < work.outputs; output++)
        for (size_t tap = 0; tap < work.taps; tap++) {
            const float *from = work.weights + group + output * work.channels * work.taps +
                                (work.order.mirrored ? work.taps - 1 - tap : tap);
            float *to =
                work.turned + group + output * work.order.output_step + tap * work.order.tap_step;
            for (size_t channel = first; channel < end; channel++)
                to[channel * work.order.channel_step] = from[channel * work.taps];
        }
}

/* Into the stream's `shared_scratch`. NULL if there is no memory for that. */
static const float *turn_weights(tn_cpu_stream *stream, const tn_filter *filter,
                                 const float *weights, weight_order order) {
    size_t channels = filter->inputs / filter->groups, taps = tn_taps(filter->window);
    size_t count = channels * filter->outputs * taps;
    if (!tn_cpu_reserve(stream, &stream->shared_scratch, count * sizeof(float))) return NULL;
    float *turned = (void *)stream->shared_scratch.data;
    turning work = {weights, turned, channels, filter->outputs / filter->groups, taps, order};
    tn_share_out(stream, filter->groups * tn_divide_up(channels, CHANNELS_PER_TASK), count,
                 turn_channels, &work);
    return turned;
}

static bool suits_mirroring(const tn_convolve *operation) {
    tn_window window = operation->filter.window;
    return window.stride_y == 1 && window.stride_x == 1 &&
           window.top <= (window.height - 1) * window.dilation &&
           window.left <= (window.width - 1) * window.dilation &&
           tn_shape_pixels(operation->input.shape) / 2 < tn_shape_pixels(operation->output.shape);
}

static void add_by_mirroring(tn_cpu_stream *stream, const tn_convolve *operation) {
    const tn_filter *filter = &operation->filter;
    size_t taps = tn_taps(filter->window);
    weight_order order = {filter->outputs / filter->groups * taps, taps, 1, true};
    tn_convolve mirrored = {.filter = *filter,
                            .weights = turn_weights(stream, filter, operation->weights, order),
                            .input = operation->output,
                            .output = operation->input};
    tn_window *window = &mirrored.filter.window;
    window->top = (window->height - 1) * window->dilation - window->top;
    window->left = (window->width - 1) * window->dilation - window->left;
    mirrored.filter.inputs = filter->outputs;
    mirrored.filter.outputs = filter->inputs;
    if (mirrored.weights) tn_apply_filter(stream, &mirrored, true);
}

static void add_depthwise(tn_cpu_stream *stream, const tn_convolve *operation) {
    tn_filter whole = operation->filter;
    whole.inputs = whole.groups = 1;
    weight_order by_tap = {0, 1, whole.outputs, false};
    const float *gains = turn_weights(stream, &whole, operation->weights, by_tap);
    if (gains)
        tn_add_shares(stream,
                      &(tn_shares){whole.window, 1, 0, operation->output, gains, operation->input});
}

static tn_image part_of(tn_image image, size_t sample, size_t samples, size_t row, size_t rows) {
    image.values = tn_pixel_at(&image, sample, row, 0);
    image.shape.batch = (uint32_t)tn_min(samples, image.shape.batch - sample);
    image.shape.height = (uint32_t)tn_min(rows, image.shape.height - row);
    return image;
}

static void add_by_shares(tn_cpu_stream *stream, const tn_convolve *operation) {
    const tn_filter *filter = &operation->filter;
    const tn_shape shape = operation->output.shape;
    size_t depth = tn_taps(filter->window) * filter->inputs;
    /* Bands depend on one sample's size alone, so its sums have one order in any batch. */
    size_t fitting = tn_max(1, SHARES_AT_ONCE / depth / shape.width);
    size_t rows = tn_divide_up(shape.height, tn_divide_up(shape.height, fitting));
    size_t samples = tn_min(shape.batch, tn_max(1, fitting / shape.height));
    size_t bytes = tn_size_multiply(samples * rows * shape.width, depth * sizeof(float));

    size_t outputs = filter->outputs / filter->groups, channels = filter->inputs / filter->groups;
    weight_order order = {outputs, 1, channels * outputs, false};
    const float *turned = turn_weights(stream, filter, operation->weights, order);
    tn_convolve product = {.filter = {.window = {1, 1, 1, 1, 0, 0, 1},
                                      .inputs = filter->outputs,
                                      .outputs = (uint32_t)depth,
                                      .groups = filter->groups}};
    product.packed = turned ? tn_pack_for_now(stream, &product.filter, turned) : NULL;
    if (!product.packed || !tn_cpu_reserve(stream, &stream->shared_scratch, bytes)) return;

    for (size_t sample = 0; sample < shape.batch; sample += samples)
        for (size_t row = 0; row < shape.height; row += rows) {
            product.input = part_of(operation->output, sample, samples, row, rows);
            product.output =
                (tn_image){(void *)stream->shared_scratch.data, depth, product.input.shape};
            product.output.shape.channels = (uint32_t)depth;
            tn_cpu_convolve_packed(stream, &product);
            if (stream->failure.status != TENURE_OK) return;
            tn_image input = part_of(operation->input, sample, samples, 0, SIZE_MAX);
            tn_add_shares(stream, &(tn_shares){filter->window, filter->groups, row, product.output,
                                               NULL, input});
        }
}

void tn_add_input_gradient(tn_cpu_stream *stream, const tn_convolve *operation) {
    if (suits_mirroring(operation))
        add_by_mirroring(stream, operation);
    else if (tn_is_depthwise(&operation->filter))
        add_depthwise(stream, operation);
    else
        add_by_shares(stream, operation);
}

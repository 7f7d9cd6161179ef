/* The gradient of a shared filter's weights: the sum, over every output pixel, of the outer product
 * of its deltas and its patch of the input. A task takes one block of the weights. Where those are
 * too few to share, the pixels are cut into parts too, by the shapes alone and never by the number
 * of threads, and the parts' sums are added in order. */
#include "cpu/filter_gradient/parts.h"

#include <string.h>

/* Patches, deltas and sums of these sizes stay in the second cache together. */
enum { BLOCK_PIXELS = 128, BLOCK_OUTPUTS = 132, BLOCK_COLUMNS = 288 };
enum { WANTED_TASKS = 32, LINE = 16 };

typedef struct {
    const tn_cpu_stream *stream;
    const tn_convolve *operation;
    float *weights;
    size_t taps, channels, outputs; /* of one group */
    size_t block_channels, block_outputs, block_pixels;
    size_t channel_blocks, output_blocks, blocks;
    size_t pixels, part_pixels, parts;
    size_t patch_stride, delta_stride, sums_size;
} plan;

/* Its patches and its sums have columns in the order [tap][channel]. */
typedef struct {
    size_t group, first_channel, channels, first_output, outputs;
} block;

static block block_at(const plan *work, size_t index) {
    size_t channel = index % work->channel_blocks * work->block_channels;
    size_t output = index / work->channel_blocks % work->output_blocks * work->block_outputs;
    return (block){index / work->channel_blocks / work->output_blocks, channel,
                   tn_min(work->block_channels, work->channels - channel), output,
                   tn_min(work->block_outputs, work->outputs - output)};
}

static void copy_patch(const tn_image *input, tn_window window, size_t sample, size_t y, size_t x,
                       float *patch) {
    const size_t channels = input->shape.channels, bytes = channels * sizeof *patch;
    const size_t width = input->shape.width, left = tn_tap_column(window, x, 0);
    bool contiguous = window.dilation == 1 && channels == input->stride && left < width &&
                      left + window.width <= width;
    for (size_t i = 0; i < window.height; i++, patch += window.width * channels) {
        size_t row = tn_tap_row(window, y, i);
        if (row >= input->shape.height)
            memset(patch, 0, window.width * bytes);
        else if (contiguous)
            memcpy(patch, tn_pixel_at(input, sample, row, left), window.width * bytes);
        else
            for (size_t j = 0; j < window.width; j++) {
                size_t column = tn_tap_column(window, x, j);
                if (column < width)
                    memcpy(patch + j * channels, tn_pixel_at(input, sample, row, column), bytes);
                else
                    memset(patch + j * channels, 0, bytes);
            }
    }
}

static void copy_pixels(const plan *work, block part, size_t first, size_t count, float *patches,
                        float *deltas) {
    tn_image input = work->operation->input;
    input.values += part.group * work->channels + part.first_channel;
    input.shape.channels = (uint32_t)part.channels;
    const tn_image *output = &work->operation->output;
    const float *given = output->values + part.group * work->outputs + part.first_output;
    const size_t width = output->shape.width, height = output->shape.height;
    size_t x = first % width, y = first / width % height, sample = first / width / height;
    for (size_t i = 0; i < count; i++) {
        copy_patch(&input, work->operation->filter.window, sample, y, x,
                   patches + i * work->patch_stride);
        memcpy(deltas + i * work->delta_stride, given + (first + i) * output->stride,
               part.outputs * sizeof *deltas);
        if (++x < width) continue;
        x = 0;
        if (++y < height) continue;
        y = 0;
        sample++;
    }
}

static void add_to_weights(const plan *work, block part, const float *sums) {
    const size_t taps = work->taps;
    for (size_t i = 0; i < part.outputs; i++, sums += work->patch_stride) {
        size_t output = part.group * work->outputs + part.first_output + i;
        float *weights = work->weights + (output * work->channels + part.first_channel) * taps;
        if (taps == 1)
            work->stream->kernels->filter_gradient->add_scaled(weights, sums, 1, part.channels);
        else
            for (size_t channel = 0; channel < part.channels; channel++)
                for (size_t tap = 0; tap < taps; tap++)
                    weights[channel * taps + tap] += sums[tap * part.channels + channel];
    }
}

static float *sums_of_part(const plan *work, size_t part, size_t block_index) {
    return (float *)(void *)work->stream->shared_scratch.data +
           (part * work->blocks + block_index) * work->sums_size;
}

static void sum_block(const void *context, size_t index, size_t member) {
    const plan *work = context;
    const block part = block_at(work, index % work->blocks);
    float *patches = tn_cpu_scratch(work->stream, member);
    float *deltas = patches + work->block_pixels * work->patch_stride;
    float *spare = deltas + work->block_pixels * work->delta_stride;
    float *sums =
        work->parts == 1 ? spare : sums_of_part(work, index / work->blocks, index % work->blocks);
    /* The kernels read the padding, where stale denormals would be slow. */
    memset(patches, 0, (size_t)(spare - patches) * sizeof *patches);
    memset(sums, 0, work->sums_size * sizeof *sums);

    tn_outer_products products = {.deltas = deltas,
                                  .patches = patches,
                                  .sums = sums,
                                  .delta_stride = work->delta_stride,
                                  .patch_stride = work->patch_stride,
                                  .sum_stride = work->patch_stride,
                                  .rows = part.outputs,
                                  .columns = part.channels * work->taps};
    size_t first = index / work->blocks * work->part_pixels;
    size_t end = tn_min(first + work->part_pixels, work->pixels);
    for (; first < end; first += products.pixels) {
        products.pixels = tn_min(work->block_pixels, end - first);
        copy_pixels(work, part, first, products.pixels, patches, deltas);
        work->stream->kernels->filter_gradient->add_outer_products(&products);
    }
    if (work->parts == 1) add_to_weights(work, part, sums);
}

static void add_parts(const void *context, size_t index, size_t member) {
    (void)member;
    const plan *work = context;
    float *sums = sums_of_part(work, 0, index);
    for (size_t part = 1; part < work->parts; part++)
        work->stream->kernels->filter_gradient->add_scaled(sums, sums_of_part(work, part, index), 1,
                                                           work->sums_size);
    add_to_weights(work, block_at(work, index), sums);
}

/* The size of the fewest near-equal pieces, in whole units, that are no larger than `most`. */
static size_t piece_size(size_t total, size_t most, size_t unit) {
    size_t pieces = tn_max(1, tn_divide_up(total, most));
    size_t size = tn_round_up(tn_divide_up(total, pieces), unit);
    return tn_max(1, tn_min(size, tn_min(most, total)));
}

/* An odd number of lines keeps a column of pixels from landing in a few sets of the cache. */
static size_t spread_stride(size_t count) {
    return (tn_divide_up(count, LINE) | 1) * LINE;
}

static void choose_blocks(plan *work, const tn_filter *filter) {
    work->taps = tn_taps(filter->window);
    work->channels = filter->inputs / filter->groups;
    work->outputs = filter->outputs / filter->groups;
    work->block_channels = piece_size(work->channels, tn_max(1, BLOCK_COLUMNS / work->taps), LINE);
    work->block_outputs = piece_size(work->outputs, BLOCK_OUTPUTS, 12);
    work->channel_blocks = tn_divide_up(work->channels, work->block_channels);
    work->output_blocks = tn_divide_up(work->outputs, work->block_outputs);
    work->blocks = tn_max(1, filter->groups * work->channel_blocks * work->output_blocks);

    work->parts = tn_max(1, tn_min(WANTED_TASKS / work->blocks, work->pixels / (2 * BLOCK_PIXELS)));
    work->part_pixels = tn_divide_up(work->pixels, work->parts);
    work->block_pixels = piece_size(work->part_pixels, BLOCK_PIXELS, 1);

    size_t rows = tn_round_up(work->block_outputs, TN_OUTER_ROW_UNIT);
    work->patch_stride =
        spread_stride(tn_round_up(work->block_channels * work->taps, TN_OUTER_COLUMN_UNIT));
    work->delta_stride = spread_stride(rows);
    work->sums_size = rows * work->patch_stride;
}

void tn_add_weight_gradient(tn_cpu_stream *stream, const tn_convolve *operation, float *weights) {
    plan work = {stream, operation, weights, .pixels = tn_shape_pixels(operation->output.shape)};
    choose_blocks(&work, &operation->filter);
    size_t tasks = work.parts * work.blocks;
    size_t own = work.block_pixels * (work.patch_stride + work.delta_stride) + work.sums_size;
    size_t shared = work.parts > 1 ? tasks * work.sums_size : 0;
    if (!tn_cpu_reserve_for_members(stream, own * sizeof(float)) ||
        !tn_cpu_reserve(stream, &stream->shared_scratch, shared * sizeof(float)))
        return;
    tn_share_out(stream, tasks, tn_size_multiply(work.blocks * work.sums_size, work.pixels),
                 sum_block, &work);
    if (work.parts > 1) tn_share_out(stream, work.blocks, shared, add_parts, &work);
}

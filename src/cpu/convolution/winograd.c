/* Winograd's F(4x4, 3x3): a tile of 16 outputs takes 36 multiplications in place of 144. This file
 * shares out the tiles; cpu/vector/convolution/winograd.h has the arithmetic. */
#include "cpu/convolution/methods.h"

enum {
    FEWEST_INPUTS = 16,
    FEWEST_OUTPUTS = 8,
    /* Transforming the weights costs about as much as multiplying them by this many tiles. */
    COST_OF_WEIGHTS = 3,
    /* Each block transforms all the weights, and larger ones leave a core's own cache. */
    BLOCK_TILES = 48
};

static size_t tiles_along(size_t outputs) {
    return tn_divide_up(outputs, TN_WINOGRAD_OUTPUT);
}

/* The batch must play no part in this, since the methods round differently. */
bool tn_winograd_pays(const tn_cpu_stream *stream, const tn_convolve *operation) {
    const tn_filter *filter = &operation->filter;
    const tn_window *window = &filter->window;
    const tn_shape output = operation->output.shape;
    size_t tiles = tiles_along(output.height) * tiles_along(output.width);
    return stream->kernels->convolution->winograd_panel && filter->groups == 1 &&
           window->height == 3 && window->width == 3 && window->stride_y == 1 &&
           window->stride_x == 1 && window->dilation == 1 && filter->inputs >= FEWEST_INPUTS &&
           filter->outputs >= FEWEST_OUTPUTS &&
           (tiles + COST_OF_WEIGHTS) * TN_WINOGRAD_POINTS <
               (size_t)output.height * output.width * 9;
}

typedef struct {
    const tn_cpu_stream *stream;
    const tn_convolution_kernels *kernels;
    tn_winograd_block whole; /* every tile of the batch */
    size_t blocks, panels;
    size_t block_floats, scratch_floats;
} winograd;

static tn_winograd_block block_at(const winograd *work, size_t index, float *points) {
    tn_winograd_block block = work->whole;
    block.first = tn_share_start(work->whole.count, work->blocks, index);
    block.count = tn_share_start(work->whole.count, work->blocks, index + 1) - block.first;
    block.points = points;
    return block;
}

static void convolve_own_block(const void *context, size_t index, size_t member) {
    const winograd *work = context;
    float *scratch = tn_cpu_scratch(work->stream, member);
    tn_winograd_block block = block_at(work, index, scratch + work->scratch_floats);
    for (size_t tile = 0; tile < block.count; tile++) work->kernels->winograd_input(&block, tile);
    for (size_t panel = 0; panel < work->panels; panel++)
        work->kernels->winograd_panel(&block, panel * work->kernels->panel, scratch);
}

static tn_winograd_block shared_block(const winograd *work, size_t index) {
    return block_at(work, index,
                    TN_ITEMS(work->stream->activations, float) + index * work->block_floats);
}

static void transform_shared_tile(const void *context, size_t index, size_t member) {
    (void)member;
    const winograd *work = context;
    size_t holder = ((index + 1) * work->blocks - 1) / work->whole.count;
    tn_winograd_block block = shared_block(work, holder);
    work->kernels->winograd_input(&block, index - block.first);
}

static void convolve_shared_panel(const void *context, size_t index, size_t member) {
    const winograd *work = context;
    tn_winograd_block block = shared_block(work, index / work->panels);
    work->kernels->winograd_panel(&block, index % work->panels * work->kernels->panel,
                                  tn_cpu_scratch(work->stream, member));
}

void tn_convolve_by_winograd(tn_cpu_stream *stream, const tn_convolve *operation) {
    const tn_convolution_kernels *kernels = stream->kernels->convolution;
    const tn_shape output = operation->output.shape;
    const size_t inputs = tn_round_up(operation->filter.inputs, kernels->lanes);
    winograd work = {
        .stream = stream,
        .kernels = kernels,
        .whole = {operation, tiles_along(output.width), tiles_along(output.height),
                  .chunk_depth = tn_min(inputs, TN_WINOGRAD_CHUNK)},
        .panels = tn_divide_up(output.channels, kernels->panel),
    };
    const size_t tiles = work.whole.count = output.batch * work.whole.down * work.whole.across;

    /* With enough tiles a member takes whole blocks. Otherwise the team transforms the input
     * together, and then shares out the panels. */
    work.blocks = tn_max(1, (tiles + BLOCK_TILES / 2) / BLOCK_TILES);
    bool shared = work.blocks < 2 * stream->members - 1;
    if (!shared) work.blocks = tn_round_up(work.blocks, stream->members);

    size_t most = tn_divide_up(tiles, work.blocks), depth = work.whole.chunk_depth;
    work.block_floats =
        tn_divide_up(inputs, depth) * TN_WINOGRAD_POINTS * tn_winograd_plane(most, depth);
    work.scratch_floats = tn_winograd_scratch(most, kernels->panel);
    size_t own_floats = work.scratch_floats + (shared ? 0 : work.block_floats);
    if (!tn_cpu_reserve_for_members(stream, own_floats * sizeof(float))) return;
    if (!shared) {
        tn_team_run(stream->team, work.blocks, convolve_own_block, &work);
    } else if (tn_cpu_reserve(stream, &stream->activations,
                              work.blocks * work.block_floats * sizeof(float))) {
        tn_team_run(stream->team, tiles, transform_shared_tile, &work);
        tn_team_run(stream->team, work.blocks * work.panels, convolve_shared_panel, &work);
    }
}

#include "darknet/layers/shared/shuffle.h"

#include "darknet/layers/shared/cells.h"
#include "darknet/layers/shared/window.h"

tn_shuffle tn_option_shuffle(tn_declaration *declaration) {
    tn_shuffle shuffle = {.stride = tn_option_extent(declaration, "stride", 1, 1)};
    shuffle.reverse = tn_option_flag(declaration, "reverse", false);
    tn_layer *layer = declaration->layer;
    tn_shape input = layer->input;
    uint64_t stride = shuffle.stride;
    if (shuffle.reverse) {
        tn_check_shuffle(declaration, shuffle, input);
        layer->output = tn_sample_shape(input.height * stride, input.width * stride,
                                        input.channels / (stride * stride));
        return shuffle;
    }
    if (input.height % stride != 0 || input.width % stride != 0)
        tn_reject(declaration, "stride",
                  "stride=%u should divide the width and height of its " TN_SHAPE_FORMAT " input",
                  shuffle.stride, TN_SHAPE_ARGUMENTS(input));
    layer->output = tn_sample_shape(input.height / stride, input.width / stride,
                                    input.channels * stride * stride);
    return shuffle;
}

void tn_check_shuffle(tn_declaration *declaration, tn_shuffle shuffle, tn_shape deep) {
    uint32_t block = shuffle.stride * shuffle.stride;
    if (deep.channels % block != 0)
        tn_reject(declaration, "stride", "stride=%u needs a multiple of %u channels, not %u",
                  shuffle.stride, block, deep.channels);
}

uint32_t tn_shuffle_source(tn_shuffle shuffle, tn_shape deep, uint32_t index) {
    uint32_t stride = shuffle.stride;
    tn_shape wide = {1, deep.height * stride, deep.width * stride,
                     deep.channels / (stride * stride)};
    if (shuffle.reverse) {
        tn_cell to = tn_cell_at(wide, index);
        uint32_t corner = to.row % stride * stride + to.column % stride;
        return tn_cell_index(deep, (tn_cell){corner * wide.channels + to.channel, to.row / stride,
                                             to.column / stride});
    }
    tn_cell to = tn_cell_at(deep, index);
    uint32_t corner = to.channel / wide.channels;
    return tn_cell_index(wide,
                         (tn_cell){to.channel % wide.channels, to.row * stride + corner / stride,
                                   to.column * stride + corner % stride});
}

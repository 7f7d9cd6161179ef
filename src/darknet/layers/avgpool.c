/* [avgpool]: the mean of each whole channel. */
#include "darknet/layers/layer_type.h"

static void declare(tn_declaration *declaration, void *settings) {
    (void)settings;
    declaration->layer->output = tn_sample_shape(1, 1, declaration->layer->input.channels);
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    tn_window whole = {layer->input.height, layer->input.width, 1, 1, 0, 0, 1};
    return tn_record_pool(recorder, input, TN_POOL_MEAN, whole, layer->output);
}

const tn_layer_type tn_avgpool_layer = {
    .id = TENURE_LAYER_AVGPOOL,
    .sections = {"avgpool", "avg"},
    .declare = declare,
    .forward = forward,
};

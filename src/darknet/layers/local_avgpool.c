/* [local_avgpool]: the mean of each window. */
#include "darknet/layers/shared/window.h"

static void declare(tn_declaration *declaration, void *settings) {
    tn_window *window = settings;
    tn_layer *layer = declaration->layer;
    uint32_t padding;
    *window = tn_option_pool(declaration, &padding);
    layer->output = tn_slide(declaration, layer->input, *window, padding, layer->input.channels);
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const tn_window *window = layer->settings;
    return tn_record_pool(recorder, input, TN_POOL_MEAN, *window, layer->output);
}

const tn_layer_type tn_local_avgpool_layer = {
    .id = TENURE_LAYER_LOCAL_AVGPOOL,
    .sections = {"local_avgpool", "local_avg"},
    .only_in = TENURE_FORK_ALEXEYAB,
    .settings_size = sizeof(tn_window),
    .declare = declare,
    .forward = forward,
};

/* [scale_channels]: an earlier output times the previous layer's number for each channel or pixel.
 */
#include "darknet/layers/shared/activation.h"
#include "darknet/layers/shared/sources.h"

typedef struct {
    uint32_t source;
    tn_activation activation;
} scale_channels;

static void declare(tn_declaration *declaration, void *settings) {
    scale_channels *self = settings;
    tn_layer *layer = declaration->layer;
    const tn_layer *source = tn_option_source(declaration, "from");
    bool by_pixel = tn_option_flag(declaration, "scale_wh", false);
    self->activation = tn_option_activation(declaration, TN_ACTIVATION_NONE);
    if (!source) return;
    self->source = source->index;
    layer->output = source->output;
    tn_shape needed = by_pixel ? tn_sample_shape(layer->output.height, layer->output.width, 1)
                               : tn_sample_shape(1, 1, layer->output.channels);
    if (!tn_shape_equal(layer->input, needed))
        tn_reject(declaration, "from",
                  "to scale layer %u the previous layer should be " TN_SHAPE_FORMAT
                  ", not " TN_SHAPE_FORMAT,
                  source->index, TN_SHAPE_ARGUMENTS(needed), TN_SHAPE_ARGUMENTS(layer->input));
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const scale_channels *self = layer->settings;
    tn_value product = tn_record_product(recorder, tn_output_of(recorder, self->source), input);
    return tn_record_activation(recorder, product, self->activation);
}

const tn_layer_type tn_scale_channels_layer = {
    .id = TENURE_LAYER_SCALE_CHANNELS,
    .sections = {"scale_channels"},
    .only_in = TENURE_FORK_ALEXEYAB,
    .settings_size = sizeof(scale_channels),
    .declare = declare,
    .forward = forward,
};

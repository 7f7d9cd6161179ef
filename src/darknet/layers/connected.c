/* [connected]: every output sees the whole input. */
#include "darknet/layers/shared/activation.h"
#include "darknet/layers/shared/unit.h"

typedef struct {
    uint32_t unit;
    tn_activation activation;
} connected;

static void declare(tn_declaration *declaration, void *settings) {
    connected *self = settings;
    tn_layer *layer = declaration->layer;
    uint32_t outputs = tn_option_count(declaration, "output", 1);
    bool normalize = tn_option_flag(declaration, "batch_normalize", false);
    self->activation = tn_option_activation(declaration, TN_ACTIVATION_SIGMOID);
    self->unit = tn_declare_connected(declaration, NULL, layer->input, outputs, normalize);
    layer->output = tn_sample_shape(1, 1, outputs);
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const connected *self = layer->settings;
    return tn_record_unit(recorder, self->unit, input, self->activation, layer->output);
}

const tn_layer_type tn_connected_layer = {
    .id = TENURE_LAYER_CONNECTED,
    .sections = {"connected", "conn"},
    .settings_size = sizeof(connected),
    .declare = declare,
    .forward = forward,
};

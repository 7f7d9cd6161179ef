/* [activation]: an activation by itself. */
#include "darknet/layers/shared/activation.h"

static void declare(tn_declaration *declaration, void *settings) {
    tn_activation *activation = settings;
    *activation = tn_option_activation(declaration, TN_ACTIVATION_NONE);
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const tn_activation *activation = layer->settings;
    return tn_record_activation(recorder, input, *activation);
}

const tn_layer_type tn_activation_layer = {
    .id = TENURE_LAYER_ACTIVATION,
    .sections = {"activation"},
    .settings_size = sizeof(tn_activation),
    .declare = declare,
    .forward = forward,
};

/* [normalization]: local response normalisation, across neighbouring channels. */
#include "darknet/layers/layer_type.h"

static void declare(tn_declaration *declaration, void *settings) {
    tn_across *response = settings;
    response->kind = TN_ACROSS_RESPONSE;
    response->size = tn_option_count(declaration, "size", 5);
    response->alpha = (float)tn_option_number(declaration, "alpha", .0001);
    response->beta = (float)tn_option_number(declaration, "beta", .75);
    response->kappa = (float)tn_option_number(declaration, "kappa", 1);
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const tn_across *response = layer->settings;
    return tn_record_across(recorder, input, *response);
}

const tn_layer_type tn_normalization_layer = {
    .id = TENURE_LAYER_NORMALIZATION,
    .sections = {"normalization", "lrn"},
    .settings_size = sizeof(tn_across),
    .declare = declare,
    .forward = forward,
};

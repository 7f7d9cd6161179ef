/* [sam]: the previous output times an earlier one, value by value. */
#include "darknet/layers/shared/activation.h"
#include "darknet/layers/shared/sources.h"

typedef struct {
    uint32_t source;
    tn_activation activation;
} sam;

static void declare(tn_declaration *declaration, void *settings) {
    sam *self = settings;
    const tn_layer *source = tn_option_source(declaration, "from");
    self->activation = tn_option_activation(declaration, TN_ACTIVATION_NONE);
    if (!source) return;
    self->source = source->index;
    if (!tn_shape_equal(source->output, declaration->layer->input))
        tn_reject(declaration, "from",
                  "layer %u is " TN_SHAPE_FORMAT " and the previous layer is " TN_SHAPE_FORMAT
                  ", but they should agree",
                  source->index, TN_SHAPE_ARGUMENTS(source->output),
                  TN_SHAPE_ARGUMENTS(declaration->layer->input));
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const sam *self = layer->settings;
    tn_value product = tn_record_product(recorder, input, tn_output_of(recorder, self->source));
    return tn_record_activation(recorder, product, self->activation);
}

const tn_layer_type tn_sam_layer = {
    .id = TENURE_LAYER_SAM,
    .sections = {"sam"},
    .only_in = TENURE_FORK_ALEXEYAB,
    .settings_size = sizeof(sam),
    .declare = declare,
    .forward = forward,
};

/* [l2norm]: each pixel's channels over their length. */
#include "darknet/layers/layer_type.h"

static void declare(tn_declaration *declaration, void *settings) {
    (void)declaration, (void)settings;
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    (void)layer;
    return tn_record_across(recorder, input, (tn_across){.kind = TN_ACROSS_LENGTH});
}

const tn_layer_type tn_l2norm_layer = {
    .id = TENURE_LAYER_L2NORM,
    .sections = {"l2norm"},
    .only_in = TENURE_FORK_PJREDDIE,
    .declare = declare,
    .forward = forward,
};

/* [upsample]: repeats each pixel, or with a negative stride sums each block. */
#include "darknet/layers/layer_type.h"

typedef struct {
    uint32_t factor;
    bool shrinks;
    float scale;
} upsample;

static void declare(tn_declaration *declaration, void *settings) {
    upsample *self = settings;
    tn_layer *layer = declaration->layer;
    int64_t stride = tn_option_integer(declaration, "stride", 2, -TN_MAX_SIDE, TN_MAX_SIDE);
    self->scale = (float)tn_option_number(declaration, "scale", 1);
    if (stride == 0) tn_reject(declaration, "stride", "stride should not be 0");
    self->shrinks = stride < 0;
    self->factor = (uint32_t)(self->shrinks ? -stride : stride);
    if (!self->shrinks) {
        layer->output.height *= self->factor;
        layer->output.width *= self->factor;
        return;
    }
    if (layer->input.height % self->factor != 0 || layer->input.width % self->factor != 0)
        tn_reject(declaration, "stride",
                  "stride=-%u should divide the width and height of its " TN_SHAPE_FORMAT " input",
                  self->factor, TN_SHAPE_ARGUMENTS(layer->input));
    layer->output.height /= self->factor;
    layer->output.width /= self->factor;
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const upsample *self = layer->settings;
    uint32_t factor = self->factor;
    if (!self->shrinks) return tn_record_enlarge(recorder, input, factor, self->scale);
    tn_window block = {factor, factor, factor, factor, 0, 0, 1};
    tn_value means = tn_record_pool(recorder, input, TN_POOL_MEAN, block, layer->output);
    return tn_record_affine(recorder, means, self->scale * (float)(factor * factor), 0);
}

const tn_layer_type tn_upsample_layer = {
    .id = TENURE_LAYER_UPSAMPLE,
    .sections = {"upsample"},
    .settings_size = sizeof(upsample),
    .declare = declare,
    .forward = forward,
};

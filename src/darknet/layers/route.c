/* [route]: earlier outputs, or one group of the channels of each, side by side. */
#include "darknet/layers/shared/sources.h"

typedef struct {
    tn_sources sources;
    uint32_t groups, group;
    bool flat; /* the sources differ in size, so they are joined as vectors */
} route;

static bool takes_vector(const tn_layer_type *type) {
    if (!type) return true;
    switch (type->id) {
    case TENURE_LAYER_ACTIVATION:
    case TENURE_LAYER_CONNECTED:
    case TENURE_LAYER_COST:
    case TENURE_LAYER_DETECTION:
    case TENURE_LAYER_DROPOUT:
    case TENURE_LAYER_GRU:
    case TENURE_LAYER_LOGISTIC:
    case TENURE_LAYER_LSTM:
    case TENURE_LAYER_RNN:
    case TENURE_LAYER_SOFTMAX: return true;
    default: return false;
    }
}

static void declare(tn_declaration *declaration, void *settings) {
    route *self = settings;
    self->sources = tn_option_sources(declaration, "layers");
    self->groups = tn_option_count(declaration, "groups", 1);
    self->group = (uint32_t)tn_option_integer(declaration, "group_id", 0, 0, self->groups - 1);
    if (self->sources.count == 0) return;

    const tn_layer *first = &declaration->layers[self->sources.layers[0]];
    uint64_t channels = 0, values = 0;
    for (uint32_t i = 0; i < self->sources.count; i++) {
        const tn_layer *source = &declaration->layers[self->sources.layers[i]];
        tn_shape shape = source->output;
        if (shape.channels % self->groups != 0)
            tn_reject(declaration, "groups", "groups=%u should divide the %u channels of layer %u",
                      self->groups, shape.channels, source->index);
        channels += shape.channels / self->groups;
        values += tn_shape_size(shape) / self->groups;
        if (shape.height == first->output.height && shape.width == first->output.width) continue;
        self->flat = true;
        if (!takes_vector(declaration->next_type))
            tn_reject(declaration, "layers",
                      "layer %u is " TN_SHAPE_FORMAT " and layer %u is " TN_SHAPE_FORMAT
                      ", but their widths and heights should agree. Check layers=, and that the "
                      "network's %ux%u is a multiple of its total stride (32 for most YOLOs)",
                      first->index, TN_SHAPE_ARGUMENTS(first->output), source->index,
                      TN_SHAPE_ARGUMENTS(shape), declaration->network_input.width,
                      declaration->network_input.height);
    }
    declaration->layer->output =
        self->flat ? tn_sample_shape(1, 1, values)
                   : tn_sample_shape(first->output.height, first->output.width, channels);
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    (void)input;
    const route *self = layer->settings;
    for (uint32_t i = 0; i < self->sources.count; i++) {
        tn_value part = tn_output_of(recorder, self->sources.layers[i]);
        tn_shape shape = tn_shape_of(recorder, part);
        shape.batch = 1;
        shape.channels /= self->groups;
        if (self->groups > 1)
            part = tn_record_channels(recorder, part, self->group * shape.channels, shape.channels);
        if (self->flat)
            part = tn_record_reshape(recorder, part, tn_sample_shape(1, 1, tn_shape_size(shape)));
        tn_record_part(recorder, part);
    }
    return tn_record_join_channels(recorder);
}

const tn_layer_type tn_route_layer = {
    .id = TENURE_LAYER_ROUTE,
    .sections = {"route"},
    .settings_size = sizeof(route),
    .declare = declare,
    .forward = forward,
};

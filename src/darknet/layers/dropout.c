/* [dropout]: in training, zeroes values at random. Otherwise it borrows its input. */
#include "darknet/layers/layer_type.h"

static void declare(tn_declaration *declaration, void *settings) {
    float *probability = settings;
    *probability = (float)tn_option_number(declaration, "probability",
                                           declaration->fork == TENURE_FORK_PJREDDIE ? .5 : .2);
    if (*probability < 0 || *probability >= 1)
        tn_reject(declaration, "probability", "probability should be at least 0 and below 1");
    tn_options_refuse_training(declaration, "dropblock");
    tn_options_ignore(declaration, "dropblock_size_abs dropblock_size_rel");
}

static void fill_mask(const tn_layer *layer, tn_shape shape, tn_random *random, float *values) {
    const float *probability = layer->settings;
    float gain = 1 / (1 - *probability);
    for (size_t i = 0, count = tn_shape_size(shape); i < count; i++)
        values[i] = tn_random_between(random, 0, 1) < *probability ? 0 : gain;
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const float *probability = layer->settings;
    if (!tn_is_training(recorder) || *probability == 0) return input;
    tn_value mask =
        tn_record_constant(recorder, "mask", tn_shape_of(recorder, input), fill_mask, true);
    return tn_record_product(recorder, input, mask);
}

const tn_layer_type tn_dropout_layer = {
    .id = TENURE_LAYER_DROPOUT,
    .sections = {"dropout"},
    .settings_size = sizeof(float),
    .declare = declare,
    .forward = forward,
};

/* [crop]: the centre, or in training a random part, moved from 0..1 to -1..1. */
#include "darknet/layers/shared/cells.h"
#include "darknet/layers/shared/window.h"

typedef struct {
    bool flip, adjust;
} crop;

static void declare(tn_declaration *declaration, void *settings) {
    crop *self = settings;
    tn_layer *layer = declaration->layer;
    layer->output.height = tn_option_extent(declaration, "crop_height", 1, 1);
    layer->output.width = tn_option_extent(declaration, "crop_width", 1, 1);
    if (layer->output.height > layer->input.height || layer->output.width > layer->input.width)
        tn_reject(declaration,
                  layer->output.width > layer->input.width ? "crop_width" : "crop_height",
                  "a crop of %ux%u is larger than its " TN_SHAPE_FORMAT " input",
                  layer->output.width, layer->output.height, TN_SHAPE_ARGUMENTS(layer->input));
    self->flip = tn_option_flag(declaration, "flip", false);
    self->adjust = !tn_option_flag(declaration, "noadjust", false);
    tn_options_train_without(declaration, "angle exposure=1 saturation=1 shift",
                             "as in Darknet on a CPU, a [crop] only crops and flips");
}

/* As in Darknet on a CPU, the whole batch is cropped alike. */
static uint32_t source_of(const tn_place *place) {
    const crop *self = place->layer->settings;
    uint32_t spare_rows = place->input.height - place->output.height;
    uint32_t spare_columns = place->input.width - place->output.width;
    uint32_t top = spare_rows / 2, left = spare_columns / 2;
    tn_cell cell = tn_cell_at(place->output, place->index);
    bool training = place->argument;
    if (training) {
        tn_random random = {place->draw};
        top = tn_random_below(&random, spare_rows + 1);
        left = tn_random_below(&random, spare_columns + 1);
        if (self->flip && tn_random_below(&random, 2))
            cell.column = place->output.width - 1 - cell.column;
    }
    return tn_cell_index(place->input, (tn_cell){cell.channel, top + cell.row, left + cell.column});
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const crop *self = layer->settings;
    bool training = tn_is_training(recorder);
    tn_value part = tn_record_gather(recorder, input, layer->output, source_of, training, training);
    return self->adjust ? tn_record_affine(recorder, part, 2, -1) : part;
}

const tn_layer_type tn_crop_layer = {
    .id = TENURE_LAYER_CROP,
    .sections = {"crop"},
    .settings_size = sizeof(crop),
    .declare = declare,
    .forward = forward,
};

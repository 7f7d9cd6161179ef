#include "darknet/train/feeder.h"

#include "darknet/train/augment.h"

struct tn_feeder {
    tn_scope *scope;
    const tn_data *data;
    const tn_dataset *dataset;
    uint64_t seed;
    uint32_t *order; /* of the examples in `epoch` */
    uint64_t epoch;
    tn_buffer labels, targets;
};

typedef struct {
    const tn_blueprint *blueprint;
    tn_canvas canvas;
    uint32_t index; /* in the pass */
    tn_random random;
} sample;

tenure_status tn_feeder_create(tn_scope *scope, const tn_data *data, const tn_dataset *dataset,
                               uint64_t seed, tn_feeder **out_feeder, tenure_error *error) {
    tn_feeder *feeder;
    TN_NEW(feeder, scope, "feeder", 1, error);
    *feeder = (tn_feeder){scope,
                          data,
                          dataset,
                          seed,
                          .epoch = UINT64_MAX,
                          .labels = {.scope = scope, .name = "lesson's labels"},
                          .targets = {.scope = scope, .name = "lesson's targets"}};
    TN_NEW(feeder->order, scope, "order", dataset->count, error);
    *out_feeder = feeder;
    return TENURE_OK;
}

static uint32_t example_for(tn_feeder *feeder, uint64_t number) {
    uint32_t count = feeder->dataset->count;
    if (feeder->epoch != number / count) {
        feeder->epoch = number / count;
        tn_random random = tn_random_for(feeder->seed, "order", feeder->epoch);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t place = tn_random_below(&random, i + 1);
            feeder->order[i] = feeder->order[place];
            feeder->order[place] = i;
        }
    }
    return feeder->order[number % count];
}

static tenure_status add_labels(tn_feeder *feeder, const sample *painted, const tn_example *example,
                                tn_placement placement, tn_tile tile, tenure_error *error) {
    for (size_t i = 0; i < example->label_count; i++) {
        tenure_label label = feeder->dataset->labels[example->first_label + i];
        label.sample = painted->index;
        if (tn_move_label(placement, tile, &painted->canvas, &label))
            TN_TRY(TN_PUSH(feeder->labels, label, error));
    }
    return TENURE_OK;
}

/* A tile's class counts by its share of the canvas. */
static void add_target(tn_feeder *feeder, const sample *painted, uint32_t class_id, tn_tile tile) {
    uint32_t classes = feeder->data->classes;
    float *targets = TN_ITEMS(feeder->targets, float) + (size_t)painted->index * classes;
    double share = (double)(tile.right - tile.left) * (tile.bottom - tile.top) /
                   painted->canvas.width / painted->canvas.height;
    double smoothing = painted->blueprint->regimen.label_smooth_eps;
    for (uint32_t i = 0; i < classes; i++)
        targets[i] += (float)(share * (i == class_id ? 1 - smoothing : smoothing / (classes - 1)));
}

static tenure_status paint_tile(tn_feeder *feeder, tn_scope *passing, sample *painted,
                                uint32_t example, tn_tile tile, tenure_error *error) {
    const tn_blueprint *blueprint = painted->blueprint;
    const tn_canvas *canvas = &painted->canvas;
    const tn_example *chosen = &feeder->dataset->examples[example];
    tenure_pixels picture;
    TN_TRY(tn_dataset_picture(passing, feeder->dataset, example, &picture, error));
    tn_placement placement;
    if (feeder->data->detects) {
        /* A network trains on pictures of the shape that it will be given to detect in. */
        bool keep_shape = blueprint->letter_box || blueprint->fork == TENURE_FORK_PJREDDIE;
        placement =
            tn_draw_jitter(&blueprint->regimen, keep_shape, &picture, canvas, &painted->random);
        placement = tn_slide_into_tile(placement, tile, canvas);
        TN_TRY(add_labels(feeder, painted, chosen, placement, tile, error));
    } else {
        placement = tn_draw_crop(&blueprint->regimen, &picture, canvas, &painted->random);
        add_target(feeder, painted, chosen->class_id, tile);
    }
    tn_paint(&picture, placement, tn_draw_tint(&blueprint->regimen, &painted->random), tile,
             canvas);
    return TENURE_OK;
}

/* Keeps a random `max` of the sample's labels, which begin at `first`. */
static void limit_labels(tn_feeder *feeder, sample *painted, size_t first) {
    uint32_t most = painted->blueprint->regimen.max_boxes;
    uint32_t count = (uint32_t)(TN_ITEM_COUNT(feeder->labels, tenure_label) - first);
    if (count <= most) return;
    tenure_label *labels = TN_ITEMS(feeder->labels, tenure_label) + first;
    for (uint32_t i = most; i < count; i++) {
        uint32_t place = tn_random_below(&painted->random, i + 1);
        if (place < most) labels[place] = labels[i];
    }
    feeder->labels.size = (first + most) * sizeof *labels;
}

static tenure_status paint_sample(tn_feeder *feeder, sample *painted, uint32_t example,
                                  tenure_error *error) {
    size_t first_label = TN_ITEM_COUNT(feeder->labels, tenure_label);
    tn_tile tiles[4];
    size_t count =
        tn_draw_tiles(&painted->blueprint->regimen, &painted->canvas, &painted->random, tiles);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) example = tn_random_below(&painted->random, feeder->dataset->count);
        tn_scope *passing;
        TN_TRY(tn_scope_create(feeder->scope, "picture", &passing, error));
        tenure_status status = paint_tile(feeder, passing, painted, example, tiles[i], error);
        tn_scope_destroy(&passing);
        TN_TRY(status);
    }
    limit_labels(feeder, painted, first_label);
    return TENURE_OK;
}

tenure_status tn_feeder_fill(tn_feeder *feeder, const tn_blueprint *blueprint, uint64_t first,
                             uint32_t samples, float *inputs, tenure_lesson *out_lesson,
                             tenure_error *error) {
    feeder->labels.size = feeder->targets.size = 0;
    if (!feeder->data->detects)
        TN_TRY(tn_buffer_append(&feeder->targets, NULL,
                                sizeof(float) * samples * feeder->data->classes, error));
    tn_shape shape = blueprint->input;
    size_t values = tn_shape_size(shape);
    for (uint32_t i = 0; i < samples; i++) {
        sample painted = {
            .blueprint = blueprint,
            .canvas = {inputs + i * values, shape.width, shape.height, shape.channels},
            .index = i,
            .random = tn_random_for(feeder->seed, "sample", first + i),
        };
        TN_TRY(paint_sample(feeder, &painted, example_for(feeder, first + i), error));
    }
    *out_lesson = (tenure_lesson){.size = sizeof *out_lesson,
                                  .targets = TN_ITEMS(feeder->targets, float),
                                  .target_count = TN_ITEM_COUNT(feeder->targets, float),
                                  .labels = TN_ITEMS(feeder->labels, tenure_label),
                                  .label_count = TN_ITEM_COUNT(feeder->labels, tenure_label)};
    return TENURE_OK;
}

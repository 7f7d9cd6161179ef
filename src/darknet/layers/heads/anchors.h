/* Heads that predict, in each cell of a grid, a box for each of some anchors. With channels last, a
 * prediction's values lie together: its box, its objectness, and a score for each class. */
#ifndef TN_DARKNET_LAYERS_HEADS_ANCHORS_H
#define TN_DARKNET_LAYERS_HEADS_ANCHORS_H

#include "darknet/layers/heads/head.h"

enum { TN_MAX_ANCHORS = 1024 };

typedef struct {
    const tn_box *anchors; /* centred on zero */
    uint32_t anchor_count; /* `num`: those that compete for a label */
    const uint32_t *mask;  /* the anchor in each slot of a cell */
    uint32_t slots;
    uint32_t rows, columns;
    uint32_t coords;  /* the values before the objectness */
    uint32_t entries; /* of a prediction */
} tn_grid;

/* Reads classes, num and anchors, and checks the input's channels. With `in_cells`, as for a
 * region, anchors are not in pixels and there is no mask. */
tn_grid tn_declare_grid(tn_declaration *declaration, uint32_t coords, bool in_cells);

/* Where a prediction is. */
typedef struct {
    size_t index; /* its values start at index * entries */
    uint32_t row, column;
    tn_box anchor;
} tn_spot;

static inline size_t tn_grid_predictions(const tn_grid *grid) {
    return (size_t)grid->rows * grid->columns * grid->slots;
}

static inline tn_spot tn_spot_at(const tn_grid *grid, size_t index) {
    uint32_t cell = (uint32_t)index / grid->slots, slot = (uint32_t)index % grid->slots;
    return (tn_spot){index, cell / grid->columns, cell % grid->columns,
                     grid->anchors[grid->mask[slot]]};
}

/* A slot of the cell that holds the centre of a box. */
static inline tn_spot tn_spot_under(const tn_grid *grid, tn_box box, uint32_t slot) {
    size_t row = tn_cell_of(box.y, grid->rows), column = tn_cell_of(box.x, grid->columns);
    return tn_spot_at(grid, (row * grid->columns + column) * grid->slots + slot);
}

/* Between a box of the picture, and one whose centre is a fraction of the cell and whose sides are
 * multiples of the anchor's. */
static inline tn_box tn_spot_to_picture(const tn_grid *grid, tn_spot spot, tn_box box) {
    return (tn_box){((float)spot.column + box.x) / (float)grid->columns,
                    ((float)spot.row + box.y) / (float)grid->rows, box.width * spot.anchor.width,
                    box.height * spot.anchor.height};
}

static inline tn_box tn_spot_from_picture(const tn_grid *grid, tn_spot spot, tn_box box) {
    return (tn_box){box.x * (float)grid->columns - (float)spot.column,
                    box.y * (float)grid->rows - (float)spot.row, box.width / spot.anchor.width,
                    box.height / spot.anchor.height};
}

static inline tn_box tn_box_centred(tn_box box) {
    return (tn_box){0, 0, box.width, box.height};
}

/* The label that a box overlaps most, or NULL if it overlaps none. */
const tenure_label *tn_nearest_label(const tn_sample *sample, tn_box box, float *out_iou);

#endif

/* Where a value lies, under Darknet's order of indices. */
#ifndef TN_DARKNET_LAYERS_SHARED_CELLS_H
#define TN_DARKNET_LAYERS_SHARED_CELLS_H

#include "device/images.h"

typedef struct {
    uint32_t channel, row, column;
} tn_cell;

static inline tn_cell tn_cell_at(tn_shape shape, uint32_t index) {
    return (tn_cell){index / shape.width / shape.height, index / shape.width % shape.height,
                     index % shape.width};
}

static inline uint32_t tn_cell_index(tn_shape shape, tn_cell cell) {
    return (cell.channel * shape.height + cell.row) * shape.width + cell.column;
}

#endif

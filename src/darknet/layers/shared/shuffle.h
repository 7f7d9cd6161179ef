/* The rearrangement behind [reorg] and [reorg3d]. */
#ifndef TN_DARKNET_LAYERS_SHARED_SHUFFLE_H
#define TN_DARKNET_LAYERS_SHARED_SHUFFLE_H

#include "darknet/layers/layer_type.h"

typedef struct {
    uint32_t stride;
    bool reverse;
} tn_shuffle;

/* Reads `stride` and `reverse`, and sets the layer's output. */
tn_shuffle tn_option_shuffle(tn_declaration *declaration);
/* Rejects a `deep` shape whose channels are not whole blocks. */
void tn_check_shuffle(tn_declaration *declaration, tn_shuffle shuffle, tn_shape deep);

/* Space to depth, or in reverse depth to space, where the deep side is seen as having this shape.
 * [reorg] passes its input's shape, whichever side that is, and so scrambles the values. */
uint32_t tn_shuffle_source(tn_shuffle shuffle, tn_shape deep, uint32_t index);

#endif

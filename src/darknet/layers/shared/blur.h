/* AlexeyAB's `antialiasing`: the layer works at a stride of 1, and a blur then takes its stride. */
#ifndef TN_DARKNET_LAYERS_SHARED_BLUR_H
#define TN_DARKNET_LAYERS_SHARED_BLUR_H

#include "darknet/layers/layer_type.h"

typedef struct {
    tn_window window; /* of size 0 if there is no blur */
} tn_blur;

/* Takes the stride out of `window`. */
tn_blur tn_option_blur(tn_declaration *declaration, tn_window *window);
tn_shape tn_blurred_shape(tn_declaration *declaration, tn_blur blur, tn_shape sharp);
tn_value tn_record_blur(tn_recorder *recorder, tn_blur blur, tn_value sharp, tn_shape output);

#endif

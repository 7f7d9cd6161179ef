/* The `activation` option. */
#ifndef TN_DARKNET_LAYERS_SHARED_ACTIVATION_H
#define TN_DARKNET_LAYERS_SHARED_ACTIVATION_H

#include "darknet/layers/layer_type.h"

tn_activation tn_option_activation(tn_declaration *declaration, tn_activation otherwise);

/* A convolution's may instead be one of AlexeyAB's that work across the channels. */
typedef struct {
    tn_activation each;
    bool is_across;
    tn_across_kind across;
} tn_any_activation;

tn_any_activation tn_option_any_activation(tn_declaration *declaration, tn_activation otherwise);

bool tn_activation_is_alexeyabs(const char *name);

#endif

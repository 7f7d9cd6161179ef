/* Options that name earlier layers: a negative number counts back from this one. */
#ifndef TN_DARKNET_LAYERS_SHARED_SOURCES_H
#define TN_DARKNET_LAYERS_SHARED_SOURCES_H

#include "darknet/layers/layer_type.h"

enum { TN_MAX_SOURCES = 64 };

typedef struct {
    uint32_t layers[TN_MAX_SOURCES];
    uint32_t count;
} tn_sources;

/* The key must be there. After a fault there are none. */
tn_sources tn_option_sources(tn_declaration *declaration, const char *key);
/* The same for exactly one. NULL after a fault. */
const tn_layer *tn_option_source(tn_declaration *declaration, const char *key);

#endif

/* Every layer type. */
#include "darknet/layers/layer_type.h"

/* In the order of their ids. Each is tn_NAME_layer, in NAME.c. */
#define EACH_TYPE(ENTRY)   \
    ENTRY(convolutional)   \
    ENTRY(deconvolutional) \
    ENTRY(connected)       \
    ENTRY(maxpool)         \
    ENTRY(softmax)         \
    ENTRY(detection)       \
    ENTRY(dropout)         \
    ENTRY(crop)            \
    ENTRY(route)           \
    ENTRY(cost)            \
    ENTRY(normalization)   \
    ENTRY(avgpool)         \
    ENTRY(local)           \
    ENTRY(shortcut)        \
    ENTRY(activation)      \
    ENTRY(rnn)             \
    ENTRY(gru)             \
    ENTRY(lstm)            \
    ENTRY(crnn)            \
    ENTRY(batchnorm)       \
    ENTRY(region)          \
    ENTRY(yolo)            \
    ENTRY(iseg)            \
    ENTRY(reorg)           \
    ENTRY(upsample)        \
    ENTRY(logistic)        \
    ENTRY(l2norm)          \
    ENTRY(scale_channels)  \
    ENTRY(sam)             \
    ENTRY(gaussian_yolo)   \
    ENTRY(local_avgpool)   \
    ENTRY(reorg3d)         \
    ENTRY(contrastive)

#define DECLARE(name) extern const tn_layer_type tn_##name##_layer;
#define ADDRESS(name) &tn_##name##_layer,

EACH_TYPE(DECLARE)

static const tn_layer_type *const types[] = {EACH_TYPE(ADDRESS)};

const tn_layer_type *tn_layer_type_at(size_t index) {
    return index < TN_COUNT(types) ? types[index] : NULL;
}

const tn_layer_type *tn_layer_type_named(const char *section) {
    for (size_t i = 0; i < TN_COUNT(types); i++) {
        const char *const *names = types[i]->sections;
        if (strcmp(section, names[0]) == 0 || (names[1] && strcmp(section, names[1]) == 0))
            return types[i];
    }
    return NULL;
}

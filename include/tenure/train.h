/* Training a network that was opened with TENURE_NETWORK_TRAINABLE. The cfg sets the batch, the
 * optimiser, the learning rate and the augmentation. */
#ifndef TENURE_TRAIN_H
#define TENURE_TRAIN_H

#include "tenure/network.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An object in one sample. Its fields will never change, so it has no size. */
typedef struct tenure_label {
    uint32_t sample;
    uint32_t class_id;
    float x, y, width, height; /* its centre and size, as fractions of the sample */
} tenure_label;

/* One pass: pass_batch samples. With time steps, all sequences' first step comes first. Everything
 * is borrowed for the call. */
typedef struct tenure_lesson {
    size_t size;
    const float *inputs;
    size_t input_count;
    /* For softmax, logistic and cost layers: what each sample's output should be. */
    const float *targets;
    size_t target_count;
    /* For detection layers and iseg, in the order of their samples. */
    const tenure_label *labels;
    size_t label_count;
    /* For iseg: for each label, a map of the output's height and width, non-zero on the object. */
    const uint8_t *masks;
    size_t mask_bytes;
} tenure_lesson;

/* Runs one pass forward and back, and after every `subdivisions` passes updates the weights.
 * `out_loss`, which may be NULL, is the loss for each sample. A loss that is not finite is an
 * error, and that pass teaches nothing. */
TENURE_API tenure_status tenure_network_learn(tenure_network *network, const tenure_lesson *lesson,
                                              double *out_loss, tenure_error *error);

#ifdef __cplusplus
}
#endif

#endif

/* Turning a dataset into lessons: shuffled, augmented and labelled. */
#ifndef TN_DARKNET_TRAIN_FEEDER_H
#define TN_DARKNET_TRAIN_FEEDER_H

#include "darknet/train/dataset.h"

typedef struct tn_feeder tn_feeder;

/* It borrows `data` and `dataset`. */
tenure_status tn_feeder_create(tn_scope *scope, const tn_data *data, const tn_dataset *dataset,
                               uint64_t seed, tn_feeder **out_feeder, tenure_error *error);

/* Paints the run's samples from number `first` on into `inputs`. Each depends only on the seed, its
 * number and the blueprint. The lesson has no inputs of its own, and lasts until the next call. */
tenure_status tn_feeder_fill(tn_feeder *feeder, const tn_blueprint *blueprint, uint64_t first,
                             uint32_t samples, float *inputs, tenure_lesson *out_lesson,
                             tenure_error *error);

#endif

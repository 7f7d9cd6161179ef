/* Marking a network on a dataset. */
#ifndef TN_DARKNET_TRAIN_VALIDATE_H
#define TN_DARKNET_TRAIN_VALIDATE_H

#include "darknet/train/dataset.h"

/* On the reporter's network, which has been entered. Its callback is used, not the options'. */
tenure_status tn_validate(const tn_data *data, const tn_dataset *dataset,
                          const tenure_validate_options *options, tn_reporter *reporter,
                          tenure_validation *out_result, tenure_error *error);

#endif

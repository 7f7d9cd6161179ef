/* What validation and training share with detection. Call these on an entered network. */
#ifndef TN_DARKNET_VISION_VISION_H
#define TN_DARKNET_VISION_VISION_H

#include "darknet/network/session.h"

/* The pixels belong to `scope`. */
tenure_status tn_picture_read(tn_scope *scope, const char *path, tenure_pixels *out_pixels,
                              tenure_error *error);

/* The findings are left in the network's buffer of them. The options are complete structs. */
tenure_status tn_detect(tenure_network *network, const tenure_pixels *pictures, size_t count,
                        const tenure_detect_options *options, tenure_error *error);
tenure_status tn_classify(tenure_network *network, const tenure_pixels *pictures, size_t count,
                          const tenure_classify_options *options, tenure_error *error);

#endif

/* The IoU family, as losses. */
#ifndef TN_DARKNET_LAYERS_HEADS_OVERLAP_H
#define TN_DARKNET_LAYERS_HEADS_OVERLAP_H

#include "darknet/layers/heads/box.h"

typedef enum { TN_IOU, TN_GIOU, TN_DIOU, TN_CIOU } tn_overlap_kind;

typedef struct {
    double value;     /* at most 1, for equal boxes */
    double slopes[4]; /* by the first box's x, y, width and height */
} tn_overlap;

/* The slopes are derivatives, in the proportions that Darknet's normalizers were tuned for: by a
 * side, the terms in areas count twice, and CIoU's term in the aspect is times width^2 + height^2.
 *
 * Two of Darknet's slips are left out: it takes boxes that are apart to share a negative length,
 * and it has the wrong sign for the way a centre moves the diagonal of DIoU and CIoU. */
tn_overlap tn_overlap_of(tn_overlap_kind kind, tn_box box, tn_box truth);

#endif

/* How much two boxes overlap. */
#ifndef TN_DARKNET_LAYERS_HEADS_BOX_H
#define TN_DARKNET_LAYERS_HEADS_BOX_H

#include "darknet/layers/layer_type.h"

#include <math.h>

/* Along one axis: the length that two spans share, which is negative if they are apart. */
static inline float tn_span_shared(float a, float a_size, float b, float b_size) {
    float a_low = a - a_size / 2, a_high = a + a_size / 2;
    float b_low = b - b_size / 2, b_high = b + b_size / 2;
    return (a_high < b_high ? a_high : b_high) - (a_low > b_low ? a_low : b_low);
}

/* And the length of the shortest span that holds both. */
static inline float tn_span_around(float a, float a_size, float b, float b_size) {
    return a_size + b_size - tn_span_shared(a, a_size, b, b_size);
}

/* Intersection over union: 0 for boxes that are apart, empty or not finite. */
static inline float tn_box_iou(tn_box a, tn_box b) {
    float width = tn_span_shared(a.x, a.width, b.x, b.width);
    if (!(width > 0)) return 0;
    float height = tn_span_shared(a.y, a.height, b.y, b.height);
    if (!(height > 0)) return 0;
    float shared = width * height;
    float iou = shared / (a.width * a.height + b.width * b.height - shared);
    return iou > 0 && isfinite(iou) ? iou : 0;
}

/* IoU - (d^2 / c^2)^beta, for the distance d between the centres and the diagonal c of the box
 * around both. */
static inline float tn_box_diou(tn_box a, tn_box b, float beta) {
    float width = tn_span_around(a.x, a.width, b.x, b.width);
    float height = tn_span_around(a.y, a.height, b.y, b.height);
    float diagonal = width * width + height * height;
    float distance = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
    return tn_box_iou(a, b) - (diagonal > 0 ? powf(distance / diagonal, beta) : 0);
}

#endif

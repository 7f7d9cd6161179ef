#include "darknet/layers/heads/overlap.h"

#define PI 3.14159265358979323846

/* A length along one axis, and its derivatives by the centre and the size of the first span. */
typedef struct {
    double value, by_centre, by_size;
} length;

typedef struct {
    length own, shared, around;
    double offset; /* from the truth's centre */
} axis;

/* `low` and `high` say which ends of the length are ends of the first span. */
static length length_of(double value, bool low, bool high) {
    return (length){value, high - low, (high + low) / 2.0};
}

static axis measure(double centre, double size, double true_centre, double true_size) {
    double low = centre - size / 2, true_low = true_centre - true_size / 2;
    double high = centre + size / 2, true_high = true_centre + true_size / 2;
    double shared = fmin(high, true_high) - fmax(low, true_low);
    bool starts_inside = low > true_low, ends_inside = high < true_high;
    return (axis){.own = length_of(size, true, true),
                  .shared =
                      shared > 0 ? length_of(shared, starts_inside, ends_inside) : (length){0},
                  .around = length_of(size + true_size - shared, !starts_inside, !ends_inside),
                  .offset = centre - true_centre};
}

/* Adds `weight` times the slopes of the area x * y. */
static void add_area(tn_overlap *overlap, double weight, length x, length y) {
    overlap->slopes[0] += weight * x.by_centre * y.value;
    overlap->slopes[1] += weight * y.by_centre * x.value;
    overlap->slopes[2] += 2 * weight * x.by_size * y.value;
    overlap->slopes[3] += 2 * weight * y.by_size * x.value;
}

static void subtract_distance(tn_overlap *overlap, const axis axes[2]) {
    double distance = 0, diagonal = 0;
    for (int i = 0; i < 2; i++) {
        distance += axes[i].offset * axes[i].offset;
        diagonal += axes[i].around.value * axes[i].around.value;
    }
    double share = distance / diagonal;
    overlap->value -= share;
    for (int i = 0; i < 2; i++) {
        double by_around = 2 * share * axes[i].around.value / diagonal;
        overlap->slopes[i] += by_around * axes[i].around.by_centre - 2 * axes[i].offset / diagonal;
        overlap->slopes[2 + i] += by_around * axes[i].around.by_size;
    }
}

static void subtract_aspect(tn_overlap *overlap, double iou, tn_box box, tn_box truth) {
    double angle = atan2f(truth.width, truth.height) - atan2f(box.width, box.height);
    double mismatch = 4 / (PI * PI) * angle * angle;
    double weight = mismatch / (1 - iou + mismatch + 1e-6);
    overlap->value -= weight * mismatch;
    overlap->slopes[2] += weight * 8 / (PI * PI) * angle * box.height;
    overlap->slopes[3] -= weight * 8 / (PI * PI) * angle * box.width;
}

tn_overlap tn_overlap_of(tn_overlap_kind kind, tn_box box, tn_box truth) {
    axis x = measure(box.x, box.width, truth.x, truth.width);
    axis y = measure(box.y, box.height, truth.y, truth.height);
    double shared = x.shared.value * y.shared.value;
    double either = x.own.value * y.own.value + (double)truth.width * truth.height - shared;
    double iou = shared / either;

    tn_overlap overlap = {.value = iou};
    double by_either = -iou / either;
    if (kind == TN_GIOU) {
        double around = x.around.value * y.around.value;
        overlap.value -= 1 - either / around;
        by_either += 1 / around;
        add_area(&overlap, -either / (around * around), x.around, y.around);
    }
    add_area(&overlap, by_either, x.own, y.own);
    add_area(&overlap, 1 / either - by_either, x.shared, y.shared);
    if (kind == TN_DIOU || kind == TN_CIOU) subtract_distance(&overlap, (axis[]){x, y});
    if (kind == TN_CIOU) subtract_aspect(&overlap, iou, box, truth);
    return overlap;
}

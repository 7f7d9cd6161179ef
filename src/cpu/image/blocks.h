/* Cuts images into blocks, and shares those out. No result may depend on where a range ends. */
#ifndef TN_CPU_IMAGE_BLOCKS_H
#define TN_CPU_IMAGE_BLOCKS_H

#include "cpu/image/kernels.h"
#include "cpu/images.h"

/* What a task needs to know. `operation` is the forward one, or a struct of the task's own. */
typedef struct {
    const tn_image_kernels *kernels;
    const void *operation;
    const tn_gradients *gradients;
} tn_image_work;

typedef void (*tn_range_task)(const tn_image_work *work, size_t first, size_t end);

/* Covers `count` items, each as costly as copying `cost` values, with calls of `task`: on the team
 * if they are enough to pay for that. */
void tn_cpu_for_ranges(tn_cpu_stream *stream, size_t count, size_t cost, tn_range_task task,
                       const void *operation, const tn_gradients *gradients);

static inline size_t tn_activation_cost(tn_activation activation) {
    return activation == TN_ACTIVATION_NONE || activation == TN_ACTIVATION_RELU ||
                   activation == TN_ACTIVATION_LEAKY
               ? 1
               : 4;
}

static inline float *tn_pixel_at(const tn_image *image, size_t pixel) {
    return image->values + pixel * image->stride;
}

/* The pixels from `pixel` on. An absent image stays absent. */
static inline tn_rows tn_pixels_from(const tn_image *image, size_t pixel) {
    return image->values ? (tn_rows){tn_pixel_at(image, pixel), image->stride} : (tn_rows){0};
}

/* For a kernel that treats all channels alike: pixels that touch become one wide pixel. */
static inline const tn_pixels *tn_joined(tn_pixels *pixels) {
    const tn_rows *all[] = {&pixels->input, &pixels->other, &pixels->gradient, &pixels->output};
    for (size_t i = 0; i < TN_COUNT(all); i++)
        if (all[i]->values && all[i]->stride != pixels->width) return pixels;
    if (pixels->other_is_flat) return pixels;
    pixels->width *= pixels->count;
    pixels->count = 1;
    return pixels;
}

#endif

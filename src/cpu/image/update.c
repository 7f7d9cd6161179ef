#include "cpu/image/blocks.h"

#include <math.h>

/* Ranges are counted in whole cache lines. */
enum { GROUP = 16, VALUE_COST = 2 };

typedef struct {
    const tn_update *operation;
    float corrections[2];
} step;

static void update_groups(const tn_image_work *work, size_t first, size_t end) {
    const step *update = work->operation;
    const tn_update *operation = update->operation;
    first *= GROUP;
    end = tn_min(end * GROUP, operation->count);
    if (operation->first_moments)
        work->kernels->adam(operation, update->corrections, first, end);
    else
        work->kernels->sgd(operation, first, end);
    float *average = operation->average;
    for (size_t i = first; average && i < end; i++)
        average[i] += operation->average_rate * (operation->values[i] - average[i]);
}

void tn_cpu_update(tn_cpu_stream *stream, const tn_update *operation) {
    step update = {.operation = operation};
    if (operation->first_moments) {
        update.corrections[0] = (float)(1 / (1 - pow(operation->b1, (double)operation->step)));
        update.corrections[1] = (float)(1 / (1 - pow(operation->b2, (double)operation->step)));
    }
    tn_cpu_for_ranges(stream, tn_divide_up(operation->count, GROUP), (size_t)GROUP * VALUE_COST,
                      update_groups, &update, NULL);
}

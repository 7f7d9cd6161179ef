#include "cpu/image/blocks.h"

enum { VALUES_WORTH_SHARING = 32768, VALUES_PER_TASK = 16384 };

typedef struct {
    tn_image_work work;
    tn_range_task task;
    size_t count, each;
} ranges;

static void run_range(const void *context, size_t index, size_t member) {
    (void)member;
    const ranges *all = context;
    all->task(&all->work, index * all->each, tn_min(all->count, (index + 1) * all->each));
}

void tn_cpu_for_ranges(tn_cpu_stream *stream, size_t count, size_t cost, tn_range_task task,
                       const void *operation, const tn_gradients *gradients) {
    if (count == 0 || cost == 0) return;
    ranges all = {{stream->kernels->image, operation, gradients}, task, count, count};
    if (stream->members == 1 || tn_size_multiply(count, cost) < VALUES_WORTH_SHARING) {
        task(&all.work, 0, count);
        return;
    }
    all.each = tn_divide_up(VALUES_PER_TASK, cost);
    tn_team_run(stream->team, tn_divide_up(count, all.each), run_range, &all);
}

#include "cpu/stream.h"

enum { VALUES_WORTH_SHARING = 2048, VALUES_OF_A_TASK = 16 << 10 };

bool tn_cpu_reserve(tn_cpu_stream *stream, tn_buffer *buffer, size_t size) {
    return tn_buffer_reserve(buffer, size, &stream->failure) == TENURE_OK;
}

bool tn_cpu_reserve_for_members(tn_cpu_stream *stream, size_t size) {
    /* A stride that only grows keeps each member's scratch in that member's cache. */
    if (size > stream->member_stride) stream->member_stride = tn_round_up(size, 128);
    return tn_cpu_reserve(stream, &stream->member_scratch,
                          tn_size_multiply(stream->member_stride, stream->members));
}

typedef struct {
    tn_task task;
    const void *context;
    size_t rows, task_rows;
} row_work;

static void run_rows(const void *context, size_t index, size_t member) {
    const row_work *work = context;
    size_t end = tn_min(work->rows, (index + 1) * work->task_rows);
    for (size_t row = index * work->task_rows; row < end; row++)
        work->task(work->context, row, member);
}

void tn_cpu_for_rows(tn_cpu_stream *stream, size_t rows, size_t width, tn_task task,
                     const void *context) {
    /* Small work is cut in even parts, so that each member keeps to the same rows. */
    size_t task_rows = tn_divide_up(rows, stream->members);
    if (task_rows * width > (size_t)2 * VALUES_OF_A_TASK)
        task_rows = tn_divide_up(VALUES_OF_A_TASK, width);
    if (rows * width >= VALUES_WORTH_SHARING)
        tn_team_run(stream->team, tn_divide_up(rows, task_rows), run_rows,
                    &(row_work){task, context, rows, task_rows});
    else
        for (size_t row = 0; row < rows; row++) task(context, row, 0);
}

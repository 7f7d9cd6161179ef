#include "cpu/stream.h"

typedef struct {
    const tn_cpu_stream *stream;
    tn_attention operation;
    size_t parts; /* each group's heads are divided among this many tasks */
} attention_work;

static void run_heads(const void *context, size_t index, size_t member) {
    const attention_work *work = context;
    const tn_attention *operation = &work->operation;
    const tn_attention_group *group = &operation->groups[index / work->parts];
    size_t part = index % work->parts, end = operation->heads * (part + 1) / work->parts;
    for (size_t head = operation->heads * part / work->parts; head < end; head++)
        work->stream->kernels->attend(operation, group, head, tn_cpu_scratch(work->stream, member));
}

void tn_cpu_attention(tn_cpu_stream *stream, const tn_attention *operation) {
    size_t parts =
        tn_min(operation->heads, tn_divide_up(2 * stream->members, operation->group_count));
    if (tn_cpu_reserve_for_members(stream,
                                   4 * tn_round_up(operation->most_keys, 16) * sizeof(float)))
        tn_team_run(stream->team, operation->group_count * parts, run_heads,
                    &(attention_work){stream, *operation, parts});
}

#include "cpu/convolution/methods.h"
#include "cpu/images.h"

/* Copying a weight takes about as long as this many multiply-adds. */
enum { COST_OF_PACKING = 16 };

tn_filter_layout tn_layout_of_filter(const tn_cpu_stream *stream, const tn_filter *filter) {
    const tn_convolution_kernels *kernels = stream->kernels->convolution;
    bool depthwise = tn_is_depthwise(filter);
    tn_filter_layout layout = {.groups = depthwise ? 1 : filter->groups,
                               .inputs = filter->inputs / filter->groups};
    layout.outputs = filter->outputs / layout.groups;
    size_t padded = tn_round_up(layout.outputs, kernels->lanes);
    layout.depth = tn_size_multiply(tn_size_multiply(filter->window.height, filter->window.width),
                                    layout.inputs);
    layout.panel = depthwise ? padded : kernels->panel;
    layout.panels = tn_divide_up(padded, layout.panel);
    layout.group_floats = tn_size_multiply(layout.depth, padded);
    return layout;
}

size_t tn_cpu_packed_bytes(const tn_cpu_stream *stream, const tn_filter *filter) {
    tn_filter_layout layout = tn_layout_of_filter(stream, filter);
    return tn_size_multiply(tn_size_multiply(layout.groups, layout.group_floats), sizeof(float));
}

typedef struct {
    const tn_pack_filter *operation;
    tn_filter_layout layout;
    size_t lanes, tasks;
} packing;

static void pack_panel(const packing *work, size_t group, size_t first) {
    const tn_filter_layout *layout = &work->layout;
    const size_t depth = layout->depth, inputs = layout->inputs, taps = depth / inputs;
    const size_t width = tn_min(layout->panel, layout->outputs - first);
    const size_t padded = tn_round_up(width, work->lanes);
    const float *plain = work->operation->weights + (group * layout->outputs + first) * depth;
    float *panel = (float *)work->operation->packed + group * layout->group_floats + first * depth;

    for (size_t input = 0; input < inputs; input++)
        for (size_t tap = 0; tap < taps; tap++, plain++) {
            float *row = panel + (tap * inputs + input) * padded;
            for (size_t output = 0; output < width; output++) row[output] = plain[output * depth];
            for (size_t output = width; output < padded; output++) row[output] = 0;
        }
}

static void pack_share(const void *context, size_t index, size_t member) {
    (void)member;
    const packing *work = context;
    const size_t panels = work->layout.panels, all = work->layout.groups * panels;
    const size_t end = tn_share_start(all, work->tasks, index + 1);
    for (size_t i = tn_share_start(all, work->tasks, index); i < end; i++)
        pack_panel(work, i / panels, i % panels * work->layout.panel);
}

void tn_cpu_pack_filter(tn_cpu_stream *stream, const tn_pack_filter *operation) {
    packing work = {operation, tn_layout_of_filter(stream, &operation->filter),
                    stream->kernels->convolution->lanes, 0};
    const tn_filter_layout *layout = &work.layout;
    work.tasks =
        tn_min(tn_tasks_worth(stream, layout->groups * layout->group_floats * COST_OF_PACKING),
               layout->groups * layout->panels);
    tn_team_run(stream->team, work.tasks, pack_share, &work);
}

/* The SSRU's cell. A thread has one column of a sequence, so its steps need no barrier. The block
 * of a sequence's first group takes all of them, and the others end at once. */
#include "cuda/kernels/activation.cuh"
#include "cuda/kernels/tokens/arguments.h"

TN_DEVICE bool in_one_sequence(tn_attention_group a, tn_attention_group b) {
    return a.rows > 0 && b.rows > 0 && a.first_key == b.first_key;
}

TN_DEVICE float *cell_of(const tn_recur_arguments &recur, uint32_t key) {
    return (float *)(recur.slots[key] + recur.slot_offset);
}

TN_DEVICE void take_step(const tn_recur_arguments &recur, tn_attention_group group,
                         uint32_t column) {
    const float *input = recur.input + group.first_row * recur.input_stride + column;
    uint32_t last = group.first_key + group.keys - 1;
    float before = group.keys > 1 ? cell_of(recur, last - 1)[column] : 0;
    float kept = tn_activated(input[recur.first_gate], TN_ACTIVATION_SIGMOID);
    float cell = fmaf(kept, before, (1 - kept) * input[0]);
    cell_of(recur, last)[column] = cell;
    recur.output[group.first_row * recur.output_stride + column] +=
        tn_activated(cell, TN_ACTIVATION_RELU);
}

TN_KERNEL(recur_cells, TN_TOKEN_THREADS, tn_recur_arguments) {
    const tn_attention_group *groups = arguments.groups;
    uint32_t column = blockIdx.y * TN_TOKEN_THREADS + threadIdx.x;
    tn_attention_group first = groups[blockIdx.x];
    if (column >= arguments.width) return;
    if (blockIdx.x > 0 && in_one_sequence(groups[blockIdx.x - 1], first)) return;
#pragma unroll 1
    for (uint32_t i = blockIdx.x; i < gridDim.x && in_one_sequence(first, groups[i]); i++)
        take_step(arguments, groups[i], column);
}

/* A block takes some rows through their norm and rounds them for a product. The rows' segments are
 * its items, which its warps take in turn. Sums go by lane, then by warp, then by segment, so they
 * do not depend on how many rows the block has. */
#ifndef TN_CUDA_KERNELS_TOKENS_PREPARE_CUH
#define TN_CUDA_KERNELS_TOKENS_PREPARE_CUH

#include "cuda/kernels/tokens/segment.cuh"
#include "device/strands.h"

struct row_block {
    uint32_t first_row, items;
    float4 *room;                  /* [items][2][32]: a lane reads only what it wrote */
    float *sums, *squares, *peaks; /* [items], in shared memory */
};

enum { FETCHED_ITEMS = TN_FUSED_SEGMENTS / WARPS };

/* What a warp asks memory for at once, so that it waits only once. */
struct fetched_rows {
    eight items[FETCHED_ITEMS];
    eight gain, shift;
    uint32_t start; /* of those two */
};

/* Exact for the 256 items that a block can have, and much shorter than a division. */
TN_DEVICE uint32_t row_of(const tn_cuda_input &input, uint32_t item) {
    return item * input.reciprocal >> 16;
}

TN_DEVICE uint32_t start_of(const tn_cuda_input &input, uint32_t item) {
    return start_in(item - row_of(input, item) * input.segments);
}

/* For a kernel that has a block for each row. */
TN_DEVICE row_block block_of_one_row(const tn_cuda_input &input) {
    __shared__ float4 room[TN_SHARED_SEGMENTS * TN_SEGMENT / 4];
    __shared__ float totals[3][TN_MOST_SEGMENTS];
    size_t start = (size_t)blockIdx.x * input.segments * TN_SEGMENT;
    return {blockIdx.x, input.segments, input.room ? (float4 *)(input.room + start) : room,
            totals[0],  totals[1],      totals[2]};
}

TN_DEVICE void put_item(const row_block &block, uint32_t item, const eight &values) {
    block.room[item * 64 + lane_index()] = four_of(values, 0);
    block.room[item * 64 + 32 + lane_index()] = four_of(values, 4);
}

TN_DEVICE eight get_item(const row_block &block, uint32_t item) {
    return eight_of_floats(block.room[item * 64 + lane_index()],
                           block.room[item * 64 + 32 + lane_index()]);
}

TN_DEVICE eight load_item(const tn_cuda_input &input, const row_block &block, uint32_t item) {
    uint32_t row = block.first_row + row_of(input, item);
    if (input.picks) row = input.picks[row].input_row;
    return load_eight(input.values + row * input.stride, start_of(input, item), input.width);
}

TN_DEVICE fetched_rows fetch_rows(const tn_cuda_input &input, const row_block &block) {
    fetched_rows fetched = {};
#pragma unroll
    for (uint32_t i = 0; i < FETCHED_ITEMS; i++)
        if (warp_index() + i * WARPS < block.items)
            fetched.items[i] = load_item(input, block, warp_index() + i * WARPS);
    fetched.start = start_of(input, warp_index());
    fetched.gain = load_eight(input.gain, fetched.start, input.width);
    fetched.shift = load_eight(input.shift, fetched.start, input.width);
    return fetched;
}

/* Of the row that has this item. */
TN_DEVICE float row_mean(const tn_cuda_input &input, const float *totals, uint32_t item) {
    float sum = 0;
    totals += row_of(input, item) * input.segments;
#pragma unroll 4
    for (uint32_t i = 0; i < input.segments; i++) sum += totals[i];
    return sum / (float)input.width;
}

TN_DEVICE void centre_rows(const tn_cuda_input &input, const row_block &block) {
#pragma unroll 1
    for (uint32_t item = warp_index(); item < block.items; item += WARPS) {
        eight values = get_item(block, item);
        float sum = 0;
#pragma unroll
        for (int i = 0; i < 8; i++) sum += values.at[i];
        sum = tn_warp_sum(sum);
        if (lane_index() == 0) block.sums[item] = sum;
    }
    __syncthreads();
#pragma unroll 1
    for (uint32_t item = warp_index(); item < block.items; item += WARPS) {
        eight values = get_item(block, item);
        float mean = row_mean(input, block.sums, item);
        uint32_t start = start_of(input, item);
#pragma unroll
        for (int i = 0; i < 8; i++)
            if (start + i < input.width) values.at[i] -= mean;
        put_item(block, item, values);
    }
}

TN_DEVICE void sum_squares(const row_block &block) {
#pragma unroll 1
    for (uint32_t item = warp_index(); item < block.items; item += WARPS) {
        eight values = get_item(block, item);
        float sum = 0;
#pragma unroll
        for (int i = 0; i < 8; i++) sum = fmaf(values.at[i], values.at[i], sum);
        sum = tn_warp_sum(sum);
        if (lane_index() == 0) block.squares[item] = sum;
    }
    __syncthreads();
}

/* Calls use(item, values) with each of the warp's items after the norm, with zeros past the width.
 */
template <typename function>
TN_DEVICE void normalize_rows(const tn_cuda_input &input, const row_block &block,
                              fetched_rows &fetched, function use) {
#pragma unroll
    for (uint32_t i = 0; i < FETCHED_ITEMS; i++)
        if (warp_index() + i * WARPS < block.items)
            put_item(block, warp_index() + i * WARPS, fetched.items[i]);
#pragma unroll 1
    for (uint32_t item = warp_index() + TN_FUSED_SEGMENTS; item < block.items; item += WARPS)
        put_item(block, item, load_item(input, block, item));
    if (input.gain && input.shift) centre_rows(input, block);
    if (input.gain) sum_squares(block);

#pragma unroll 1
    for (uint32_t item = warp_index(); item < block.items; item += WARPS) {
        eight values = get_item(block, item);
        if (input.gain) {
            uint32_t start = start_of(input, item);
            if (start != fetched.start) {
                fetched.start = start;
                fetched.gain = load_eight(input.gain, start, input.width);
                fetched.shift = load_eight(input.shift, start, input.width);
            }
            float inverse = 1 / sqrtf(row_mean(input, block.squares, item) + input.epsilon);
#pragma unroll
            for (int i = 0; i < 8; i++)
                values.at[i] =
                    fmaf(values.at[i] * inverse, fetched.gain.at[i], fetched.shift.at[i]);
        }
        use(item, values);
    }
}

template <int type>
TN_DEVICE void store_rounded(uint8_t *row, uint32_t start, const eight &values) {
    uint32_t words[4] = {};
#pragma unroll
    for (int i = 0; i < 8; i++) {
        if (type == TN_WEIGHTS_F16)
            words[i / 2] |= (uint32_t)tn_half_of_float(values.at[i]) << (i % 2 * 16);
        else
            words[i / 4] |= ((uint32_t)(int)rintf(fmaxf(values.at[i], -127.0f)) & 255)
                            << (i % 4 * 8);
    }
    if (type == TN_WEIGHTS_F16)
        ((uint4 *)row)[start / 8] = uint4{words[0], words[1], words[2], words[3]};
    else
        ((uint2 *)row)[start / 8] = uint2{words[0], words[1]};
}

/* As tn_strand_norm, for the lane's run, which it shares with three others. */
TN_DEVICE float strand_norm(const eight &values, float peak) {
    float inverse = peak > 1e-30f ? 1 / peak : 0, squares[2] = {};
#pragma unroll
    for (int i = 0; i < 8; i++)
        squares[i / 2 % 2] =
            fmaf(values.at[i] * inverse, values.at[i] * inverse, squares[i / 2 % 2]);
#pragma unroll
    for (int i = 0; i < 4; i++)
        squares[i % 2] += __shfl_xor_sync(TN_WHOLE_WARP, squares[i % 2], 1 + i / 2);
    return sqrtf(fmaxf(squares[0], squares[1])) * peak;
}

/* Writes the block's rows as f16 or int8, `pitch` bytes apart, and their scales. Halves are scaled
 * by the row's peak as bytes are, so no activation is too large for them. */
template <int type>
TN_DEVICE void prepare_rows(const tn_product_arguments &product, const row_block &block,
                            fetched_rows &fetched, uint8_t *prepared, uint32_t pitch,
                            float *scales) {
    const tn_cuda_input &input = product.input;
    normalize_rows(input, block, fetched, [&](uint32_t item, eight values) {
        if (product.column_scales)
            multiply_eight(values,
                           load_eight(product.column_scales, start_of(input, item), input.width));
        if (type == TN_WEIGHTS_INT8) {
            apply_signs(values, rotation_block(product.padded_width));
            hadamard(values, rotation_block(product.padded_width));
        }
        float peak = 0;
#pragma unroll
        for (int i = 0; i < 8; i++) peak = fmaxf(peak, fabsf(values.at[i]));
        peak = tn_warp_max(peak);
        if (type == TN_WEIGHTS_INT8)
            peak = tn_warp_max(fmaxf(peak, strand_norm(values, peak) * TN_ACTIVATION_NORM_TO_PEAK));
        if (lane_index() == 0) block.peaks[item] = peak;
        put_item(block, item, values);
    });
    __syncthreads();

    const float largest = type == TN_WEIGHTS_INT8 ? 127 : 16384;
#pragma unroll 1
    for (uint32_t item = warp_index(); item < block.items; item += WARPS) {
        uint32_t row = row_of(input, item), start = start_of(input, item);
        float peak = 0;
#pragma unroll 4
        for (uint32_t i = 0; i < input.segments; i++)
            peak = fmaxf(peak, block.peaks[row * input.segments + i]);
        float inverse = peak > 1e-30f ? largest / peak : 0;
        eight values = get_item(block, item);
#pragma unroll
        for (int i = 0; i < 8; i++) values.at[i] *= inverse;
        if (start < product.padded_width)
            store_rounded<type>(prepared + row * pitch, start, values);
        if (start == 0) scales[row] = product.input_scale * (peak / largest);
    }
}

#endif

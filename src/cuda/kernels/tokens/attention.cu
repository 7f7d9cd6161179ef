/* Attention over lists of slots. A block has one group, and one slab of a head's values; blocks
 * along z share the group's rows. Eight lanes make a team, which has every sixteenth key and a
 * softmax of its own until the end. */
#include "cuda/kernels/tokens/segment.cuh"

enum {
    TEAM_LANES = TN_HEAD_SLAB / 8,
    TEAMS = TN_ATTENTION_THREADS / TEAM_LANES,
    WARP_TEAMS = 32 / TEAM_LANES,
    ROUND = 4 /* keys that a team asks for at once */
};

/* Two ways to read a head's eight from `start`, which is within it. `head` is an index of values.
 */
struct aligned_halves {
    uint4 halves;
};

struct any_values {
    eight values;
};

TN_DEVICE void fetch(const tn_attention_arguments &, const uint8_t *slot, uint32_t head,
                     uint32_t start, aligned_halves &stored) {
    stored.halves = __ldg((const uint4 *)((const uint16_t *)slot + head + start));
}

TN_DEVICE void fetch(const tn_attention_arguments &attention, const uint8_t *slot, uint32_t head,
                     uint32_t start, any_values &stored) {
    if (!attention.half) {
        stored.values = load_eight((const float *)slot + head, start, attention.head_size);
        return;
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        stored.values.at[i] = tn_float_of_half(
            ((const uint16_t *)slot)[head + lesser(start + i, attention.head_size - 1)]);
}

TN_DEVICE eight unpack(const aligned_halves &stored) {
    return eight_of_halves(stored.halves);
}

TN_DEVICE eight unpack(const any_values &stored) {
    return stored.values;
}

TN_DEVICE uint32_t start_in_head(uint32_t slab) {
    return slab * TN_HEAD_SLAB + threadIdx.x % TEAM_LANES * 8;
}

struct softmax {
    float peak; /* the same in all of a warp */
    float total;
    eight sums;
};

TN_DEVICE void add_round(softmax &state, const float (&scores)[ROUND],
                         const eight (&values)[ROUND]) {
    float peak = state.peak;
#pragma unroll
    for (int key = 0; key < ROUND; key++) peak = fmaxf(peak, scores[key]);
#pragma unroll
    for (int step = TEAM_LANES; step < 32; step *= 2)
        peak = fmaxf(peak, __shfl_xor_sync(TN_WHOLE_WARP, peak, step));
    float fading = expf(state.peak - peak);
    state.peak = peak;
    state.total *= fading;
#pragma unroll
    for (int i = 0; i < 8; i++) state.sums.at[i] *= fading;
#pragma unroll
    for (int key = 0; key < ROUND; key++) {
        float weight = expf(scores[key] - peak);
        state.total += weight;
#pragma unroll
        for (int i = 0; i < 8; i++)
            state.sums.at[i] = fmaf(weight, values[key].at[i], state.sums.at[i]);
    }
}

template <typename stored>
TN_DEVICE void fetch_round(const tn_attention_arguments &attention, const uint8_t *(&slots)[ROUND],
                           uint32_t head, uint32_t slab, stored (&round)[ROUND]) {
    /* A lane past the head's end reads its beginning instead, and has zeros for a query. */
    uint32_t start = start_in_head(slab) < attention.head_size ? start_in_head(slab) : 0;
#pragma unroll
    for (int i = 0; i < ROUND; i++)
        fetch(attention, slots[i], head * attention.head_size, start, round[i]);
}

template <typename stored>
TN_DEVICE void add_products(float (&scores)[ROUND], const eight &query,
                            const stored (&keys)[ROUND]) {
#pragma unroll
    for (int i = 0; i < ROUND; i++) {
        eight key = unpack(keys[i]);
#pragma unroll
        for (int j = 0; j < 8; j++) scores[i] = fmaf(query.at[j], key.at[j], scores[i]);
    }
}

template <typename stored>
TN_DEVICE softmax attend_by_team(const tn_attention_arguments &attention, tn_attention_group group,
                                 uint32_t row, uint32_t head, uint32_t slab) {
    uint32_t size = attention.head_size, team = threadIdx.x / TEAM_LANES;
    const float *query =
        attention.queries + (group.first_row + row) * attention.query_stride + head * size;
    size_t bias_start = (size_t)(2 * head + 1) * attention.bias_span - (group.position + row);
    eight first_slab = load_eight(query, start_in_head(0), size);
    softmax state = {-3e38f, 0, {}};
#pragma unroll 1
    for (uint32_t first = 0; first < group.keys; first += TEAMS * ROUND) {
        /* The last key stands in for those past it, so that no load is behind a branch. */
        const uint8_t *slots[ROUND];
        float bias[ROUND], scores[ROUND] = {};
        stored keys[ROUND], values[ROUND];
#pragma unroll
        for (int i = 0; i < ROUND; i++) {
            uint32_t key = lesser(first + i * TEAMS + team, group.keys - 1);
            slots[i] = attention.slots[group.first_key + key] + attention.slot_offset;
            bias[i] = attention.bias ? attention.bias[bias_start + key] : 0;
        }
        fetch_round(attention, slots, head, 0, keys);
        fetch_round(attention, slots, attention.heads + head, slab, values);
        add_products(scores, first_slab, keys);
#pragma unroll 1
        for (uint32_t later = 1; later < attention.slabs; later++) {
            fetch_round(attention, slots, head, later, keys);
            add_products(scores, load_eight(query, start_in_head(later), size), keys);
        }
        eight unpacked[ROUND];
#pragma unroll
        for (int i = 0; i < ROUND; i++) {
#pragma unroll
            for (int step = 1; step < TEAM_LANES; step *= 2)
                scores[i] += __shfl_xor_sync(TN_WHOLE_WARP, scores[i], step);
            scores[i] = first + i * TEAMS + team < group.keys
                            ? fmaf(scores[i], attention.scale, bias[i])
                            : -INFINITY;
            unpacked[i] = unpack(values[i]);
        }
        add_round(state, scores, unpacked);
    }
    return state;
}

struct alignas(16) team_results {
    float sums[TEAMS][TN_HEAD_SLAB];
    float totals[TEAMS], peaks[TEAMS];
};

TN_DEVICE float combine_teams(const team_results &results, uint32_t column) {
    float peak = results.peaks[0], total = 0, sum = 0;
#pragma unroll
    for (int team = 0; team < TEAMS; team += WARP_TEAMS) peak = fmaxf(peak, results.peaks[team]);
#pragma unroll
    for (int first = 0; first < TEAMS; first += WARP_TEAMS) {
        float weight = expf(results.peaks[first] - peak);
#pragma unroll
        for (int team = first; team < first + WARP_TEAMS; team++) {
            total = fmaf(weight, results.totals[team], total);
            sum = fmaf(weight, results.sums[team][column], sum);
        }
    }
    return total == 0 ? 0 : sum / total;
}

template <typename stored> TN_DEVICE void attend(const tn_attention_arguments &attention) {
    __shared__ team_results results;
    tn_attention_group group = attention.groups[blockIdx.x];
    uint32_t head = blockIdx.y / attention.slabs, slab = blockIdx.y % attention.slabs;
    uint32_t team = threadIdx.x / TEAM_LANES, column = slab * TN_HEAD_SLAB + threadIdx.x;
#pragma unroll 1
    for (uint32_t row = blockIdx.z; row < group.rows; row += gridDim.z) {
        softmax state = attend_by_team<stored>(attention, group, row, head, slab);
        __syncthreads();
        store_eight(results.sums[team], start_in_head(0), TN_HEAD_SLAB, state.sums);
        if (threadIdx.x % TEAM_LANES == 0) {
            results.totals[team] = state.total;
            results.peaks[team] = state.peak;
        }
        __syncthreads();
        float *output = attention.output + (group.first_row + row) * attention.output_stride;
        if (threadIdx.x < TN_HEAD_SLAB && column < attention.head_size)
            output[head * attention.head_size + column] = combine_teams(results, threadIdx.x);
    }
}

TN_KERNEL_RESIDENT(attend_f16, TN_ATTENTION_THREADS, 4, tn_attention_arguments) {
    attend<aligned_halves>(arguments);
}

TN_KERNEL_RESIDENT(attend_any, TN_ATTENTION_THREADS, 2, tn_attention_arguments) {
    attend<any_values>(arguments);
}

TN_DEVICE float first_head_score(const tn_attention_arguments &attention, const float *query,
                                 uint32_t key) {
    const uint8_t *slot = attention.slots[key] + attention.slot_offset;
    float score = 0;
#pragma unroll 1
    for (uint32_t start = 0; start < attention.head_size; start += 8) {
        any_values stored;
        fetch(attention, slot, 0, start, stored);
        eight part = load_eight(query, start, attention.head_size);
#pragma unroll
        for (int i = 0; i < 8; i++) score = fmaf(part.at[i], stored.values.at[i], score);
    }
    return score * attention.scale;
}

/* The output is the weights. A warp has a row, and a lane every 32nd key, whose score waits in the
 * place of its weight. */
TN_KERNEL(align_first_head, TN_ATTENTION_THREADS, tn_attention_arguments) {
    const uint32_t warps = TN_ATTENTION_THREADS / 32;
    tn_attention_group group = arguments.groups[blockIdx.x];
#pragma unroll 1
    for (uint32_t row = blockIdx.z * warps + warp_index(); row < group.rows;
         row += gridDim.z * warps) {
        const float *query = arguments.queries + (group.first_row + row) * arguments.query_stride;
        float *weights = arguments.output + (group.first_row + row) * arguments.output_stride;
        float peak = -INFINITY, total = 0;
#pragma unroll 1
        for (uint32_t key = lane_index(); key < group.keys; key += 32) {
            weights[key] = first_head_score(arguments, query, group.first_key + key);
            peak = fmaxf(peak, weights[key]);
        }
        peak = tn_warp_max(peak);
#pragma unroll 1
        for (uint32_t key = lane_index(); key < group.keys; key += 32) {
            weights[key] = expf(weights[key] - peak);
            total += weights[key];
        }
        total = tn_warp_sum(total);
#pragma unroll 1
        for (uint32_t key = lane_index(); key < group.keys; key += 32) weights[key] /= total;
    }
}

/* From logits to log-probabilities and the top k. One kernel summarises fixed slices of each row;
 * the other has the slices' best compete, and reads again only the slice that has just won. */
#include "cuda/kernels/tokens/segment.cuh"

enum { THREAD_LOGITS = TN_LOGITS_SLICE / TN_TOKEN_THREADS };

TN_DEVICE bool is_better(tn_candidate a, tn_candidate b) {
    return a.score > b.score || (a.score == b.score && a.token < b.token);
}

TN_DEVICE tn_candidate no_candidate() {
    return {-INFINITY, 0};
}

/* Every thread gets the result of these two. */
TN_DEVICE tn_candidate block_best(tn_candidate best) {
    __shared__ tn_candidate of_warps[WARPS];
#pragma unroll
    for (int step = 16; step > 0; step /= 2) {
        tn_candidate other = {__shfl_xor_sync(TN_WHOLE_WARP, best.score, step),
                              __shfl_xor_sync(TN_WHOLE_WARP, best.token, step)};
        if (is_better(other, best)) best = other;
    }
    __syncthreads();
    if (lane_index() == 0) of_warps[warp_index()] = best;
    __syncthreads();
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++)
        if (is_better(of_warps[warp], best)) best = of_warps[warp];
    return best;
}

TN_DEVICE float block_sum(float sum) {
    __shared__ float of_warps[WARPS];
    sum = tn_warp_sum(sum);
    __syncthreads();
    if (lane_index() == 0) of_warps[warp_index()] = sum;
    __syncthreads();
    sum = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) sum += of_warps[warp];
    return sum;
}

/* A thread has every TN_TOKEN_THREADS-th token of a slice, from this one. */
TN_DEVICE int first_token(uint32_t slice) {
    return (int)(slice * TN_LOGITS_SLICE + threadIdx.x);
}

TN_DEVICE void load_slice(const tn_ranking_arguments &ranking, const float *logits, uint32_t slice,
                          float (&values)[THREAD_LOGITS]) {
    const float *first = logits + first_token(slice);
    int left = (int)ranking.vocabulary - first_token(slice);
#pragma unroll
    for (int i = 0; i < THREAD_LOGITS; i++)
        values[i] = i * TN_TOKEN_THREADS < left ? first[i * TN_TOKEN_THREADS] : -INFINITY;
}

/* It is never NaN. */
TN_DEVICE tn_candidate best_of(const float (&values)[THREAD_LOGITS], uint32_t slice) {
    tn_candidate best = no_candidate();
#pragma unroll
    for (uint32_t i = 0; i < THREAD_LOGITS; i++)
        if (values[i] > best.score) best = {values[i], i * TN_TOKEN_THREADS};
    if (best.score > -INFINITY) best.token += first_token(slice);
    return block_best(best);
}

TN_DEVICE float marked_logit(float logit, tn_mark mark, float penalty) {
    if (mark.action == TN_MARK_PENALIZE) return logit < 0 ? logit * penalty : logit / penalty;
    return mark.action == TN_MARK_REMOVE ? -INFINITY : logit;
}

/* Calls use(index, mark) with each of the row's marks that falls in the slice. */
template <typename function>
TN_DEVICE void for_marks(const tn_ranking_arguments &ranking, const tn_prediction_row &row,
                         uint32_t slice, function use) {
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < row.marks; i += TN_TOKEN_THREADS) {
        tn_mark mark = ranking.marks[row.first_mark + i];
        if (mark.token / TN_LOGITS_SLICE == slice && mark.token < ranking.outputs)
            use(row.first_mark + i, mark);
    }
}

TN_DEVICE void remove_unlisted(const tn_ranking_arguments &ranking, const tn_prediction_row &row,
                               uint32_t slice, float *logits) {
    __shared__ bool is_listed[TN_LOGITS_SLICE];
#pragma unroll
    for (int i = 0; i < THREAD_LOGITS; i++) is_listed[threadIdx.x + i * TN_TOKEN_THREADS] = false;
    __syncthreads();
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < row.listed; i += TN_TOKEN_THREADS) {
        uint32_t token = ranking.shortlists[row.first_listed + i];
        if (token / TN_LOGITS_SLICE == slice) is_listed[token % TN_LOGITS_SLICE] = true;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < THREAD_LOGITS; i++) {
        uint32_t token = first_token(slice) + i * TN_TOKEN_THREADS;
        if (token < ranking.vocabulary && !is_listed[token % TN_LOGITS_SLICE])
            logits[token] = -INFINITY;
    }
    __syncthreads();
}

TN_KERNEL_RESIDENT(summarize_logits, TN_TOKEN_THREADS, 4, tn_ranking_arguments) {
    uint32_t slice = blockIdx.x;
    tn_prediction_row row = arguments.plan[blockIdx.y];
    float *logits = arguments.logits + (size_t)blockIdx.y * arguments.outputs;
    if (row.listed > 0) remove_unlisted(arguments, row, slice, logits);
    bool hides = false;
    for_marks(arguments, row, slice, [&](uint32_t index, tn_mark mark) {
        float logit = mark.token < arguments.vocabulary ? logits[mark.token] : -INFINITY;
        arguments.mark_scores[index] = logits[mark.token] = marked_logit(logit, mark, row.penalty);
        hides |= mark.action == TN_MARK_HIDE;
    });
    hides = __syncthreads_or(hides);

    float values[THREAD_LOGITS], sum = 0;
    load_slice(arguments, logits, slice, values);
    tn_candidate best = best_of(values, slice);
    float peak = best.score;
#pragma unroll
    for (int i = 0; i < THREAD_LOGITS; i++) sum += expf(values[i] - peak);
    sum = block_sum(peak > -INFINITY ? sum : 0);

    if (hides) {
        for_marks(arguments, row, slice, [&](uint32_t, tn_mark mark) {
            if (mark.action == TN_MARK_HIDE) logits[mark.token] = -INFINITY;
        });
        __syncthreads();
        load_slice(arguments, logits, slice, values);
        best = best_of(values, slice);
    }
    if (threadIdx.x == 0)
        arguments.summaries[blockIdx.y * arguments.slices + slice] = {peak, sum, best};
    if (row.logits_row == TN_NO_LOGITS) return;
    float *kept = arguments.kept_logits + (size_t)row.logits_row * arguments.outputs;
    kept += first_token(slice);
    int left = (int)arguments.outputs - first_token(slice);
#pragma unroll
    for (int i = 0; i < THREAD_LOGITS; i++)
        if (i * TN_TOKEN_THREADS < left) kept[i * TN_TOKEN_THREADS] = values[i];
}

/* A thread has every TN_TOKEN_THREADS-th summary, and no other thread touches those. */
TN_DEVICE tn_candidate best_of_own(const tn_slice_summary *summaries, uint32_t slices) {
    tn_candidate best = no_candidate();
#pragma unroll 1
    for (uint32_t slice = threadIdx.x; slice < slices; slice += TN_TOKEN_THREADS)
        if (is_better(summaries[slice].best, best)) best = summaries[slice].best;
    return best;
}

TN_KERNEL(rank_logits, TN_TOKEN_THREADS, tn_ranking_arguments) {
    uint32_t slices = arguments.slices;
    tn_prediction_row row = arguments.plan[blockIdx.x];
    const float *logits = arguments.logits + (size_t)blockIdx.x * arguments.outputs;
    tn_slice_summary *summaries = arguments.summaries + blockIdx.x * slices;

    float peak = -INFINITY, sum = 0;
#pragma unroll 1
    for (uint32_t slice = threadIdx.x; slice < slices; slice += TN_TOKEN_THREADS)
        peak = fmaxf(peak, summaries[slice].peak);
    peak = block_best({peak, 0}).score;
#pragma unroll 1
    for (uint32_t slice = threadIdx.x; slice < slices; slice += TN_TOKEN_THREADS)
        sum = fmaf(summaries[slice].sum, expf(summaries[slice].peak - peak), sum);
    float log_sum = logf(block_sum(sum));
    if (threadIdx.x == 0) arguments.normalizers[blockIdx.x] = peak + log_sum;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < row.marks; i += TN_TOKEN_THREADS) {
        float *score = &arguments.mark_scores[row.first_mark + i];
        *score = *score - peak - log_sum;
    }

    tn_candidate *candidates = arguments.candidates + (size_t)blockIdx.x * arguments.k;
#pragma unroll 1
    for (uint32_t rank = 0; rank < arguments.k; rank++) {
        tn_candidate best = block_best(best_of_own(summaries, slices));
        if (threadIdx.x == 0) candidates[rank] = {best.score - peak - log_sum, best.token};
        if (rank + 1 == arguments.k || !(best.score > -INFINITY)) continue;
        uint32_t slice = best.token / TN_LOGITS_SLICE;
        float values[THREAD_LOGITS];
        load_slice(arguments, logits, slice, values);
#pragma unroll
        for (uint32_t i = 0; i < THREAD_LOGITS; i++)
            if (!is_better(best, {values[i], first_token(slice) + i * TN_TOKEN_THREADS}))
                values[i] = -INFINITY;
        tn_candidate next = best_of(values, slice);
        if (threadIdx.x == slice % TN_TOKEN_THREADS) summaries[slice].best = next;
    }
}

/* One head of attention. Rows that share their keys go through a few at a time, so that each key
 * and value is loaded and widened once for all of them. */
#include "cpu/kernels.h"
#include "cpu/vector/exponential.h"

enum { MOST_QUERIES = REGISTERS / 8 };

typedef struct {
    uint8_t *const *slots;
    size_t keys;
    size_t key_offset, value_offset; /* bytes into a slot */
    size_t size;
    size_t score_stride;
} head_view;

TN_INLINE floats load_stored(const uint8_t *values, size_t index, bool half) {
    return half ? f_load_half((const uint16_t *)(const void *)values + index)
                : f_load((const float *)(const void *)values + index);
}

/* Fills LANES accumulators, `queries` by LANES / `queries` keys, and totals them all at once. */
TN_INLINE void score_keys(const head_view *head, const float *query, size_t query_stride,
                          size_t queries, bool half, float *scores) {
    const size_t span = LANES / queries;
    for (size_t first = 0; first < head->keys; first += span) {
        floats dots[LANES];
        TN_UNROLL
        for (size_t k = 0; k < span; k++) {
            const uint8_t *key = head->slots[tn_min(first + k, head->keys - 1)] + head->key_offset;
            TN_UNROLL
            for (size_t q = 0; q < queries; q++) dots[q * span + k] = f_set(0);
            for (size_t i = 0; i < head->size; i += LANES) {
                floats part = load_stored(key, i, half);
                TN_UNROLL
                for (size_t q = 0; q < queries; q++)
                    dots[q * span + k] =
                        f_fma(part, f_load(query + q * query_stride + i), dots[q * span + k]);
            }
        }
        float totals[LANES];
        f_store(totals, f_totals(dots));
        TN_UNROLL
        for (size_t q = 0; q < queries; q++)
            memcpy(scores + q * head->score_stride + first, totals + q * span,
                   span * sizeof(float));
    }
}

/* Leaves unnormalised weights in `scores`, and returns what to multiply their sum by. */
TN_INLINE float soften(float *scores, size_t keys, float scale, const float *bias) {
    size_t whole = keys / LANES * LANES, padded = tn_round_up(keys, LANES);
    for (size_t i = 0; i < whole; i += LANES)
        f_store(scores + i,
                f_fma(f_load(scores + i), f_set(scale), bias ? f_load(bias + i) : f_set(0)));
    for (size_t i = whole; i < padded; i++)
        scores[i] = i < keys ? fmaf(scores[i], scale, bias ? bias[i] : 0) : -INFINITY;

    floats peaks = f_set(-INFINITY), sum = f_set(0);
    for (size_t i = 0; i < padded; i += LANES) peaks = f_max(f_load(scores + i), peaks);
    floats peak = f_set(f_peak(peaks));
    for (size_t i = 0; i < padded; i += LANES) {
        floats weight = f_exp(f_subtract(f_load(scores + i), peak));
        f_store(scores + i, weight);
        sum = f_add(sum, weight);
    }
    return 1 / f_total(sum);
}

TN_INLINE void mix_values(const head_view *head, const float *weights, const float *inverses,
                          size_t queries, bool half, float *output, size_t output_stride) {
    for (size_t first = 0; first < head->size; first += (size_t)4 * LANES) {
        floats sums[MOST_QUERIES][4];
        TN_UNROLL
        for (size_t i = 0; i < queries * 4; i++) sums[i / 4][i % 4] = f_set(0);
        for (size_t key = 0; key < head->keys; key++) {
            const uint8_t *value = head->slots[key] + head->value_offset;
            TN_UNROLL
            for (size_t v = 0; v < 4; v++) {
                floats part = load_stored(value, first + v * LANES, half);
                TN_UNROLL
                for (size_t q = 0; q < queries; q++)
                    sums[q][v] =
                        f_fma(part, f_set(weights[q * head->score_stride + key]), sums[q][v]);
            }
        }
        TN_UNROLL
        for (size_t i = 0; i < queries * 4; i++)
            f_store(output + i / 4 * output_stride + first + i % 4 * LANES,
                    f_multiply(sums[i / 4][i % 4], f_set(inverses[i / 4])));
    }
}

TN_INLINE void attend_rows(const tn_attention *operation, const tn_attention_group *group,
                           size_t head_index, size_t size, size_t row, size_t queries, bool half,
                           float *scores) {
    size_t start = head_index * size, item = half ? sizeof(uint16_t) : sizeof(float);
    head_view head = {
        .slots = operation->slots.addresses + group->first_key,
        .keys = group->keys,
        .key_offset = operation->slots.offset + start * item,
        .value_offset = operation->slots.offset + (operation->heads * size + start) * item,
        .size = size,
        .score_stride = tn_round_up(group->keys, LANES),
    };
    tn_rows input = operation->queries, output = operation->output;
    score_keys(&head, input.values + (group->first_row + row) * input.stride + start, input.stride,
               queries, half, scores);
    float inverses[MOST_QUERIES];
    for (size_t q = 0; q < queries; q++) {
        size_t origin = (2 * head_index + 1) * operation->bias_span - (group->position + row + q);
        inverses[q] = soften(scores + q * head.score_stride, head.keys, operation->scale,
                             operation->bias ? operation->bias + origin : NULL);
    }
    mix_values(&head, scores, inverses, queries, half,
               output.values + (group->first_row + row) * output.stride + start, output.stride);
}

TN_INLINE void attend_group(const tn_attention *operation, const tn_attention_group *group,
                            size_t head, size_t size, bool half, float *scores) {
    size_t row = 0;
    for (; row + MOST_QUERIES <= group->rows; row += MOST_QUERIES)
        attend_rows(operation, group, head, size, row, MOST_QUERIES, half, scores);
    for (; row < group->rows; row++)
        attend_rows(operation, group, head, size, row, 1, half, scores);
}

static void attend(const tn_attention *operation, const tn_attention_group *group, size_t head,
                   float *scores) {
    size_t size = operation->head_size;
    if (size % ((size_t)4 * LANES) != 0)
        tn_portable_kernels.attend(operation, group, head, scores);
    else if (!operation->slots.half)
        attend_group(operation, group, head, size, false, scores);
    else if (size == 64) /* nearly every model's: worth having unrolled */
        attend_group(operation, group, head, 64, true, scores);
    else
        attend_group(operation, group, head, size, true, scores);
}

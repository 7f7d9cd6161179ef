/* Attention for some heads of one group. In a batch the keys and values come from memory, a slot
 * here and a slot there, so they are read a block of slots at a time, across the heads, while the
 * next block is fetched. Rows that share their keys go through a few at a time, so that each key
 * and value is loaded and widened once for all of them. */
#include "cpu/kernels.h"
#include "cpu/vector/softmax.h"

enum { MOST_QUERIES = REGISTERS / 8 };

/* `queries` rows of a group, and the heads that are taken together. */
typedef struct {
    const uint8_t *const *stored; /* see tn_heads */
    size_t keys;
    size_t first_head, end_head;
    size_t size;    /* of a head */
    size_t vectors; /* of a head, that are taken together: up to 4 */
    size_t queries;
    bool half;
    float *scores; /* [head - first_head][query][score_stride] */
    size_t score_stride;
} attention_tile;

TN_INLINE float *scores_of(const attention_tile *tile, size_t head, size_t query) {
    return tile->scores + ((head - tile->first_head) * tile->queries + query) * tile->score_stride;
}

/* Loads part of one stored row, and asks for the same part of the row a block later. */
TN_INLINE floats load_stored(const attention_tile *tile, size_t row, size_t index, size_t vector) {
    size_t item = tile->half ? sizeof(uint16_t) : sizeof(float);
    size_t offset = (index + vector * LANES) * item;
    if (vector * LANES * item % 64 == 0) prefetch(tile->stored[row + TN_KEY_BLOCK] + offset);
    const void *values = tile->stored[row] + offset;
    return tile->half ? f_load_half(values) : f_load(values);
}

/* Fills LANES accumulators, `queries` by LANES / `queries` keys, and totals them all at once. */
TN_INLINE void score_span(const attention_tile *tile, tn_rows query, size_t head, size_t first) {
    const size_t queries = tile->queries, span = LANES / queries;
    floats dots[LANES];
    TN_UNROLL
    for (size_t i = 0; i < LANES; i++) dots[i] = f_set(0);
    for (size_t i = head * tile->size; i < (head + 1) * tile->size; i += tile->vectors * LANES) {
        TN_UNROLL
        for (size_t k = 0; k < span; k++) {
            if (first + k >= tile->keys) continue;
            TN_UNROLL
            for (size_t v = 0; v < tile->vectors; v++) {
                floats part = load_stored(tile, first + k, i, v);
                TN_UNROLL
                for (size_t q = 0; q < queries; q++)
                    dots[q * span + k] =
                        f_fma(part, f_load(query.values + q * query.stride + i + v * LANES),
                              dots[q * span + k]);
            }
        }
    }
    float totals[LANES];
    f_store(totals, f_totals(dots));
    TN_UNROLL
    for (size_t q = 0; q < queries; q++)
        memcpy(scores_of(tile, head, q) + first, totals + q * span, span * sizeof(float));
}

TN_INLINE void soften(float *scores, size_t keys, float scale, const float *bias) {
    floats peaks = f_set(-INFINITY), sum = f_set(0);
    for (size_t i = 0; i < keys; i += LANES) {
        size_t count = tn_min(LANES, keys - i);
        floats score = f_fma(f_load_first(scores + i, count, -INFINITY), f_set(scale),
                             bias ? f_load_first(bias + i, count, 0) : f_set(0));
        f_store(scores + i, score);
        peaks = f_max(score, peaks);
    }
    floats peak = f_set(f_peak(peaks));
    for (size_t i = 0; i < keys; i += LANES) {
        floats weight = f_exp(f_subtract(f_load(scores + i), peak));
        f_store(scores + i, weight);
        sum = f_add(sum, weight);
    }
    floats inverse = f_set(1 / f_total(sum));
    for (size_t i = 0; i < keys; i += LANES)
        f_store(scores + i, f_multiply(f_load(scores + i), inverse));
}

/* Adds the values of keys `first` to `end` to one head's output. */
TN_INLINE void mix_values(const attention_tile *tile, tn_rows output, size_t head, size_t first,
                          size_t end) {
    const size_t queries = tile->queries, vectors = tile->vectors;
    const float *weights = scores_of(tile, head, 0);
    for (size_t i = head * tile->size; i < (head + 1) * tile->size; i += tile->vectors * LANES) {
        floats sums[MOST_QUERIES * 4];
        TN_UNROLL
        for (size_t j = 0; j < queries * vectors; j++)
            sums[j] =
                first == 0
                    ? f_set(0)
                    : f_load(output.values + j / vectors * output.stride + i + j % vectors * LANES);
        for (size_t key = first; key < end; key++) {
            TN_UNROLL
            for (size_t v = 0; v < tile->vectors; v++) {
                floats part = load_stored(tile, tile->keys + key, i, v);
                TN_UNROLL
                for (size_t q = 0; q < queries; q++)
                    sums[q * vectors + v] = f_fma(
                        part, f_set(weights[q * tile->score_stride + key]), sums[q * vectors + v]);
            }
        }
        TN_UNROLL
        for (size_t j = 0; j < queries * vectors; j++)
            f_store(output.values + j / vectors * output.stride + i + j % vectors * LANES, sums[j]);
    }
}

TN_INLINE void attend_rows(const tn_attention *operation, const tn_attention_group *group,
                           attention_tile tile, size_t row, size_t queries) {
    tile.queries = queries;
    tn_rows query = operation->queries, output = operation->output;
    query.values += (group->first_row + row) * query.stride;
    output.values += (group->first_row + row) * output.stride;

    for (size_t block = 0; block < tile.keys; block += TN_KEY_BLOCK)
        for (size_t head = tile.first_head; head < tile.end_head; head++)
            for (size_t key = block; key < tn_min(block + TN_KEY_BLOCK, tile.keys);
                 key += LANES / queries)
                score_span(&tile, query, head, key);
    for (size_t head = tile.first_head; head < tile.end_head; head++)
        for (size_t q = 0; q < queries; q++) {
            size_t origin = (2 * head + 1) * operation->bias_span - (group->position + row + q);
            soften(scores_of(&tile, head, q), tile.keys, operation->scale,
                   operation->bias ? operation->bias + origin : NULL);
        }
    for (size_t block = 0; block < tile.keys; block += TN_KEY_BLOCK)
        for (size_t head = tile.first_head; head < tile.end_head; head++)
            mix_values(&tile, output, head, block, tn_min(block + TN_KEY_BLOCK, tile.keys));
}

TN_INLINE void attend_group(const tn_attention *operation, const tn_heads *heads, size_t size,
                            size_t vectors, bool half) {
    const tn_attention_group *group = heads->group;
    attention_tile tile = {.stored = heads->stored,
                           .keys = group->keys,
                           .size = size,
                           .vectors = vectors,
                           .half = half,
                           .scores = heads->scratch,
                           .score_stride = tn_round_up(group->keys, LANES)};
    /* Many rows go over the same keys again and again, and one head's fit the nearest cache. */
    size_t together = group->rows > TN_MAX_QUERIES ? 1 : heads->end - heads->first;
    for (tile.first_head = heads->first; tile.first_head < heads->end;
         tile.first_head += together) {
        tile.end_head = tile.first_head + together;
        size_t row = 0;
        for (; row + MOST_QUERIES <= group->rows; row += MOST_QUERIES)
            attend_rows(operation, group, tile, row, MOST_QUERIES);
        for (; row < group->rows; row++) attend_rows(operation, group, tile, row, 1);
    }
}

static void attend(const tn_attention *operation, const tn_heads *heads) {
    size_t size = operation->head_size;
    bool half = operation->slots.half;
    /* Nearly every model has one of the first three sizes: worth having unrolled. */
    if (half && size == 64)
        attend_group(operation, heads, 64, 4, true);
    else if (half && size == 32)
        attend_group(operation, heads, 32, tn_min(4, 32 / LANES), true);
    else if (half && size == 48)
        attend_group(operation, heads, 48, 3, true);
    else if (size % ((size_t)4 * LANES) != 0)
        tn_portable_kernels.attend(operation, heads);
    else if (half)
        attend_group(operation, heads, size, 4, true);
    else
        attend_group(operation, heads, size, 4, false);
}

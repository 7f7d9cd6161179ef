/* One row against scattered outputs of a table, a few at a time. Their weights come from a far
 * cache or from memory, so each is asked for some outputs before its turn. */
#include "cpu/kernels.h"

enum { OUTPUTS_AT_ONCE = 4, OUTPUTS_AHEAD = 24 };

/* Past the end of the list, its last output stands in. */
TN_INLINE tn_table_row row_at(const tn_lookup *lookup, size_t index, size_t depth) {
    return tn_table_row_of(lookup->panels, lookup->outputs[tn_min(index, lookup->count - 1)],
                           depth);
}

TN_INLINE void look_up_as(const tn_lookup lookup, size_t depth, const uint8_t *codes,
                          size_t chunk_stride) {
    for (size_t first = 0; first < lookup.count; first += OUTPUTS_AT_ONCE) {
        ints sums[OUTPUTS_AT_ONCE];
        const tn_table_entry *entries[OUTPUTS_AT_ONCE];
        TN_UNROLL
        for (size_t i = 0; i < OUTPUTS_AT_ONCE; i++) {
            tn_table_row row = row_at(&lookup, first + i, depth),
                         later = row_at(&lookup, first + i + OUTPUTS_AHEAD, depth);
            prefetch_near(later.entry);
            entries[i] = row.entry;
            sums[i] = i_set(0);
            TN_UNROLL_BY_FOUR
            for (size_t chunk = 0; chunk < depth / TN_DEPTH_UNIT; chunk++) {
                prefetch_near(later.codes + chunk * TN_DEPTH_UNIT);
                TN_UNROLL
                for (size_t at = 0; at < TN_DEPTH_UNIT; at += sizeof(ints)) {
                    sums[i] = i_dot(sums[i], i_load(codes + chunk * chunk_stride + at),
                                    i_load(row.codes + chunk * TN_DEPTH_UNIT + at));
                    TN_KEEP_IN_ORDER(sums[i]);
                }
            }
        }
        int32_t totals[OUTPUTS_AT_ONCE];
        i_store_four_totals(totals, sums);
        TN_UNROLL
        for (size_t i = 0; i < OUTPUTS_AT_ONCE; i++)
            if (first + i < lookup.count)
                lookup.results[first + i] = (float)(totals[i] + entries[i]->offset) *
                                                (lookup.row_scale * entries[i]->scale) +
                                            entries[i]->bias;
    }
}

static void look_up(const tn_lookup *lookup) {
    enum { SMALL = 256 }; /* a row that the registers can hold */
    if (lookup->depth != SMALL) {
        look_up_as(*lookup, lookup->depth, lookup->activations, lookup->chunk_stride);
        return;
    }
    _Alignas(64) uint8_t codes[SMALL];
    for (size_t chunk = 0; chunk < SMALL / TN_DEPTH_UNIT; chunk++)
        memcpy(codes + chunk * TN_DEPTH_UNIT, lookup->activations + chunk * lookup->chunk_stride,
               TN_DEPTH_UNIT);
    look_up_as(*lookup, SMALL, codes, TN_DEPTH_UNIT);
}

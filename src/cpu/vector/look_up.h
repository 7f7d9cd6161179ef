/* One row against scattered outputs of a table. Their weights come from a far cache or from memory,
 * so each is asked for some outputs before its turn. */
#include "cpu/kernels.h"

enum { OUTPUTS_AHEAD = 8 };

static void look_up(const tn_lookup *given) {
    const tn_lookup lookup = *given;
    for (size_t i = 0; i < lookup.count; i++) {
        tn_table_row row = tn_table_row_of(lookup.panels, lookup.outputs[i], lookup.depth);
        tn_table_row later = tn_table_row_of(
            lookup.panels, lookup.outputs[tn_min(i + OUTPUTS_AHEAD, lookup.count - 1)],
            lookup.depth);
        prefetch_near(later.entry);
        const uint8_t *codes = lookup.activations;
        ints sums = i_set(0);
        for (size_t depth = 0; depth < lookup.depth; depth += TN_DEPTH_UNIT) {
            prefetch_near(later.codes + depth);
            TN_UNROLL
            for (size_t at = 0; at < TN_DEPTH_UNIT; at += sizeof sums)
                sums = i_dot(sums, i_load(codes + at), i_load(row.codes + depth + at));
            codes += lookup.chunk_stride;
        }
        lookup.results[i] =
            (float)(i_total(sums) + row.entry->offset) * (lookup.row_scale * row.entry->scale) +
            row.entry->bias;
    }
}

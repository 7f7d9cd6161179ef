/* A tile of the matrix product. The accumulators are `rows` by `vectors` registers; where that is
 * less than a panel's width, the panel is gone through in several passes. */
#ifndef TN_CPU_VECTOR_MULTIPLY_H
#define TN_CPU_VECTOR_MULTIPLY_H

#include "cpu/kernels.h"

enum { PANEL_VECTORS = TN_PANEL / LANES, GROUP_BYTES = 4 * TN_PANEL };

/* Few rows leave registers for the whole width, so memory is read once and in order. */
TN_INLINE size_t vectors_for(size_t rows) {
    return rows * PANEL_VECTORS <= REGISTERS / 2 ? PANEL_VECTORS : 2;
}

TN_INLINE ints broadcast_group(const uint8_t *codes) {
    int32_t group;
    memcpy(&group, codes, sizeof group);
    return i_set(group);
}

/* Scales the sums of `vectors` registers of outputs, from output `first` on. */
TN_INLINE void store_sums(const tn_tile *tile, size_t rows, size_t first, size_t vectors,
                          ints sums[][PANEL_VECTORS]) {
    const tn_panel_header *header = (const void *)tile->panel;
    const float *row_scales = tile->row_scales;
    float *output = tile->output + first;
    const size_t stride = tile->output_stride;
    TN_UNROLL
    for (size_t row = 0; row < rows; row++) {
        floats row_scale = f_set(row_scales[row]);
        TN_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            floats scale = f_multiply(row_scale, f_load(header->scales + first + v * LANES));
            f_store(output + row * stride + v * LANES,
                    f_add(f_multiply(f_from_ints(sums[row][v]), scale),
                          f_load(header->bias + first + v * LANES)));
        }
    }
}

TN_INLINE void multiply_codes(const tn_tile *tile, size_t rows, bool nibbles) {
    const size_t vectors = vectors_for(rows), passes = PANEL_VECTORS / vectors;
    const size_t groups = nibbles ? 2 : 1; /* of four depths, in one stored vector */
    const tn_panel_header *header = (const void *)tile->panel;
    const uint8_t *ahead = tile->prefetch;
    const size_t ahead_step = tn_divide_up(tile->prefetch_bytes * 2 * groups, tile->depth * passes);

    for (size_t first = 0; first < TN_PANEL; first += vectors * LANES) {
        ints sums[TILE_ROWS][PANEL_VECTORS];
        TN_UNROLL
        for (size_t row = 0; row < rows; row++) {
            TN_UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[row][v] = i_load(header->offsets + first + v * LANES);
        }

        const uint8_t *stored = (const uint8_t *)(header + 1) + first * 4;
        const uint8_t *codes = tile->activations;
        for (size_t depth = 0; depth < tile->depth; depth += 4 * groups, stored += GROUP_BYTES) {
            prefetch(ahead);
            prefetch(ahead + ahead_step);
            ahead += 2 * ahead_step;
            TN_UNROLL
            for (size_t group = 0; group < groups; group++) {
                ints weights[PANEL_VECTORS];
                TN_UNROLL
                for (size_t v = 0; v < vectors; v++) {
                    weights[v] = i_load(stored + v * LANES * 4);
                    if (nibbles)
                        weights[v] = i_expand_nibbles(weights[v], (int)group, tn_int4_levels);
                }
                TN_UNROLL
                for (size_t row = 0; row < rows; row++) {
                    ints four = broadcast_group(codes + row * TN_DEPTH_UNIT + group * 4);
                    TN_UNROLL
                    for (size_t v = 0; v < vectors; v++)
                        sums[row][v] = i_dot(sums[row][v], four, weights[v]);
                }
            }
            codes += 4 * groups;
            if ((depth + 4 * groups) % TN_DEPTH_UNIT == 0)
                codes += tile->chunk_stride - TN_DEPTH_UNIT;
        }

        store_sums(tile, rows, first, vectors, sums);
    }
}

/* One row has so little to do for each weight that the loop's own instructions count. */
TN_INLINE void multiply_one_row(const tn_tile *tile) {
    const tn_panel_header *header = (const void *)tile->panel;
    const uint8_t *stored = (const uint8_t *)(header + 1), *codes = tile->activations;
    const uint8_t *ahead = tile->prefetch;
    ints sums[1][PANEL_VECTORS];
    TN_UNROLL
    for (size_t v = 0; v < PANEL_VECTORS; v++) sums[0][v] = i_load(header->offsets + v * LANES);
    for (size_t depth = 0; depth < tile->depth;
         depth += TN_DEPTH_UNIT, codes += tile->chunk_stride) {
        TN_UNROLL
        for (size_t at = 0; at < TN_DEPTH_UNIT;
             at += 4, stored += GROUP_BYTES, ahead += GROUP_BYTES) {
            prefetch(ahead);
            prefetch(ahead + 64);
            ints four = broadcast_group(codes + at);
            TN_UNROLL
            for (size_t v = 0; v < PANEL_VECTORS; v++) {
                sums[0][v] = i_dot(sums[0][v], four, i_load(stored + v * sizeof(ints)));
                TN_KEEP_IN_ORDER(sums[0][v]);
            }
        }
    }
    store_sums(tile, 1, 0, PANEL_VECTORS, sums);
}

TN_INLINE void multiply_floats(const tn_tile *tile, size_t rows) {
    const size_t vectors = vectors_for(rows), passes = PANEL_VECTORS / vectors;
    const tn_panel_header *header = (const void *)tile->panel;
    const uint8_t *ahead = tile->prefetch;
    const size_t ahead_step = tn_divide_up(tile->prefetch_bytes, 2 * tile->depth * passes);

    for (size_t first = 0; first < TN_PANEL; first += vectors * LANES) {
        floats sums[TILE_ROWS][PANEL_VECTORS];
        TN_UNROLL
        for (size_t row = 0; row < rows; row++) {
            TN_UNROLL
            for (size_t v = 0; v < vectors; v++) sums[row][v] = f_set(0);
        }

        const float *stored = (const float *)(const void *)(header + 1) + first;
        const float *values = tile->activations;
        for (size_t depth = 0; depth < tile->depth; depth++, stored += TN_PANEL) {
            prefetch(ahead);
            prefetch(ahead + ahead_step);
            ahead += 2 * ahead_step;
            TN_UNROLL
            for (size_t row = 0; row < rows; row++) {
                floats value = f_set(values[row * TN_DEPTH_UNIT]);
                TN_UNROLL
                for (size_t v = 0; v < vectors; v++)
                    sums[row][v] = f_fma(value, f_load(stored + v * LANES), sums[row][v]);
            }
            values++;
            if ((depth + 1) % TN_DEPTH_UNIT == 0) values += tile->chunk_stride - TN_DEPTH_UNIT;
        }

        TN_UNROLL
        for (size_t row = 0; row < rows; row++) {
            TN_UNROLL
            for (size_t v = 0; v < vectors; v++)
                f_store(tile->output + row * tile->output_stride + first + v * LANES,
                        f_add(sums[row][v], f_load(header->bias + first + v * LANES)));
        }
    }
}

TN_INLINE void multiply_rows(const tn_tile *tile, size_t rows, tn_weight_type type) {
    if (rows > TILE_ROWS) return;
    if (type == TN_WEIGHTS_F32)
        multiply_floats(tile, rows);
    else if (type == TN_WEIGHTS_INT8 && rows == 1)
        multiply_one_row(tile);
    else
        multiply_codes(tile, rows, type == TN_WEIGHTS_INT4);
}

TN_INLINE void multiply(const tn_tile *tile, tn_weight_type type) {
    switch (tile->rows) {
    case 1: multiply_rows(tile, 1, type); break;
    case 2: multiply_rows(tile, 2, type); break;
    case 3: multiply_rows(tile, 3, type); break;
    case 4: multiply_rows(tile, 4, type); break;
    case 5: multiply_rows(tile, 5, type); break;
    case 6: multiply_rows(tile, 6, type); break;
    case 7: multiply_rows(tile, 7, type); break;
    case 8: multiply_rows(tile, 8, type); break;
    case 9: multiply_rows(tile, 9, type); break;
    case 10: multiply_rows(tile, 10, type); break;
    case 11: multiply_rows(tile, 11, type); break;
    default: multiply_rows(tile, TN_MAX_TILE_ROWS, type); break;
    }
}

static void multiply_f32(const tn_tile *tile) {
    multiply(tile, TN_WEIGHTS_F32);
}

static void multiply_int8(const tn_tile *tile) {
    multiply(tile, TN_WEIGHTS_INT8);
}

static void multiply_int4(const tn_tile *tile) {
    multiply(tile, TN_WEIGHTS_INT4);
}

#endif

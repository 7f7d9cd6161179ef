/* The operations that take each row by itself. */
#include "cpu/stream.h"

typedef struct {
    const tn_cpu_stream *stream;
    const tn_embed *operation;
} embed_work;

/* The table is read from its packed panels, so an output layer tied to it needs no second copy. */
static void unpack_row(tn_matrix table, uint32_t token, float *values) {
    const uint8_t *panel = tn_panel_of(table, token);
    size_t output = token % TN_PANEL, depth = tn_padded_depth(table.depth);
    if (table.type == TN_WEIGHTS_F32) {
        for (size_t i = 0; i < depth; i++) values[i] = tn_panel_weight(panel, output, i);
        return;
    }
    float scale = ((const tn_panel_header *)(const void *)panel)->scales[output];
    if (table.type == TN_WEIGHTS_INT8_TABLE) {
        const int8_t *codes = tn_panel_row(panel, output, depth);
        for (size_t i = 0; i < depth; i++) values[i] = (float)codes[i] * scale;
    } else {
        for (size_t group = 0; group < depth; group += 4)
            for (size_t i = group; i < group + 4; i++)
                values[i] = (float)tn_panel_code(panel, table.type, output, i) * scale;
    }
    tn_unrotate(values, depth);
    for (size_t i = 0; table.column_scales && i < table.depth; i++)
        values[i] *= table.column_scales[i];
}

static void embed_row(const void *context, size_t row, size_t member) {
    const embed_work *work = context;
    const tn_embed *operation = work->operation;
    tn_placed_token placed = operation->tokens[row];
    size_t width = operation->table.depth;
    float *values = tn_cpu_scratch(work->stream, member);
    if (placed.token == TN_NO_EMBEDDING)
        memset(values, 0, width * sizeof *values);
    else
        unpack_row(operation->table, placed.token, values);

    float *output = operation->output.values + row * operation->output.stride;
    for (size_t i = 0; i < width; i++) output[i] = values[i] * operation->scale;
    for (size_t i = 0; operation->positions && i < width; i++)
        output[i] += operation->positions[placed.position * width + i];
    /* Residual connections add whole panels, so the padding must hold numbers. */
    memset(output + width, 0, (operation->output.stride - width) * sizeof *output);
}

void tn_cpu_embed(tn_cpu_stream *stream, const tn_embed *operation) {
    size_t depth = tn_padded_depth(operation->table.depth);
    if (tn_cpu_reserve_for_members(stream, depth * sizeof(float)))
        tn_team_run(stream->team, operation->rows, embed_row, &(embed_work){stream, operation});
}

typedef struct {
    const tn_kernels *kernels;
    const tn_normalize *operation;
} normalize_work;

static void normalize_row(const void *context, size_t row, size_t member) {
    (void)member;
    const normalize_work *work = context;
    const tn_normalize *operation = work->operation;
    float *values = operation->values.values + row * operation->values.stride;
    work->kernels->normalize(values, operation->width, &operation->norm, values);
}

void tn_cpu_normalize(tn_cpu_stream *stream, const tn_normalize *operation) {
    tn_cpu_for_rows(stream, operation->rows, operation->width, normalize_row,
                    &(normalize_work){stream->kernels, operation});
}

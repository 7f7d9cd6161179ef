#include "cpu/product.h"

typedef struct {
    tn_linear operation;
    tn_product product;
    size_t panels;
} linear_work;

static void store_in_slots(const linear_work *work, const tn_sweep *sweep, const float *tile,
                           size_t column) {
    const tn_slots *slots = &work->operation.slots;
    for (size_t row = 0; row < sweep->tile.rows; row++, tile += TN_PANEL) {
        void *slot = slots->addresses[sweep->first_row + row] + slots->offset;
        if (slots->half)
            work->product.kernels->store_half(tile, (uint16_t *)slot + column);
        else
            memcpy((float *)slot + column, tile, TN_PANEL * sizeof *tile);
    }
}

static void run_panel(const void *context, size_t index, size_t member) {
    (void)member;
    const linear_work *work = context;
    const tn_linear *operation = &work->operation;
    const tn_product *product = &work->product;
    size_t panel = index % work->panels, column = panel * TN_PANEL;
    bool stored = operation->slots.addresses && column >= operation->first_stored;
    tn_epilogue epilogue = {operation->activation, operation->gated, operation->accumulate};
    tn_rows output = operation->output;

    _Alignas(64) float tile[TN_MAX_TILE_ROWS * TN_PANEL];
    tn_sweep sweep = tn_sweep_begin(product, index / work->panels, panel);
    while (tn_sweep_next(product, &sweep)) {
        tn_sweep_multiply(product, &sweep, tile, TN_PANEL);
        if (stored)
            store_in_slots(work, &sweep, tile, column - operation->first_stored);
        else
            product->kernels->finish_tile(tile, sweep.tile.rows, epilogue,
                                          output.values + sweep.first_row * output.stride +
                                              (epilogue.gated ? column / 2 : column),
                                          output.stride);
    }
}

void tn_cpu_linear(tn_cpu_stream *stream, const tn_linear *operation) {
    linear_work work = {.operation = *operation, .panels = operation->weights.outputs / TN_PANEL};
    tn_product_input input = {
        .values = operation->input, .rows = operation->rows, .norm = operation->norm, .scale = 1};
    if (tn_product_prepare(stream, &input, operation->weights, SIZE_MAX, &work.product))
        tn_team_run(stream->team, work.product.blocks * work.panels, run_panel, &work);
}

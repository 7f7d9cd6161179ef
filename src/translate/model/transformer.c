#include "translate/model/transformer.h"

/* One stack's pass, with every pointer on the device. */
typedef struct {
    const tn_device_table *device;
    tn_stream *stream;
    const tn_pass *pass;
    const tn_stack_spec *stack;
    const tn_stack_weights *weights;
    size_t width, rows;
    bool half;
    void *lists[TN_LISTS];
    tn_rows state, queries, attended, hidden;
    uint8_t *extra;
} forward;

static bool stores_half(const tenure_model *model) {
    return model->recipe->precision != TENURE_PRECISION_F32;
}

static size_t layer_bytes(const tenure_model *model, const tn_stack_spec *stack) {
    return tn_stored_width(stack) * (stores_half(model) ? sizeof(uint16_t) : sizeof(float));
}

/* An odd number of cache lines, so that the same part of many rows does not compete for one set. */
static size_t staggered(size_t bytes) {
    return tn_round_up(bytes, 64) | 64;
}

size_t tn_transformer_slot_bytes(const tenure_model *model) {
    const tn_stack_spec *decoder = &model->packed.spec.decoder;
    return staggered(decoder->layers * layer_bytes(model, decoder));
}

tenure_status tn_transformer_init(tn_transformer *transformer, tn_scope *scope,
                                  const tenure_model *model, tenure_error *error) {
    *transformer = (tn_transformer){
        .model = model,
        .arena = {.owner = scope, .name = "activations"},
        .results = {.scope = scope, .name = "predictions"},
    };
    tn_device *device = model->runtime->device;
    return device->table->create_stream(device, scope, &transformer->stream, error);
}

/* Divides the arena among the pass's lists, its activations and `extra_bytes` more. */
static tenure_status lay_out(tn_transformer *transformer, const tn_pass *pass, bool is_encoder,
                             size_t extra_bytes, forward *run, tenure_error *error) {
    const tenure_model *model = transformer->model;
    const tn_spec *spec = &model->packed.spec;
    *run = (forward){
        .device = model->runtime->device->table,
        .stream = transformer->stream,
        .pass = pass,
        .stack = is_encoder ? &spec->encoder : &spec->decoder,
        .weights = is_encoder ? &model->weights.encoder : &model->weights.decoder,
        .width = spec->width,
        .rows = TN_PASS_COUNT(pass, TN_LIST_TOKENS, tn_placed_token),
        .half = stores_half(model),
    };
    tn_rows *activations[] = {&run->state, &run->queries, &run->attended, &run->hidden};
    size_t inner = tn_inner_width(run->stack);
    size_t widths[] = {spec->width, inner, inner, run->stack->feed_forward}, total = extra_bytes;
    for (size_t i = 0; i < TN_COUNT(widths); i++) {
        activations[i]->stride =
            staggered(tn_round_up(widths[i], TN_PANEL) * sizeof(float)) / sizeof(float);
        total += run->rows * activations[i]->stride * sizeof(float);
    }
    for (size_t i = 0; i < TN_LISTS; i++) total += tn_round_up(pass->lists[i].size, 64);
    TN_TRY(tn_device_buffer_reserve(model->runtime->device, &transformer->arena, total, error));

    uint8_t *next = transformer->arena.address;
    for (size_t i = 0; i < TN_COUNT(widths); i++) {
        activations[i]->values = (float *)(void *)next;
        next += run->rows * activations[i]->stride * sizeof(float);
    }
    for (size_t i = 0; i < TN_LISTS; i++) {
        run->lists[i] = next;
        next += tn_round_up(pass->lists[i].size, 64);
    }
    run->extra = next;
    return TENURE_OK;
}

static void normalize_state(const forward *run, tn_norm norm) {
    if (norm.gain)
        run->device->normalize(run->stream,
                               &(tn_normalize){run->state, run->rows, run->width, norm});
}

static void begin_with_embeddings(const forward *run) {
    run->device->begin(run->stream);
    for (size_t i = 0; i < TN_LISTS; i++)
        run->device->upload(run->stream, run->lists[i], run->pass->lists[i].data,
                            run->pass->lists[i].size);
    run->device->embed(run->stream, &(tn_embed){.table = run->weights->embeddings,
                                                .tokens = run->lists[TN_LIST_TOKENS],
                                                .rows = run->rows,
                                                .scale = run->stack->embedding_scale,
                                                .positions = run->weights->positions,
                                                .output = run->state});
    normalize_state(run, run->weights->embedding_norm);
}

/* A block reads the state through its first product and adds to it through its last. Its norm goes
 * before the one or after the other. */
static tn_linear block_input(const forward *run, tn_norm norm, tn_matrix weights, tn_rows output) {
    return (tn_linear){.input = run->state,
                       .rows = run->rows,
                       .norm = run->stack->pre_norm ? norm : (tn_norm){0},
                       .weights = weights,
                       .output = output};
}

static void block_output(const forward *run, tn_norm norm, tn_matrix weights, tn_rows input) {
    run->device->linear(run->stream, &(tn_linear){.input = input,
                                                  .rows = run->rows,
                                                  .weights = weights,
                                                  .accumulate = true,
                                                  .output = run->state});
    if (!run->stack->pre_norm) normalize_state(run, norm);
}

/* Self-attention stores each row's keys and values in `store`; cross-attention has nothing to
 * store. */
static void attention_block(const forward *run, const tn_attention_weights *weights, void *store,
                            size_t offset) {
    const tn_stack_spec *stack = run->stack;
    tn_linear input = block_input(run, weights->norm, weights->input, run->queries);
    input.slots = (tn_slots){store, offset, run->half};
    input.first_stored = tn_round_up(tn_inner_width(stack), TN_PANEL);
    run->device->linear(run->stream, &input);

    tn_list groups = store ? TN_LIST_SELF_GROUPS : TN_LIST_CROSS_GROUPS;
    run->device->attention(
        run->stream,
        &(tn_attention){.queries = run->queries,
                        .groups = run->lists[groups],
                        .group_count = TN_PASS_COUNT(run->pass, groups, tn_attention_group),
                        .most_keys = run->pass->most_keys,
                        .slots = {run->lists[TN_LIST_KEYS], offset, run->half},
                        .heads = stack->heads,
                        .head_size = stack->head_size,
                        .scale = stack->query_scale,
                        .bias = store ? run->weights->attention_bias : NULL,
                        .bias_span = stack->max_positions,
                        .output = run->attended});
    block_output(run, weights->norm, weights->output, run->attended);
}

static void feed_forward_block(const forward *run, const tn_layer_weights *layer) {
    tn_linear up = block_input(run, layer->feed_forward_norm, layer->up, run->hidden);
    up.activation = (tn_activation)run->stack->activation;
    up.gated = run->stack->gated;
    run->device->linear(run->stream, &up);
    block_output(run, layer->feed_forward_norm, layer->down, run->hidden);
}

tenure_status tn_transformer_encode(tn_transformer *transformer, tn_pass *pass,
                                    tenure_error *error) {
    /* The encoder's own keys last for one layer, so they live in the arena. */
    const tenure_model *model = transformer->model;
    size_t rows = TN_PASS_COUNT(pass, TN_LIST_TOKENS, tn_placed_token);
    size_t row_bytes = staggered(layer_bytes(model, &model->packed.spec.encoder));
    tn_buffer *keys = &pass->lists[TN_LIST_KEYS];
    forward run;
    TN_TRY(tn_buffer_append(keys, NULL, rows * sizeof(uint8_t *), error));
    TN_TRY(lay_out(transformer, pass, true, rows * row_bytes, &run, error));
    for (size_t row = 0; row < rows; row++)
        TN_ITEMS(*keys, uint8_t *)[row] = run.extra + row * row_bytes;

    begin_with_embeddings(&run);
    for (size_t i = 0; i < run.stack->layers; i++) {
        attention_block(&run, &run.weights->layers[i].self, run.lists[TN_LIST_KEYS], 0);
        feed_forward_block(&run, &run.weights->layers[i]);
    }
    run.device->linear(run.stream, &(tn_linear){.input = run.state,
                                                .rows = rows,
                                                .norm = run.weights->final_norm,
                                                .weights = model->weights.memory,
                                                .slots = {run.lists[TN_LIST_SLOTS], 0, run.half}});
    return run.device->finish(run.stream, error);
}

/* Where each result starts, in one block that is downloaded whole. */
typedef struct {
    size_t mark_scores, normalizers, logits, end;
} result_offsets;

static result_offsets place_results(const tn_pass *pass, size_t outputs) {
    size_t rows = TN_PASS_COUNT(pass, TN_LIST_PREDICTIONS, tn_prediction_row);
    result_offsets at = {.mark_scores = rows * pass->k * sizeof(tn_candidate)};
    at.normalizers = at.mark_scores + TN_PASS_COUNT(pass, TN_LIST_MARKS, tn_mark) * sizeof(float);
    at.logits = at.normalizers + rows * sizeof(float);
    at.end = at.logits + pass->logits_rows * outputs * sizeof(float);
    return at;
}

static float *floats_at(uint8_t *block, size_t offset) {
    return (float *)(void *)(block + offset);
}

tenure_status tn_transformer_decode(tn_transformer *transformer, const tn_pass *pass,
                                    tn_predictions *out_predictions, tenure_error *error) {
    const tenure_model *model = transformer->model;
    tn_matrix output = model->weights.output;
    result_offsets at = place_results(pass, output.outputs);
    forward run;
    TN_TRY(tn_buffer_reserve(&transformer->results, at.end, error));
    TN_TRY(lay_out(transformer, pass, false, at.end, &run, error));

    begin_with_embeddings(&run);
    for (size_t i = 0; i < run.stack->layers; i++) {
        const tn_layer_weights *layer = &run.weights->layers[i];
        size_t offset = i * layer_bytes(model, run.stack);
        attention_block(&run, &layer->self, run.lists[TN_LIST_SLOTS], offset);
        attention_block(&run, &layer->cross, NULL, offset);
        feed_forward_block(&run, layer);
    }
    run.device->predict(
        run.stream,
        &(tn_predict){.input = run.state,
                      .norm = run.weights->final_norm,
                      .input_scale = model->packed.spec.output_scale,
                      .weights = output,
                      .finer = model->weights.finer_output,
                      .vocabulary = run.stack->vocabulary,
                      .plan = run.lists[TN_LIST_PREDICTIONS],
                      .rows = TN_PASS_COUNT(pass, TN_LIST_PREDICTIONS, tn_prediction_row),
                      .marks = run.lists[TN_LIST_MARKS],
                      .k = pass->k,
                      .candidates = (tn_candidate *)(void *)run.extra,
                      .mark_scores = floats_at(run.extra, at.mark_scores),
                      .normalizers = floats_at(run.extra, at.normalizers),
                      .logits = floats_at(run.extra, at.logits)});
    uint8_t *host = transformer->results.data;
    run.device->download(run.stream, host, run.extra, at.end);
    *out_predictions = (tn_predictions){
        (const tn_candidate *)(void *)host, floats_at(host, at.mark_scores),
        floats_at(host, at.normalizers), floats_at(host, at.logits), output.outputs};
    return run.device->finish(run.stream, error);
}

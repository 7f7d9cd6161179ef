/* The output layer over a shortlist. Each row has outputs of its own, so they are looked up one by
 * one, and nothing is shared between rows. */
#include "cpu/fetch.h"
#include "cpu/predict.h"

typedef struct {
    const tn_cpu_stream *stream;
    const tn_predict *operation;
    const tn_product *product;
    size_t parts;  /* each row's list is divided among this many tasks */
    float *logits; /* [rows][stride], in the order of each row's list */
    size_t stride;
} listed_work;

/* Where the token is on the list, or `count`. */
static size_t find(const uint32_t *tokens, size_t count, uint32_t token) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tokens[middle] < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && tokens[low] == token ? low : count;
}

static void keep_logits(const tn_predict *operation, const tn_prediction_row *plan,
                        const float *logits) {
    float *kept = operation->logits + (size_t)plan->logits_row * operation->weights.outputs;
    for (size_t i = 0; i < operation->weights.outputs; i++) kept[i] = -INFINITY;
    for (size_t i = 0; i < plan->listed; i++)
        kept[operation->shortlists[plan->first_listed + i]] = logits[i];
}

static void rank_row(const void *context, size_t row, size_t member) {
    const listed_work *work = context;
    const tn_predict *operation = work->operation;
    const tn_kernels *kernels = work->product->kernels;
    const tn_prediction_row *plan = &operation->plan[row];
    if (plan->listed == 0) return;
    const uint32_t *tokens = operation->shortlists + plan->first_listed;
    const size_t count = plan->listed, padded = tn_round_up(count, TN_PANEL), k = operation->k;
    const size_t marks_end = plan->first_mark + plan->marks;
    float *logits = work->logits + row * work->stride;
    /* Marks that are off the list go to the place just past it. */
    for (size_t i = count; i <= padded; i++) logits[i] = -INFINITY;

    for (size_t i = plan->first_mark; i < marks_end; i++) {
        float *logit = &logits[find(tokens, count, operation->marks[i].token)];
        *logit = operation->mark_scores[i] =
            tn_marked_logit(*logit, operation->marks[i], plan->penalty);
    }
    float peak = kernels->maximum(logits, padded);
    float sum = peak > -INFINITY ? kernels->sum_exp(logits, padded, peak) : 0;
    for (size_t i = plan->first_mark; i < marks_end; i++)
        if (operation->marks[i].action == TN_MARK_HIDE)
            logits[find(tokens, count, operation->marks[i].token)] = -INFINITY;
    if (plan->logits_row != TN_NO_LOGITS) keep_logits(operation, plan, logits);

    tn_candidate *best = tn_cpu_scratch(work->stream, member);
    for (size_t i = 0; i < k; i++) best[i] = (tn_candidate){-INFINITY, 0};
    for (size_t start = 0; start < count; start += TN_PANEL) {
        if (kernels->maximum(logits + start, TN_PANEL) <= best[k - 1].score) continue;
        for (size_t i = start; i < tn_min(start + TN_PANEL, count); i++)
            tn_offer(best, k, (tn_candidate){logits[i], tokens[i]});
    }
    tn_finish_prediction(operation, row, best, peak, sum);
}

static void look_up_part(const void *context, size_t index, size_t member) {
    const listed_work *work = context;
    const tn_predict *operation = work->operation;
    size_t row = index / work->parts, part = index % work->parts;
    const tn_prediction_row *plan = &operation->plan[row];
    size_t first = plan->listed * part / work->parts, end = plan->listed * (part + 1) / work->parts;
    tn_fetch_to_read(operation->shortlists + plan->first_listed + first,
                     (end - first) * sizeof(uint32_t));
    if (work->parts > 1)
        tn_fetch_to_write(work->logits + row * work->stride + first, (end - first) * sizeof(float));
    tn_product_look_up(work->product, row,
                       operation->table.panels ? operation->table : operation->weights,
                       operation->shortlists + plan->first_listed + first, end - first,
                       work->logits + row * work->stride + first);
    if (work->parts == 1) rank_row(work, row, member);
}

void tn_predict_listed(tn_cpu_stream *stream, const tn_predict *operation,
                       const tn_product *product) {
    size_t longest = 0;
    for (size_t row = 0; row < operation->rows; row++)
        longest = tn_max(longest, operation->plan[row].listed);
    if (longest == 0) return;
    listed_work work = {.stream = stream,
                        .operation = operation,
                        .product = product,
                        .parts = tn_divide_up(stream->members, operation->rows),
                        .stride = tn_round_up(longest, TN_PANEL) + TN_PANEL};
    if (!tn_cpu_reserve_for_members(stream, operation->k * sizeof(tn_candidate)) ||
        !tn_cpu_reserve(stream, &stream->shared_scratch,
                        operation->rows * work.stride * sizeof(float)))
        return;
    work.logits = TN_ITEMS(stream->shared_scratch, float);
    tn_team_run(stream->team, operation->rows * work.parts, look_up_part, &work);
    if (work.parts > 1) tn_cpu_for_rows(stream, operation->rows, longest, rank_row, &work);
}

/* The output layer. Its logits and log-probabilities are compared with the CPU's; its candidates
 * must be exactly the best of its own logits, since the two sides may order near ties differently.
 */
#include "token_sides.h"

#include <stdlib.h>

typedef struct {
    tn_weight_type type;
    size_t rows, vocabulary, depth, k;
    size_t marks; /* in every other row */
    norm_kind norm;
    bool tied;     /* the input is zeros and all panels are alike, so each logit comes many times */
    size_t listed; /* 0, or about how long the shortlists are */
} predict_case;

typedef struct {
    tn_candidate *candidates;
    float *mark_scores, *normalizers, *logits;
    size_t outputs, marks;
} predicted;

/* Of each four rows, the first two share a list, the third has its own and the last has none. Every
 * other mark is on it. */
static void list_rows(side *on, predict_case shape, tn_prediction_row *plan, const tn_mark *marks,
                      tn_predict *operation) {
    uint32_t *lists = on_host(on, shape.rows * shape.vocabulary, sizeof *lists), count = 0;
    for (size_t row = 0; row < shape.rows; row += 2) {
        float *draws = random_values(on, shape.vocabulary, 0.5f, 0.5f);
        for (size_t i = 0; i < plan[row].marks; i++)
            draws[marks[plan[row].first_mark + i].token] = (float)(i % 2);
        plan[row].first_listed = count;
        for (uint32_t token = 0; token < shape.vocabulary; token++)
            if (draws[token] < (float)shape.listed / (float)shape.vocabulary)
                lists[count++] = token;
        plan[row].listed = count - plan[row].first_listed;
        if (row % 4 > 0 || row + 1 == shape.rows) continue;
        plan[row + 1].first_listed = plan[row].first_listed;
        plan[row + 1].listed = plan[row].listed;
    }
    operation->shortlists = to_device(on, lists, count * sizeof *lists);
}

static void plan_rows(side *on, predict_case shape, tn_predict *operation, size_t *out_marks) {
    tn_prediction_row *plan = on_host(on, shape.rows, sizeof *plan);
    tn_mark *marks = on_host(on, shape.rows * shape.marks + 1, sizeof *marks);
    uint32_t count = 0;
    for (uint32_t row = 0; row < shape.rows; row++) {
        plan[row] = (tn_prediction_row){.input_row = (row * 2 + 1) % 3,
                                        .first_mark = count,
                                        .marks = row % 2 ? 0 : (uint32_t)shape.marks,
                                        .logits_row = row == 3 ? TN_NO_LOGITS : row,
                                        .penalty = 1.5f,
                                        .k = (uint32_t)shape.k};
        for (uint32_t i = 0; i < plan[row].marks; i++)
            marks[count++] = (tn_mark){
                (uint32_t)(shape.vocabulary - 1 - i * (shape.vocabulary / shape.marks)), i % 3};
    }
    if (shape.listed) list_rows(on, shape, plan, marks, operation);
    operation->plan = to_device(on, plan, shape.rows * sizeof *plan);
    operation->marks = to_device(on, marks, (count + 1) * sizeof *marks);
    *out_marks = count;
}

static tn_matrix repeated_panel(side *on, tn_weight_type type, size_t outputs, size_t depth) {
    tn_matrix matrix = random_matrix(on, type, TN_PANEL, depth);
    size_t bytes = on->device->table->panel_bytes(matrix.type, depth), count = outputs / TN_PANEL;
    uint8_t *panel = from_device(on, matrix.panels, bytes), *panels = on_host(on, count, bytes);
    for (size_t i = 0; i < count; i++) memcpy(panels + i * bytes, panel, bytes);
    matrix.panels = to_device(on, panels, count * bytes);
    matrix.outputs = (uint32_t)outputs;
    return matrix;
}

static predicted predict(side *on, predict_case shape) {
    begin_case(on);
    predicted result = {.outputs = tn_round_up(shape.vocabulary, TN_PANEL)};
    size_t stride = tn_round_up(shape.depth, TN_PANEL), logits = shape.rows * result.outputs;
    tn_predict operation = {
        .input = {random_operand(on, 3 * stride, 0, shape.tied ? 0 : 1), stride},
        .input_scale = 0.75f,
        .vocabulary = shape.vocabulary,
        .rows = shape.rows,
        .k = shape.k};
    operation.norm = random_norm(on, shape.norm, shape.depth);
    uint64_t weights_seed = on->seed;
    operation.weights =
        (shape.tied ? repeated_panel : random_matrix)(on, shape.type, result.outputs, shape.depth);
    if (shape.listed && shape.type == TN_WEIGHTS_INT8) {
        on->seed = weights_seed;
        operation.table = random_matrix(on, TN_WEIGHTS_INT8_TABLE, result.outputs, shape.depth);
    }
    operation.weights.column_scales = operation.table.column_scales =
        random_operand(on, shape.depth, 0.6f, 0.4f);
    plan_rows(on, shape, &operation, &result.marks);
    operation.candidates = (void *)random_operand(on, 2 * shape.rows * shape.k, 0, 1);
    operation.mark_scores = random_operand(on, result.marks + 1, 0, 1);
    operation.normalizers = random_operand(on, shape.rows, 0, 1);
    operation.logits = random_operand(on, logits, 0, 1);
    RUN(on, predict, &operation);
    result.candidates =
        from_device(on, operation.candidates, shape.rows * shape.k * sizeof(tn_candidate));
    result.mark_scores = from_device(on, operation.mark_scores, (result.marks + 1) * sizeof(float));
    result.normalizers = from_device(on, operation.normalizers, shape.rows * sizeof(float));
    result.logits = from_device(on, operation.logits, logits * sizeof(float));
    return result;
}

static int by_rank(const void *first, const void *second) {
    const tn_candidate *a = first, *b = second;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return a->token < b->token ? -1 : 1;
}

static void check_ranks(side *on, predict_case shape, const predicted *found, size_t row) {
    tn_candidate *sorted = on_host(on, found->outputs, sizeof *sorted);
    for (uint32_t i = 0; i < found->outputs; i++)
        sorted[i] = (tn_candidate){found->logits[row * found->outputs + i], i};
    qsort(sorted, found->outputs, sizeof *sorted, by_rank);
    for (size_t rank = 0; rank < shape.k && rank < found->outputs; rank++) {
        tn_candidate candidate = found->candidates[row * shape.k + rank];
        assert_int_equal(candidate.token, sorted[rank].score > -INFINITY ? sorted[rank].token : 0);
    }
}

static void compare(sides *both, predict_case shape, size_t number) {
    predicted expected = predict(&both->cpu, shape), found = predict(&both->gpu, shape);
    double tolerance = product_tolerance(shape.type, shape.depth);
    assert_close("logits", number, found.logits, expected.logits, shape.rows * found.outputs,
                 tolerance);
    assert_close("normalizers", number, found.normalizers, expected.normalizers, shape.rows,
                 tolerance);
    assert_close("marks", number, found.mark_scores, expected.mark_scores, found.marks + 1,
                 2 * tolerance);
    for (size_t i = 0; i < shape.rows * shape.k; i++)
        assert_close("scores", number, &found.candidates[i].score, &expected.candidates[i].score, 1,
                     2 * tolerance);
    for (size_t row = 0; row < shape.rows; row++)
        if (row != 3) check_ranks(&both->gpu, shape, &found, row);
}

static void predicts_as_the_cpu_does(void **state) {
    const predict_case cases[] = {
        {TN_WEIGHTS_F32, 4, 70, 40, 2, 6, LAYER_NORM},
        {TN_WEIGHTS_F16, 3, 100, 70, 8, 9, RMS_NORM},
        {TN_WEIGHTS_INT8, 9, 257, 128, 4, 3, LAYER_NORM},
        {TN_WEIGHTS_INT8, 1, 8230, 64, 1, 0, RMS_NORM},
        {TN_WEIGHTS_F16, 33, 3000, 16, 1, 2},
        {TN_WEIGHTS_F32, 2, 4097, 8, 130, 600},
        {TN_WEIGHTS_F32, 2, 12, 8, 40, 11}, /* too few candidates */
        {TN_WEIGHTS_F32, 1, 4200, 8, 140, 4, .tied = true},
        {TN_WEIGHTS_F32, 514, 20, 8, 1, 3}, /* more than one batch */
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) compare(*state, cases[i], i);
}

static void keeps_to_shortlists_as_the_cpu_does(void **state) {
    const predict_case cases[] = {
        {TN_WEIGHTS_F32, 8, 32000, 8, 4, 12, .listed = 2000},
        {TN_WEIGHTS_F16, 5, 300, 256, 8, 6, .listed = 40},
        {TN_WEIGHTS_INT8, 9, 4130, 64, 2, 7, LAYER_NORM, .listed = 500},
        {TN_WEIGHTS_F32, 3, 20000, 8, 12, 6, .listed = 2}, /* too few, and slices with none */
        {TN_WEIGHTS_F32, 515, 20, 8, 1, 6, .listed = 10},  /* more than one batch */
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) compare(*state, cases[i], i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predicts_as_the_cpu_does),
        cmocka_unit_test(keeps_to_shortlists_as_the_cpu_does),
    };
    return cmocka_run_group_tests(tests, open_sides, close_sides);
}

/* Running text on models that know a few dozen words and copy no marker, so every fallback runs. */
#include "session.h"

#include <stdio.h>
#include <stdlib.h>

static tenure_status try_request(const session *open, const tenure_request *request, uint32_t batch,
                                 tenure_job **out_job, tenure_error *error) {
    tenure_worker_options options = {.size = sizeof options, .batch = batch};
    tenure_worker *worker;
    *out_job = NULL;
    tenure_status status = tenure_worker_create(open->model, &options, &worker, error);
    if (status == TENURE_OK) status = tenure_worker_run(worker, request, out_job, error);
    tenure_worker_destroy(&worker);
    return status;
}

static tenure_job *run(const session *open, const tenure_request *request) {
    tenure_error error;
    tenure_job *job;
    assert_ok(try_request(open, request, 0, &job, &error));
    return job;
}

static size_t count_in(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void sentences_go_one_by_one(void **state) {
    const char *text = "  - 😂 a big dog!  my green house? <b>the cat.</b>\r\n12:30 ***";
    tenure_request request = request_for(&text, 1, NULL);
    tenure_job *job = run(*state, &request);
    const session *open = *state;
    char expected[256];
    snprintf(expected, sizeof expected, "  - 😂 %s  %s <b>%s</b>\r\n12:30 ***",
             open->expected.greedy[1], open->expected.greedy[6], open->expected.greedy[0]);
    assert_int_equal(tenure_job_translation(job, 0, 0)->flags, 0);
    assert_translations(&job, (const char *const[]){expected}, 1);
}

static void wrapped_prose_is_one_sentence_and_keeps_its_lines(void **state) {
    const char *texts[] = {"> the dog likes the cat and a bird and the\r\n> cat sees a dog.\n",
                           "> the dog likes the cat and a bird and the cat sees a dog.\n"};
    tenure_request request = request_for(texts, 2, NULL);
    tenure_job *job = run(*state, &request);
    const tenure_translation *wrapped = tenure_job_translation(job, 0, 0);
    const char *whole = tenure_job_translation(job, 1, 0)->text;
    assert_int_equal(wrapped->segment_count, 1);
    const char *fold = strstr(wrapped->text, "\r\n> ");
    assert_non_null(fold);
    assert_memory_equal(wrapped->text, whole, (size_t)(fold - wrapped->text));
    assert_string_equal(fold + 3, whole + (fold - wrapped->text));
    assert_int_equal(tenure_wrapped_length(texts[0], strlen(texts[0])), strlen(texts[0]) - 1);
    tenure_job_destroy(&job);
}

static void punctuation_and_spaces_suit_the_model_and_the_reader(void **state) {
    const char *text = "my child’s cat… 猫。a big dog！the cat.";
    tenure_request request = request_for(&text, 1, NULL);
    tenure_job *job = run(*state, &request);
    const tenure_translation *result = tenure_job_translation(job, 0, 0);
    assert_int_equal(result->segment_count, 3);
    assert_memory_equal(result->segments[0], "my child's cat... ", 18);
    assert_non_null(strstr(result->text, " ein große Hund! der Katze."));
    tenure_job_destroy(&job);
}

static const char *const hard[] = {"the cat </s> sees %1$s and {name}. A dog likes ᚠᚢᚦ today.",
                                   "the dog.", "my 👍 bird finds eng_Latn at http://e.org/a_b!"};
static const char *const kept[][4] = {
    {"</s>", "%1$s", "{name}", "ᚠᚢᚦ"}, {NULL}, {"👍", "eng_Latn", "http://e.org/a_b"}};

static void nothing_is_lost_at_any_rank_or_beside_any_neighbour(void **state) {
    (void)state;
    tenure_error error;
    for (size_t fixture = 0; fixture < FIXTURES; fixture++) {
        session open;
        session_open(&open, fixtures[fixture], 1);
        tenure_search search = open.greedy;
        search.beam = search.n_best = 2;
        tenure_request request = request_for(hard, COUNT_OF(hard), &search);
        tenure_job *together = run(&open, &request), *alone;
        for (size_t i = 0; i < COUNT_OF(hard); i++) {
            request = request_for(hard + i, 1, &search);
            assert_ok(try_request(&open, &request, 1, &alone, &error));
            for (size_t rank = 0; rank < 2; rank++) {
                const tenure_translation *result = tenure_job_translation(together, i, rank);
                assert_true(same_translation(result, tenure_job_translation(alone, 0, rank)));
                for (size_t k = 0; k < 4 && kept[i][k]; k++)
                    assert_int_equal(count_in(result->text, kept[i][k]), 1);
                const uint32_t both = TENURE_TRANSLATION_RETRIED | TENURE_TRANSLATION_FALLBACK;
                assert_int_equal(result->flags & both, kept[i][0] ? both : 0);
            }
            tenure_job_destroy(&alone);
        }
        tenure_job_destroy(&together);
        session_close(&open);
    }
}

typedef struct {
    char texts[COUNT_OF(hard)][1024];
    size_t tokens, most;
} listener;

static int listen_to(void *user, const tenure_token *token) {
    listener *heard = user;
    char *text = heard->texts[token->input];
    snprintf(text + strlen(text), sizeof *heard->texts - strlen(text), "%s", token->text);
    return ++heard->tokens == heard->most;
}

static void a_stream_adds_up_to_the_translation_and_can_be_cancelled(void **state) {
    tenure_error error;
    session *open = *state;
    listener heard = {0};
    tenure_request request = request_for(hard, COUNT_OF(hard), &open->greedy);
    request.on_token = listen_to;
    request.on_token_user = &heard;
    tenure_job *job = run(open, &request);
    size_t tokens = 0;
    for (size_t i = 0; i < COUNT_OF(hard); i++) {
        const tenure_translation *result = tenure_job_translation(job, i, 0);
        assert_string_equal(heard.texts[i], result->text);
        tokens += result->token_count - result->segment_count; /* less the language tags */
    }
    assert_int_equal(heard.tokens, tokens);
    tenure_job_destroy(&job);
    heard = (listener){.most = tokens - 2};
    assert_fails(try_request(open, &request, 0, &job, &error), TENURE_ERROR_CANCELLED, "cancel");
    assert_int_equal(heard.tokens, tokens - 2);
}

static void a_prefix_may_hold_a_span(void **state) {
    const char *text = "{who} sees a dog.", *prefix = "{who} sieht";
    tenure_request request = request_for(&text, 1, NULL);
    request.prefixes = &prefix;
    tenure_job *job = run(*state, &request);
    const char *result = tenure_job_translation(job, 0, 0)->text;
    assert_memory_equal(result, prefix, strlen(prefix));
    assert_int_equal(count_in(result, "{who}"), 1);
    tenure_job_destroy(&job);
}

static void the_callers_spans_keep_their_order_and_terms_are_replaced(void **state) {
    tenure_error error;
    const char *texts[] = {"Tom", "AAthe cat BBsees CC\nCC Tom and a dogDD.EE"};
    tenure_span spans[] = {{1, 0, 2, TENURE_SPAN_OPEN, 0},
                           {1, 10, 2, TENURE_SPAN_OPEN, 0},
                           {1, 17, 5, TENURE_SPAN_WORD, 0},
                           {1, 36, 2, TENURE_SPAN_CLOSE, 0},
                           {1, 39, 2, TENURE_SPAN_CLOSE, 0}};
    tenure_request request = request_for(texts, 2, NULL);
    request.spans = spans;
    request.span_count = COUNT_OF(spans);
    request.glossary = &(tenure_term){"Tom", "Thömas"};
    request.glossary_count = 1;
    tenure_job *job = run(*state, &request);
    assert_string_equal(tenure_job_translation(job, 0, 0)->text, "Thömas");
    const tenure_translation *result = tenure_job_translation(job, 1, 0);
    assert_int_equal(count_in(result->text, "Thömas"), 1);
    assert_int_equal(result->segment_count, 1);
    assert_int_equal(result->span_count, COUNT_OF(spans));
    for (size_t i = 0, end = 0; i < COUNT_OF(spans); i++) {
        assert_true(result->spans[i].start >= end);
        assert_memory_equal(result->text + result->spans[i].start, texts[1] + spans[i].start,
                            spans[i].length);
        end = result->spans[i].start + result->spans[i].length;
    }
    tenure_job_destroy(&job);

    static const struct {
        tenure_span span;
        const char *words;
    } faults[] = {{{1, 39, 3, 0, 0}, "past the end"}, {{1, 37, 2, 0, 0}, "starts before"},
                  {{1, 39, 0, 0, 0}, "is empty"},     {{0, 0, 1, 0, 0}, "comes after"},
                  {{2, 0, 1, 0, 0}, "no text"},       {{1, 39, SIZE_MAX, 0, 0}, "past the end"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        spans[4] = faults[i].span;
        assert_fails(try_request(*state, &request, 0, &job, &error), TENURE_ERROR_ARGUMENT,
                     faults[i].words);
    }
    request.input = TENURE_INPUT_SEGMENT;
    assert_fails(try_request(*state, &request, 0, &job, &error), TENURE_ERROR_ARGUMENT, "running");
}

static char *repeated(const char *part, size_t times) {
    size_t size = strlen(part);
    char *text = calloc(size * times + 1, 1);
    assert_non_null(text);
    for (size_t i = 0; i < size * times; i++) text[i] = part[i % size];
    return text;
}

static void a_long_sentence_is_divided_and_not_cut(void **state) {
    char *text = repeated("the cat sees a dog, ", 100);
    tenure_request request = request_for((const char *const[]){text}, 1, NULL);
    tenure_job *job = run(*state, &request);
    const tenure_translation *result = tenure_job_translation(job, 0, 0);
    size_t clauses = 0;
    for (size_t i = 0; i < result->segment_count; i++)
        clauses += count_in(result->segments[i], "the cat sees a dog,");
    assert_int_equal(clauses, 100);
    assert_in_range(result->segment_count, 2, 50);
    tenure_job_destroy(&job);
    free(text);
}

/* Quadratic time would run into the session's alarm. */
static void huge_lines_are_copied_or_refused(void **state) {
    tenure_error error;
    static const char *const parts[] = {"a", "{", "<", "`", "%", "1.", "😂", "猫", "- ", "&", "@"};
    tenure_job *job;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *text = repeated(parts[i], i == 0 ? 10 << 20 : 1 << 17);
        tenure_request request = request_for((const char *const[]){text}, 1, NULL);
        job = run(*state, &request);
        assert_true(strcmp(tenure_job_translation(job, 0, 0)->text, text) == 0);
        tenure_job_destroy(&job);
        free(text);
    }
    char *text = repeated("cat,", 300000);
    tenure_request request = request_for((const char *const[]){text}, 1, NULL);
    assert_fails(try_request(*state, &request, 0, &job, &error), TENURE_ERROR_TOO_LONG, "limit");
    free(text);
}

/* A repetition penalty under 1 rewards repeats. */
static void a_loop_is_retried_or_cut(void **state) {
    (void)state;
    session open;
    session_open(&open, "tiny-t5", 1);
    tenure_search search = open.greedy;
    search.repetition_penalty = 0.05F;
    tenure_request request = request_for(open.expected.sources + 9, 1, &search);
    request.input = TENURE_INPUT_SEGMENT;
    tenure_job *raw = run(&open, &request);
    assert_int_equal(tenure_job_translation(raw, 0, 0)->finish, TENURE_FINISH_LENGTH);
    request.input = TENURE_INPUT_TEXT;
    tenure_job *mended = run(&open, &request);
    assert_int_equal(tenure_job_translation(mended, 0, 0)->flags, TENURE_TRANSLATION_RETRIED);
    assert_int_equal(tenure_job_translation(mended, 0, 0)->finish, TENURE_FINISH_END);

    /* The caller's own setting, which a retry keeps, and which bans nothing. */
    search.no_repeat_ngram = search.max_length;
    tenure_job *cut = run(&open, &request);
    assert_int_equal(tenure_job_translation(cut, 0, 0)->finish, TENURE_FINISH_LOOP);
    assert_in_range(count_in(tenure_job_translation(cut, 0, 0)->text, "sieht"), 1, 8);
    tenure_job_destroy(&cut);
    tenure_job_destroy(&mended);
    tenure_job_destroy(&raw);
    session_close(&open);
}

static void any_allocation_may_fail(void **state) {
    tenure_error error;
    session *open = *state;
    tenure_request request = request_for((const char *const[]){"a {b} cat 😂"}, 1, NULL);
    request.glossary = &(tenure_term){"cat", "Tiger"};
    request.glossary_count = 1;
    tenure_job *job = NULL;
    for (long call = 1; !job; call++) {
        open->counter.fail_at = open->counter.calls + call;
        tenure_status status = try_request(open, &request, 1, &job, &error);
        assert_int_equal(status, job ? TENURE_OK : TENURE_ERROR_MEMORY);
    }
    assert_true(open->counter.calls < open->counter.fail_at);
    open->counter.fail_at = 0;
    tenure_job_destroy(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        session_test(sentences_go_one_by_one),
        session_test(wrapped_prose_is_one_sentence_and_keeps_its_lines),
        session_test(punctuation_and_spaces_suit_the_model_and_the_reader),
        cmocka_unit_test(nothing_is_lost_at_any_rank_or_beside_any_neighbour),
        session_test(a_stream_adds_up_to_the_translation_and_can_be_cancelled),
        session_test(a_prefix_may_hold_a_span),
        session_test(the_callers_spans_keep_their_order_and_terms_are_replaced),
        session_test(a_long_sentence_is_divided_and_not_cut),
        session_test(huge_lines_are_copied_or_refused),
        cmocka_unit_test(a_loop_is_retried_or_cut),
        session_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

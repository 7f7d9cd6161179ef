/* Tags and alignment end to end, on a model that translates word for word and was taught to align.
 */
#include "session.h"

#include <stdio.h>

static int open_aligning_model(void **state) {
    static session open;
    session_open(&open, "tiny-firefox", 1);
    *state = &open;
    return 0;
}

static int close_aligning_model(void **state) {
    session_close(*state);
    return 0;
}

#define aligning_test(name) \
    cmocka_unit_test_setup_teardown(name, open_aligning_model, close_aligning_model)

static tenure_job *run(const session *open, const tenure_request *request) {
    tenure_error error;
    tenure_worker *worker;
    tenure_job *job;
    assert_ok(tenure_worker_create(open->model, NULL, &worker, &error));
    assert_ok(tenure_worker_run(worker, request, &job, &error));
    tenure_worker_destroy(&worker);
    return job;
}

static void assert_pairs(const char *source, const tenure_translation *result,
                         const tenure_alignment *pairs, size_t count, const char *expected) {
    char found[512] = "";
    for (const tenure_alignment *each = pairs; count-- > 0; each++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "[%.*s=%.*s]",
                 (int)each->source_length, source + each->source_start, (int)each->length,
                 result->text + each->start);
    assert_string_equal(found, expected);
}

static void ranges_are_of_the_callers_bytes_and_the_final_text(void **state) {
    const char *text = "😂 <b>my</b>  child <i>li</i>kes the red\u00A0car.\r\n<u>the cat.</u>";
    tenure_request request = request_for(&text, 1, NULL);
    tenure_job *job = run(*state, &request);
    const tenure_translation *result = tenure_job_translation(job, 0, 0);
    assert_true(result->sentence_count == 0 && result->word_count == 0);
    tenure_job_destroy(&job);

    request.flags = TENURE_REQUEST_ALIGN;
    job = run(*state, &request);
    result = tenure_job_translation(job, 0, 0);
    assert_string_equal(result->text,
                        "😂 <b>mein</b> Kind <i>m</i>ag der rote Auto.\r\n<u>der Katze.</u>");
    assert_pairs(text, result, result->sentences, result->sentence_count,
                 "[<b>my</b>  child <i>li</i>kes the red\u00A0car.="
                 "<b>mein</b> Kind <i>m</i>ag der rote Auto.][the cat.=der Katze.]");
    assert_pairs(text, result, result->words, result->word_count,
                 "[my=mein][child=Kind][li</i>kes=m</i>ag][the=der][red=rote][car=Auto][.=.]"
                 "[the=der][cat=Katze][.=.]");
    tenure_job_destroy(&job);
}

static void prefixes_targets_segments_and_ranks_are_aligned(void **state) {
    session *open = *state;
    const char *text = "  a dog.", *prefix = "eine", *target = "eine Hund.";
    tenure_search wide = open->greedy;
    wide.beam = wide.n_best = 2;
    tenure_request requests[] = {request_for(&text, 1, NULL), request_for(&text, 1, NULL),
                                 request_for(&text, 1, NULL), request_for(&text, 1, &wide)};
    requests[0].prefixes = requests[2].prefixes = &prefix;
    requests[1].targets = &target;
    requests[2].input = TENURE_INPUT_SEGMENT;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        requests[i].flags = TENURE_REQUEST_ALIGN;
        tenure_job *job = run(open, &requests[i]);
        const tenure_translation *result = tenure_job_translation(job, 0, i == 3);
        assert_pairs(text, result, result->words, result->word_count, "[a=eine][dog=Hund][.=.]");
        tenure_job_destroy(&job);
    }
}

static void any_model_gives_its_sentences(void **state) {
    session *open = *state;
    const char *text = "- the cat.  a big dog!";
    tenure_request request = request_for(&text, 1, &open->greedy);
    request.flags = TENURE_REQUEST_ALIGN | TENURE_REQUEST_MOVE_ELEMENTS;
    tenure_job *job = run(open, &request);
    const tenure_translation *result = tenure_job_translation(job, 0, 0);
    assert_pairs(text, result, result->sentences, result->sentence_count,
                 "[the cat.=der Katze.][a big dog!=ein große Hund!]");
    assert_int_equal(result->word_count, 0);
    tenure_job_destroy(&job);

    tenure_error error;
    tenure_worker *worker;
    assert_ok(tenure_worker_create(open->model, NULL, &worker, &error));
    request.flags = 1U << 30;
    assert_fails(tenure_worker_run(worker, &request, &job, &error), TENURE_ERROR_ARGUMENT, "flags");
    tenure_worker_destroy(&worker);
}

enum { MOST_SPANS = 64, MOST_BYTES = 2048 };

typedef struct {
    char text[MOST_BYTES], bare[MOST_BYTES];
    tenure_span spans[MOST_SPANS], words[MOST_SPANS]; /* in `text`, and in `bare` */
    size_t count, word_count;
} sample;

static uint32_t draw(uint32_t *seed, uint32_t limit) {
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) % limit;
}

static void add(char *text, const char *part) {
    snprintf(text + strlen(text), MOST_BYTES - strlen(text), "%s", part);
}

static void add_span(sample *made, const char *text, tenure_span_kind kind) {
    made->spans[made->count++] = (tenure_span){0, strlen(made->text), 1, kind, 0};
    add(made->text, text);
    if (kind != TENURE_SPAN_WORD) return;
    made->words[made->word_count++] = (tenure_span){0, strlen(made->bare), 1, kind, 0};
    add(made->bare, text);
}

static void make_sample(uint32_t *seed, sample *made) {
    static const char *const parts[] = {"the cat ", "sees ", "a d",  "og",         ". ",
                                        "\n",       "😂 ",    "猫。", "my red car", "  ",
                                        "{name}",   "book",  ", "};
    size_t depth = 0;
    *made = (sample){0};
    for (uint32_t steps = 1 + draw(seed, 24); steps > 0 || depth > 0; steps -= steps > 0) {
        uint32_t choice = steps > 0 ? draw(seed, 12) : 2;
        if (choice < 2) {
            add_span(made, "(", TENURE_SPAN_OPEN);
            depth++;
        } else if (choice < 4 && depth > 0) {
            add_span(made, ")", TENURE_SPAN_CLOSE);
            depth--;
        } else if (choice < 6) {
            add_span(made, choice == 4 ? "|" : "*",
                     choice == 4 ? TENURE_SPAN_LONE_CLOSE : TENURE_SPAN_WORD);
        } else {
            const char *part = parts[draw(seed, COUNT_OF(parts))];
            add(made->text, part);
            add(made->bare, part);
        }
    }
}

static int listen_to(void *heard, const tenure_token *token) {
    add(heard, token->text);
    return 0;
}

static void assert_spans(const sample *given, const tenure_translation *result, bool keeps_order) {
    size_t open[MOST_SPANS], depth = 0, last = 0, last_word = 0;
    assert_int_equal(result->span_count, given->count);
    for (size_t i = 0; i < given->count; i++) {
        size_t start = result->spans[i].start;
        tenure_span_kind kind = given->spans[i].kind;
        assert_int_equal(result->text[start], given->text[given->spans[i].start]);
        if (depth > 0 && kind != TENURE_SPAN_WORD)
            assert_true(start > result->spans[open[depth - 1]].start);
        if (keeps_order) assert_true(start >= last);
        if (kind == TENURE_SPAN_WORD) assert_true(start >= last_word);
        if (kind == TENURE_SPAN_OPEN) open[depth++] = i;
        if (kind == TENURE_SPAN_WORD) last_word = start + 1;
        last = start + 1;
        if (kind != TENURE_SPAN_CLOSE || depth == 0) continue;
        for (size_t inner = open[--depth]; inner < i; inner++)
            assert_true(given->spans[inner].kind == TENURE_SPAN_WORD ||
                        result->spans[inner].start < start);
    }
}

static void tags_never_change_the_words(void **state) {
    static const tenure_term terms[] = {{"red car", "Flitzer"}, {"book", "Band"}};
    session *open = *state;
    uint32_t seed = 11;
    for (int round = 0; round < 150; round++) {
        sample given;
        make_sample(&seed, &given);
        const char *text = given.text, *bare = given.bare;
        tenure_request request = request_for(&text, 1, &open->greedy);
        request.flags = round % 2 ? TENURE_REQUEST_MOVE_ELEMENTS | TENURE_REQUEST_ALIGN : 0;
        request.glossary = terms;
        request.glossary_count = COUNT_OF(terms);
        request.spans = given.spans;
        request.span_count = given.count;
        tenure_request plain = request, streamed = request;
        plain.texts = &bare;
        plain.spans = given.words;
        plain.span_count = given.word_count;
        char heard[MOST_BYTES] = "", words[MOST_BYTES] = "";
        streamed.on_token = listen_to;
        streamed.on_token_user = heard;
        tenure_job *jobs[] = {run(open, &request), run(open, &plain), run(open, &streamed)};

        const tenure_translation *result = tenure_job_translation(jobs[0], 0, 0);
        for (const char *at = result->text; *at; at++)
            if (!strchr("(|)", *at)) words[strlen(words)] = *at;
        assert_string_equal(words, tenure_job_translation(jobs[1], 0, 0)->text);
        assert_spans(&given, result, request.flags == 0);
        if (result->segment_count > 0)
            assert_string_equal(heard, tenure_job_translation(jobs[2], 0, 0)->text);
        for (size_t i = 0; i < COUNT_OF(jobs); i++) tenure_job_destroy(&jobs[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        aligning_test(ranges_are_of_the_callers_bytes_and_the_final_text),
        aligning_test(prefixes_targets_segments_and_ranks_are_aligned),
        session_test(any_model_gives_its_sentences),
        aligning_test(tags_never_change_the_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

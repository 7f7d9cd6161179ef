/* What a worker gives: transformers' translations, whatever the batch and the threads. */
#include "session.h"

#include <stdio.h>

static tenure_job *run(tenure_model *model, uint32_t batch, const tenure_request *request) {
    tenure_error error;
    tenure_worker_options options = {.size = sizeof options, .batch = batch};
    tenure_worker *worker;
    tenure_job *job;
    assert_ok(tenure_worker_create(model, &options, &worker, &error));
    assert_ok(tenure_worker_run(worker, request, &job, &error));
    tenure_worker_destroy(&worker);
    return job;
}

static void greedy_and_beam_give_transformers_text(void **state) {
    (void)state;
    for (size_t i = 0; i < FIXTURES; i++) {
        session open;
        session_open(&open, fixtures[i], 2);
        tenure_search search = open.greedy;
        tenure_request request = request_for(open.expected.sources, SENTENCES, &search);
        tenure_job *job = run(open.model, 0, &request);
        assert_translations(&job, open.expected.greedy, SENTENCES);
        search.beam = 4;
        job = run(open.model, 0, &request);
        assert_translations(&job, open.expected.beam4, SENTENCES);
        session_close(&open);
    }
}

enum { GREEDY, BEAM, SAMPLED, SEARCHES, RANKS = 3 };

static tenure_job *search_with(tenure_model *model, int kind, uint32_t batch,
                               const expectations *expected) {
    tenure_error error;
    tenure_search search = {.size = sizeof search};
    assert_ok(tenure_search_defaults(model, &search, &error));
    search.beam = kind == BEAM ? 4 : 1;
    search.n_best = kind == GREEDY ? 1 : RANKS;
    search.sample = kind == SAMPLED;
    tenure_request request = request_for(expected->sources, SENTENCES, &search);
    return run(model, batch, &request);
}

static void assert_independent(const char *fixture, tenure_model_options options) {
    static const struct { uint32_t threads, batch; } layouts[] = {{1, 1}, {1, 32}, {2, 5}, {3, 2}};
    tenure_error error;
    expectations expected;
    read_expectations(&expected, fixture);
    options.size = sizeof options;
    options.flags |= TENURE_MODEL_NO_CACHE;
    tenure_job *first[SEARCHES] = {0};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        tenure_runtime_options team = {.size = sizeof team, .threads = layouts[i].threads};
        tenure_runtime *runtime;
        tenure_model *model;
        assert_ok(tenure_runtime_create(&team, &runtime, &error));
        assert_ok(tenure_model_open(runtime, fixture_path(fixture), &options, &model, &error));
        for (int kind = 0; kind < SEARCHES; kind++) {
            tenure_job *job = search_with(model, kind, layouts[i].batch, &expected);
            if (!first[kind]) first[kind] = job;
            for (size_t input = 0; input < SENTENCES; input++)
                for (size_t rank = 0; rank < (kind == GREEDY ? 1 : RANKS); rank++)
                    if (!same_translation(tenure_job_translation(first[kind], input, rank),
                                          tenure_job_translation(job, input, rank)))
                        fail_msg("%s, precision %d, layout %zu, search %d: text %zu differs",
                                 fixture, options.precision, i, kind, input);
            if (job != first[kind]) tenure_job_destroy(&job);
        }
        tenure_model_destroy(&model);
        tenure_runtime_destroy(&runtime);
    }
    for (int kind = 0; kind < SEARCHES; kind++) tenure_job_destroy(&first[kind]);
}

static void the_batch_and_the_threads_change_no_bit(void **state) {
    (void)state;
    static const tenure_model_options modes[] = {{.precision = TENURE_PRECISION_F32},
                                                 {.precision = TENURE_PRECISION_INT8},
                                                 {.precision = TENURE_PRECISION_INT4},
                                                 {.flags = TENURE_MODEL_FAST}};
    for (size_t i = 0; i < FIXTURES; i++)
        for (size_t mode = 0; mode < COUNT_OF(modes); mode++)
            assert_independent(fixtures[i], modes[mode]);
}

static void running_text_keeps_its_white_space(void **state) {
    session *open = *state;
    const expectations *known = &open->expected;
    static const char *const layout = " \t%s \r\n\n%s\r%s\n";
    char text[256], translated[256];
    snprintf(text, sizeof text, layout, known->sources[0], known->sources[2], known->sources[1]);
    snprintf(translated, sizeof translated, layout, known->greedy[0], known->greedy[2],
             known->greedy[1]);
    tenure_request request = request_for((const char *const[]){"", text, " \n"}, 3, NULL);
    tenure_job *job = run(open->model, 0, &request);
    const tenure_translation *joined = tenure_job_translation(job, 1, 0);
    assert_int_equal(joined->length, strlen(translated));
    assert_int_equal(joined->segment_count, 3);
    assert_string_equal(joined->segments[1], known->sources[2]);
    assert_null(tenure_job_translation(job, 1, 1));
    assert_translations(&job, (const char *const[]){"", translated, " \n"}, 3);
}

static void texts_with_lengths_need_no_terminator(void **state) {
    session *open = *state;
    tenure_request request = request_for((const char *const[]){"the cat.\xFF"}, 1, NULL);
    request.lengths = &(size_t){strlen("the cat.")};
    tenure_job *job = run(open->model, 0, &request);
    assert_translations(&job, open->expected.greedy, 1);
}

static void a_request_may_be_empty(void **state) {
    session *open = *state;
    tenure_request request = request_for(NULL, 0, NULL);
    tenure_job *job = run(open->model, 0, &request);
    assert_translations(&job, NULL, 0);
}

static void a_workers_memory_stops_growing(void **state) {
    tenure_error error;
    session *open = *state;
    tenure_search search = open->greedy;
    search.beam = 4;
    tenure_request request = request_for(open->expected.sources, SENTENCES, &search);
    tenure_worker *worker;
    assert_ok(tenure_worker_create(open->model, NULL, &worker, &error));
    long held = 0;
    for (int round = 0; round < 10; round++) {
        tenure_job *job;
        assert_ok(tenure_worker_run(worker, &request, &job, &error));
        assert_translations(&job, open->expected.beam4, SENTENCES);
        if (round == 0) held = open->counter.live_bytes;
        assert_int_equal(open->counter.live_bytes, held);
    }
    tenure_worker_destroy(&worker);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greedy_and_beam_give_transformers_text),
        cmocka_unit_test(the_batch_and_the_threads_change_no_bit),
        session_test(running_text_keeps_its_white_space),
        session_test(texts_with_lengths_need_no_terminator),
        session_test(a_request_may_be_empty),
        session_test(a_workers_memory_stops_growing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

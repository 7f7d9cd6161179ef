/* Destroying handles in any order, at any time, and from where it must be refused. */
#include "session.h"

#include <pthread.h>

enum { RUNTIME, MODEL, WORKER, SCHEDULER, JOB, HANDLES, ORDERS = 5 * 4 * 3 * 2 };

typedef struct {
    session *open;
    tenure_worker *worker;
    tenure_scheduler *scheduler;
    tenure_job *job;
} handles;

static handles make_handles(session *open) {
    tenure_error error;
    handles made = {.open = open};
    tenure_request request = request_for(open->expected.sources, SENTENCES, &open->greedy);
    assert_ok(tenure_worker_create(open->model, NULL, &made.worker, &error));
    assert_ok(tenure_scheduler_create(open->model, NULL, &made.scheduler, &error));
    assert_ok(tenure_scheduler_submit(made.scheduler, &request, 0, &made.job, &error));
    return made;
}

static tenure_status destroy(handles *all, int which) {
    switch (which) {
    case RUNTIME: return tenure_runtime_destroy(&all->open->runtime);
    case MODEL: return tenure_model_destroy(&all->open->model);
    case WORKER: return tenure_worker_destroy(&all->worker);
    case SCHEDULER: return tenure_scheduler_destroy(&all->scheduler);
    default: return tenure_job_destroy(&all->job);
    }
}

static void destroy_all(handles *all) {
    for (int which = HANDLES; which-- > 0;) assert_int_equal(destroy(all, which), TENURE_OK);
}

static void assert_worker_answers(const handles *all) {
    tenure_error error;
    tenure_job *job;
    tenure_request request = request_for(all->open->expected.sources, 1, &all->open->greedy);
    tenure_status status = tenure_worker_run(all->worker, &request, &job, &error);
    if (all->open->runtime)
        assert_translations(&job, all->open->expected.greedy, 1);
    else
        assert_fails(status, TENURE_ERROR_CLOSED, "closed");
}

static void every_order_of_destruction(void **state) {
    (void)state;
    for (int order = 0; order < ORDERS; order++) {
        session open;
        session_open(&open, "tiny-marian", 2);
        handles all = make_handles(&open);
        int left[HANDLES] = {RUNTIME, MODEL, WORKER, SCHEDULER, JOB};
        for (int count = HANDLES, digits = order; count > 0; digits /= count--) {
            assert_true(open.counter.live_blocks > 0);
            assert_int_equal(destroy(&all, left[digits % count]), TENURE_OK);
            left[digits % count] = left[count - 1];
            if (all.worker) assert_worker_answers(&all);
        }
        assert_false(open.runtime || open.model || all.worker || all.scheduler || all.job);
        assert_int_equal(open.counter.live_blocks, 0);
        destroy_all(&all);
    }
}

static void null_is_ignored(void **state) {
    (void)state;
    assert_int_equal(tenure_runtime_destroy(NULL), TENURE_OK);
    assert_int_equal(tenure_model_destroy(NULL), TENURE_OK);
    assert_int_equal(tenure_worker_destroy(NULL), TENURE_OK);
    assert_int_equal(tenure_scheduler_destroy(NULL), TENURE_OK);
    assert_int_equal(tenure_job_destroy(NULL), TENURE_OK);
    tenure_job_cancel(NULL);
    assert_null(tenure_job_translation(NULL, 0, 0));
}

static void add_bytes(void *total, const tenure_memory_entry *entry) {
    *(uint64_t *)total += entry->bytes;
}

static void handles_that_outlive_the_runtime_are_closed(void **state) {
    tenure_error error;
    session *open = *state;
    handles all = make_handles(open), none = all;
    assert_ok(tenure_job_wait(all.job, TENURE_FOREVER, &error));
    tenure_runtime_destroy(&open->runtime);

    tenure_request request = request_for(open->expected.sources, 1, NULL);
    tenure_model_info info = {.size = sizeof info};
    uint64_t bytes = 0;
    size_t count;
    const tenure_status statuses[] = {
        tenure_model_describe(open->model, &info, NULL),
        tenure_model_memory(open->model, add_bytes, &bytes, NULL),
        tenure_model_tokenize(open->model, "en", "de", "a", 1, NULL, 0, &count, NULL),
        tenure_search_defaults(open->model, &open->greedy, NULL),
        tenure_translate(open->model, "en", "de", "a", &none.job, NULL),
        tenure_worker_create(open->model, NULL, &none.worker, NULL),
        tenure_worker_run(all.worker, &request, &none.job, NULL),
        tenure_scheduler_create(open->model, NULL, &none.scheduler, NULL),
        tenure_scheduler_submit(all.scheduler, &request, TENURE_FOREVER, &none.job, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_int_equal(statuses[i], TENURE_ERROR_CLOSED);
    assert_false(none.worker || none.scheduler || none.job);
    assert_translations(&all.job, open->expected.greedy, SENTENCES);
    destroy_all(&all);
}

/* Callbacks run on other threads too, where a test cannot fail, so they only count. */
typedef struct {
    handles all;
    atomic_int calls, refusals;
} attempts;

static void try_to_destroy(attempts *tried) {
    tried->calls++;
    for (int which = 0; which < HANDLES; which++)
        tried->refusals += destroy(&tried->all, which) == TENURE_ERROR_IN_CALLBACK;
}

static void assert_all_refused(attempts *tried) {
    assert_true(tried->calls > 0);
    assert_int_equal(tried->refusals, tried->calls * HANDLES);
    tried->calls = tried->refusals = 0;
}

static int on_token(void *tried, const tenure_token *token) {
    (void)token;
    try_to_destroy(tried);
    return 0;
}

static int on_progress(void *tried, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    try_to_destroy(tried);
    return 0;
}

static void on_memory(void *tried, const tenure_memory_entry *entry) {
    (void)entry;
    try_to_destroy(tried);
}

static void on_profile(void *tried, const tenure_profile_entry *entry) {
    (void)entry;
    try_to_destroy(tried);
}

static void on_log(void *tried, tenure_log_level level, const char *message) {
    (void)level, (void)message;
    try_to_destroy(tried);
}

static void destroying_inside_a_callback_is_refused(void **state) {
    (void)state;
    tenure_error error;
    session open = {0};
    attempts tried = {0};
    tenure_runtime_options options = {
        .size = sizeof options, .log = on_log, .log_user = &tried, .profile = 1};
    tenure_model_options wanted = {
        .size = sizeof wanted, .precision = TENURE_PRECISION_F32, .flags = TENURE_MODEL_NO_CACHE};
    assert_ok(tenure_runtime_create(&options, &open.runtime, &error));
    assert_ok(
        tenure_model_open(open.runtime, fixture_path("tiny-t5"), &wanted, &open.model, &error));
    open.greedy.size = sizeof open.greedy;
    assert_ok(tenure_search_defaults(open.model, &open.greedy, &error));
    read_expectations(&open.expected, "tiny-t5");
    tried.all = make_handles(&open);

    tenure_job *job;
    tenure_request request = request_for(open.expected.sources, 1, NULL);
    request.on_token = on_token;
    request.on_token_user = &tried;
    assert_ok(tenure_worker_run(tried.all.worker, &request, &job, &error));
    assert_translations(&job, open.expected.greedy, 1);
    assert_all_refused(&tried);
    assert_ok(tenure_scheduler_submit(tried.all.scheduler, &request, TENURE_FOREVER, &job, &error));
    assert_translations(&job, open.expected.greedy, 1);
    assert_all_refused(&tried);
    assert_ok(tenure_model_memory(open.model, on_memory, &tried, &error));
    assert_all_refused(&tried);
    assert_ok(tenure_runtime_profile(open.runtime, on_profile, &tried, &error));
    assert_all_refused(&tried);

    tenure_model *other;
    wanted = (tenure_model_options){.size = sizeof wanted, .cache_folder = scratch_path("cache")};
    assert_ok(tenure_model_open(open.runtime, fixture_path("tiny-t5"), &wanted, &other, &error));
    assert_all_refused(&tried);
    tenure_model_destroy(&other);
    wanted.progress = on_progress;
    wanted.progress_user = &tried;
    assert_ok(tenure_model_convert(open.runtime, fixture_path("tiny-t5"), scratch_path("t5"),
                                   &wanted, &error));
    assert_all_refused(&tried);

    assert_translations(&tried.all.job, open.expected.greedy, SENTENCES);
    destroy_all(&tried.all);
}

/* A worker's run on a thread of its own, held at a gate. */
typedef struct {
    tenure_worker *worker;
    tenure_request request;
    gate held;
    pthread_t thread;
    tenure_job *job;
    tenure_status status;
} held_run;

static void *run_worker(void *argument) {
    held_run *run = argument;
    run->status = tenure_worker_run(run->worker, &run->request, &run->job, NULL);
    return NULL;
}

static void start_held_run(held_run *run, session *open) {
    tenure_error error;
    assert_ok(tenure_worker_create(open->model, NULL, &run->worker, &error));
    run->request = request_for(open->expected.sources, 1, &open->greedy);
    gate_attach(&run->held, &run->request);
    assert_int_equal(pthread_create(&run->thread, NULL, run_worker, run), 0);
    gate_wait(&run->held);
}

static void a_worker_in_use_is_busy(void **state) {
    tenure_error error;
    session *open = *state;
    held_run run;
    start_held_run(&run, open);
    tenure_job *job;
    tenure_request request = request_for(open->expected.sources, 2, &open->greedy);
    assert_fails(tenure_worker_run(run.worker, &request, &job, &error), TENURE_ERROR_BUSY,
                 "in use");
    assert_null(job);
    assert_int_equal(tenure_worker_destroy(&run.worker), TENURE_ERROR_BUSY);
    /* Another thread's callback holds up neither another worker nor a destroy. */
    assert_ok(tenure_translate(open->model, "en", "de", open->expected.sources[0], &job, &error));
    assert_translations(&job, open->expected.greedy, 1);

    gate_open(&run.held);
    pthread_join(run.thread, NULL);
    assert_translations(&run.job, open->expected.greedy, 1);
    assert_ok(tenure_worker_run(run.worker, &request, &job, &error));
    assert_translations(&job, open->expected.greedy, 2);
    tenure_worker_destroy(&run.worker);
}

static void destroying_the_runtime_stops_a_running_worker(void **state) {
    session *open = *state;
    held_run run;
    start_held_run(&run, open);
    assert_int_equal(tenure_runtime_destroy(&open->runtime), TENURE_OK);
    gate_open(&run.held);
    pthread_join(run.thread, NULL);
    assert_int_equal(run.status, TENURE_ERROR_CLOSED);
    assert_int_equal(run.held.tokens, TOKENS_AT_GATE);
    assert_null(run.job);
    tenure_worker_destroy(&run.worker);
}

static void two_runtimes_share_nothing(void **state) {
    tenure_error error;
    session *first = *state, second;
    tenure_job *job;
    long calls = first->counter.calls;
    session_open(&second, "tiny-nllb", 2);
    assert_int_equal(first->counter.calls, calls);
    session_close(first);
    assert_ok(tenure_translate(second.model, "en", "de", second.expected.sources[0], &job, &error));
    assert_translations(&job, second.expected.greedy, 1);
    session_close(&second);
}

static void the_memory_figures_are_the_allocators(void **state) {
    tenure_error error;
    session *open = *state;
    tenure_runtime_info runtime = {.size = sizeof runtime};
    tenure_model_info model = {.size = sizeof model};
    uint64_t listed = 0;
    assert_ok(tenure_runtime_describe(open->runtime, &runtime, &error));
    assert_ok(tenure_model_describe(open->model, &model, &error));
    assert_ok(tenure_model_memory(open->model, add_bytes, &listed, &error));
    assert_int_equal(runtime.allocated_bytes, open->counter.live_bytes);
    assert_in_range(listed, model.weights_bytes, runtime.allocated_bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_of_destruction),
        cmocka_unit_test(null_is_ignored),
        session_test(handles_that_outlive_the_runtime_are_closed),
        cmocka_unit_test(destroying_inside_a_callback_is_refused),
        session_test(a_worker_in_use_is_busy),
        session_test(destroying_the_runtime_stops_a_running_worker),
        session_test(two_runtimes_share_nothing),
        session_test(the_memory_figures_are_the_allocators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

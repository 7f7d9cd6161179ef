/* Unloading gives everything back. TENURE_TEST_MODEL names a model to use in place of the fixtures.
 */
#include "session.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 20, RESIDENT_SLACK = 3 << 20, OUTPUT_BYTES = 16384 };

static long resident_bytes(void) {
    char text[128] = "", *rest;
    load_file("/proc/self/statm", text, sizeof text - 1);
    strtol(text, &rest, 10);
    return strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* The kernel lists a thread for a moment after it has been joined. */
static void assert_threads_fall_to(size_t count) {
    time_t start = time(NULL);
    while (count_entries("/proc/self/task") > count) {
        if (time(NULL) - start > HANG_SECONDS) fail_msg("%s", "a thread was left running");
        sched_yield();
    }
}

static void *do_nothing(void *argument) {
    return argument;
}

/* ThreadSanitizer starts a thread of its own along with the program's first. */
static size_t threads_at_rest(void) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, do_nothing, NULL), 0);
    pthread_join(thread, NULL);
    return count_entries("/proc/self/task");
}

static void print_job(FILE *output, const tenure_job *job) {
    const tenure_translation *best;
    for (size_t i = 0; (best = tenure_job_translation(job, i, 0)); i++) {
        assert_true(best->length > 0);
        fprintf(output, "%s %a\n", best->text, (double)best->score);
    }
}

static void run_round(const char *path, const tenure_allocator *allocator, char *text) {
    static const char *const texts[] = {"the cat sees a dog.", "my child likes the red car."};
    tenure_error error;
    tenure_runtime *runtime;
    tenure_model *model;
    tenure_scheduler *scheduler;
    tenure_job *single, *queued;
    tenure_runtime_options options = {.size = sizeof options, .allocator = allocator, .threads = 3};
    tenure_model_options wanted = {.size = sizeof wanted, .cache_folder = scratch_path("cache")};
    tenure_request request = request_for(texts, COUNT_OF(texts), NULL);
    assert_ok(tenure_runtime_create(&options, &runtime, &error));
    assert_ok(tenure_model_open(runtime, path, &wanted, &model, &error));
    assert_ok(tenure_translate(model, "en", "de", texts[0], &single, &error));
    assert_ok(tenure_scheduler_create(model, NULL, &scheduler, &error));
    assert_ok(tenure_scheduler_submit(scheduler, &request, TENURE_FOREVER, &queued, &error));
    assert_ok(tenure_job_wait(queued, TENURE_FOREVER, &error));

    FILE *output = fmemopen(text, OUTPUT_BYTES, "w");
    print_job(output, single);
    print_job(output, queued);
    assert_int_equal(fclose(output), 0);

    tenure_job_destroy(&single);
    tenure_job_destroy(&queued);
    tenure_scheduler_destroy(&scheduler);
    tenure_model_destroy(&model);
    tenure_runtime_destroy(&runtime);
}

/* A NULL counter is the system's allocator. Returns how much resident memory grew after round 1. */
static long reload(const char *path, counting_allocator *counter) {
    static char first[OUTPUT_BYTES], later[OUTPUT_BYTES];
    tenure_allocator allocator = counting_allocator_interface(counter);
    size_t threads = threads_at_rest(), descriptors = count_entries("/proc/self/fd");
    long resident = 0;
    for (int round = 0; round < ROUNDS; round++) {
        run_round(path, counter ? &allocator : NULL, round == 0 ? first : later);
        if (round == 0) resident = resident_bytes();
        if (round > 0) assert_string_equal(later, first);
        if (counter) assert_true(counter->live_blocks == 0 && counter->live_bytes == 0);
        assert_int_equal(count_entries("/proc/self/fd"), descriptors);
        assert_threads_fall_to(threads);
    }
    return resident_bytes() - resident;
}

/* NULL after the last. */
static const char *model_path(size_t index) {
    const char *chosen = getenv("TENURE_TEST_MODEL");
    if (chosen) return index == 0 ? chosen : NULL;
    static char path[4096];
    if (index >= FIXTURES) return NULL;
    snprintf(path, sizeof path, "%s", fixture_path(fixtures[index]));
    return path;
}

static void resident_memory_does_not_grow(void **state) {
    (void)state;
#ifdef TN_SANITIZED
    print_message("skipped: the sanitisers keep freed memory\n");
    skip();
#endif
    const char *path;
    for (size_t i = 0; (path = model_path(i)); i++) {
        long growth = reload(path, NULL);
        print_message("%s: %ld kB resident, %+ld kB since round 1\n", path, resident_bytes() / 1024,
                      growth / 1024);
        assert_true(growth <= RESIDENT_SLACK);
    }
}

static void every_round_is_the_same_and_leaves_nothing(void **state) {
    (void)state;
    const char *path;
    for (size_t i = 0; (path = model_path(i)); i++) {
        counting_allocator counter = {0};
        reload(path, &counter);
        assert_true(counter.calls > ROUNDS);
    }
}

static void destroying_the_runtime_ends_the_threads_of_other_handles(void **state) {
    (void)state;
    tenure_error error;
    session open;
    tenure_scheduler *scheduler;
    size_t threads = threads_at_rest();
    session_open(&open, "tiny-nllb", 4);
    assert_ok(tenure_scheduler_create(open.model, NULL, &scheduler, &error));
    assert_true(count_entries("/proc/self/task") >= threads + 3);
    tenure_runtime_destroy(&open.runtime);
    assert_threads_fall_to(threads);
    tenure_scheduler_destroy(&scheduler);
    session_close(&open);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resident_memory_does_not_grow),
        cmocka_unit_test(every_round_is_the_same_and_leaves_nothing),
        cmocka_unit_test(destroying_the_runtime_ends_the_threads_of_other_handles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

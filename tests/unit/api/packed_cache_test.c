/* The packed cache and converted files: when they are made, and when they cannot be. */
#include "session.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    session open;
    char model[4096], cache[4096];
    char file[4096]; /* the cache that was mapped last, or "" */
    char bytes[2 << 20];
} workspace;

static const char *in_model(const workspace *work, const char *name) {
    static char path[8192];
    snprintf(path, sizeof path, "%s/%s", work->model, name);
    return path;
}

/* A copy of tiny-t5 that a test may change, and no cache. */
static int setup(void **state) {
    static const char *const names[] = {"config.json", "generation_config.json",
                                        "model.safetensors", "tokenizer.json",
                                        "tokenizer_config.json"};
    static workspace work;
    session_open(&work.open, NULL, 1);
    read_expectations(&work.open.expected, "tiny-t5");
    snprintf(work.model, sizeof work.model, "%s", fixture_path("tiny-t5"));
    assert_int_equal(mkdir(scratch_path("work"), 0777), 0);
    assert_int_equal(mkdir(scratch_path("work/model"), 0777), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char copy[64];
        snprintf(copy, sizeof copy, "work/model/%s", names[i]);
        size_t size = load_file(in_model(&work, names[i]), work.bytes, sizeof work.bytes);
        save_file(scratch_path(copy), work.bytes, size);
    }
    snprintf(work.model, sizeof work.model, "%s", scratch_path("work/model"));
    snprintf(work.cache, sizeof work.cache, "%s", scratch_path("work/new/cache"));
    *state = &work;
    return 0;
}

static int teardown(void **state) {
    session_close(&((workspace *)*state)->open);
    remove_tree(scratch_path("work"));
    return 0;
}

static tenure_status open_model(workspace *work, tenure_model_options options,
                                tenure_error *error) {
    options.size = sizeof options;
    options.cache_folder = work->cache;
    tenure_model_destroy(&work->open.model);
    return tenure_model_open(work->open.runtime, work->model, &options, &work->open.model, error);
}

static const tenure_model_options exact = {.precision = TENURE_PRECISION_F32};

static void assert_translates(workspace *work) {
    tenure_error error;
    tenure_job *job;
    tenure_model_info info = {.size = sizeof info};
    const expectations *expected = &work->open.expected;
    assert_ok(tenure_model_describe(work->open.model, &info, &error));
    snprintf(work->file, sizeof work->file, "%s", info.cache_file ? info.cache_file : "");
    assert_ok(tenure_translate(work->open.model, "en", "de", expected->sources[3], &job, &error));
    assert_translations(&job, expected->greedy + 3, 1);
}

/* Returns whether the weights had to be packed into the cache. */
static bool open_and_translate(workspace *work) {
    tenure_error error = {.message = "untouched"};
    int before = work->open.packings;
    assert_ok(open_model(work, exact, &error));
    assert_string_equal(error.message, "untouched");
    assert_translates(work);
    tenure_model_destroy(&work->open.model);
    return work->open.packings > before;
}

static void it_is_made_once_and_then_mapped(void **state) {
    tenure_error error;
    workspace *work = *state;
    assert_true(open_and_translate(work));
    assert_false(open_and_translate(work));
    assert_ptr_equal(strstr(work->file, work->cache), work->file);
    assert_int_equal(count_entries(work->cache), 1);

    assert_ok(open_model(work, (tenure_model_options){0}, &error));
    assert_int_equal(count_entries(work->cache), 2);
    assert_false(open_and_translate(work));
    assert_int_equal(work->open.warnings, 0);

    tenure_model_info info = {.size = sizeof info};
    long before = work->open.counter.live_bytes;
    assert_ok(open_model(work, exact, &error));
    assert_ok(tenure_model_describe(work->open.model, &info, &error));
    assert_true((uint64_t)(work->open.counter.live_bytes - before) < info.weights_bytes / 2);
}

static void it_is_replaced_when_the_source_changes(void **state) {
    tenure_error error;
    workspace *work = *state;
    tenure_model *earlier;
    assert_ok(open_model(work, exact, &error));
    earlier = work->open.model;
    work->open.model = NULL;

    static const char settings[] =
        "{\"decoder_start_token_id\": 0, \"eos_token_id\": 1, \"num_beams\": 3}";
    save_file(in_model(work, "generation_config.json"), settings, strlen(settings));
    tenure_search search = {.size = sizeof search};
    assert_ok(open_model(work, exact, &error));
    assert_ok(tenure_search_defaults(work->open.model, &search, &error));
    assert_int_equal(search.beam, 3);
    assert_int_equal(work->open.packings, 2);
    assert_int_equal(count_entries(work->cache), 1);

    /* A model that has the old file mapped goes on working. */
    tenure_model_destroy(&work->open.model);
    work->open.model = earlier;
    assert_translates(work);

    assert_int_equal(truncate(in_model(work, "model.safetensors"), 100000), 0);
    assert_fails(open_model(work, exact, &error), TENURE_ERROR_FORMAT, "model.safetensors");
}

static void a_damaged_one_is_made_again(void **state) {
    workspace *work = *state;
    assert_true(open_and_translate(work));
    size_t size = load_file(work->file, work->bytes, sizeof work->bytes - 1);
    const size_t sizes[] = {0, 5, 4096, size / 2, size - 1, size + 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        save_file(work->file, work->bytes, sizes[i]);
        assert_true(open_and_translate(work));
    }
    /* The magic, key, sizes, description and tokenizer. */
    static const size_t places[] = {0, 8, 16, 24, 31, 40, 100, 4200};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        work->bytes[places[i]] ^= 0x40;
        save_file(work->file, work->bytes, size);
        work->bytes[places[i]] ^= 0x40;
        assert_true(open_and_translate(work));
    }
    assert_false(open_and_translate(work));
    assert_int_equal(work->open.warnings, 0);
}

static void damage_the_weights(workspace *work) {
    assert_true(open_and_translate(work));
    size_t size = load_file(work->file, work->bytes, sizeof work->bytes);
    work->bytes[size / 2] ^= 1;
    save_file(work->file, work->bytes, size);
}

static void damaged_weights_are_packed_again_by_the_job_that_finds_them(void **state) {
    workspace *work = *state;
    damage_the_weights(work);
    assert_true(open_and_translate(work));
    assert_int_equal(work->open.warnings, 1);
    assert_non_null(strstr(work->open.warning, ".packed is damaged"));
    assert_false(open_and_translate(work));
}

static void several_threads_may_find_the_damage(void **state) {
    tenure_error error;
    workspace *work = *state;
    tenure_scheduler *schedulers[3];
    tenure_job *jobs[COUNT_OF(schedulers)];
    damage_the_weights(work);
    /* The session's log is not for several threads. */
    tenure_runtime_destroy(&work->open.runtime);
    tenure_runtime_options options = {.size = sizeof options, .threads = 2};
    assert_ok(tenure_runtime_create(&options, &work->open.runtime, &error));
    assert_ok(open_model(work, exact, &error));
    const expectations *expected = &work->open.expected;
    tenure_request request = request_for(expected->sources + 3, 1, NULL);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_ok(tenure_scheduler_create(work->open.model, NULL, &schedulers[i], &error));
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_ok(tenure_scheduler_submit(schedulers[i], &request, 0, &jobs[i], &error));
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        assert_translations(&jobs[i], expected->greedy + 3, 1);
        tenure_scheduler_destroy(&schedulers[i]);
    }
}

static void damage_on_a_full_disk_is_repaired_in_memory(void **state) {
    tenure_error error;
    workspace *work = *state;
    damage_the_weights(work);
    assert_ok(open_model(work, exact, &error));
    limit_file_size(10000);
    assert_translates(work);
    limit_file_size(SIZE_MAX);
    assert_translates(work);
    assert_int_equal(work->open.warnings, 2);
    assert_non_null(strstr(work->open.warning, "packing the weights in memory"));
}

static void damage_is_not_repaired_from_another_model(void **state) {
    tenure_error error;
    tenure_job *job;
    workspace *work = *state;
    damage_the_weights(work);
    assert_ok(open_model(work, exact, &error));
    save_file(in_model(work, "generation_config.json"), "{}", 2);
    assert_fails(tenure_translate(work->open.model, "en", "de", "the cat.", &job, &error),
                 TENURE_ERROR_IO, "has changed since it was opened");
}

static void damage_is_repaired_after_a_change_of_folder(void **state) {
    tenure_error error;
    workspace *work = *state;
    char before[4096];
    damage_the_weights(work);
    assert_non_null(getcwd(before, sizeof before));
    assert_int_equal(chdir(work->model), 0);
    snprintf(work->model, sizeof work->model, ".");
    snprintf(work->cache, sizeof work->cache, "../new/cache");
    assert_ok(open_model(work, exact, &error));
    assert_int_equal(chdir(before), 0);
    assert_translates(work);
    assert_int_equal(work->open.packings, 2);
    assert_int_equal(count_entries(scratch_path("work/new/cache")), 1);
}

static void assert_fell_back(const workspace *work, const char *cause) {
    assert_string_equal(work->file, "");
    assert_int_equal(work->open.warnings, 1);
    assert_non_null(strstr(work->open.warning, "packing the weights in memory"));
    assert_non_null(strstr(work->open.warning, cause));
}

/* Permissions would not stop root, but a file in the folder's place does. */
static void an_unwritable_folder_falls_back_to_memory(void **state) {
    workspace *work = *state;
    save_file(scratch_path("work/new"), "", 0);
    open_and_translate(work);
    assert_fell_back(work, "work/new/cache: cannot create the folder");
}

static void a_full_disk_falls_back_to_memory(void **state) {
    tenure_error error;
    workspace *work = *state;
    limit_file_size(10000);
    tenure_status status = open_model(work, exact, &error);
    limit_file_size(SIZE_MAX);
    assert_ok(status);
    assert_translates(work);
    assert_fell_back(work, "cannot write: File too large");
    assert_int_equal(count_entries(work->cache), 0);
}

static void the_environment_chooses_the_default_folder(void **state) {
    workspace *work = *state;
    static const char *const places[][2] = {
        {"HOME", "/.cache/tenure/"}, {"XDG_CACHE_HOME", "/tenure/"}, {"TENURE_CACHE", "/"}};
    work->cache[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) unsetenv(places[i][0]);
    assert_false(open_and_translate(work));
    assert_fell_back(work, "set TENURE_CACHE");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char expected[8192];
        setenv(places[i][0], scratch_path("work"), 1);
        snprintf(expected, sizeof expected, "%s%s", scratch_path("work"), places[i][1]);
        assert_true(open_and_translate(work));
        assert_memory_equal(work->file, expected, strlen(expected));
        assert_null(strchr(work->file + strlen(expected), '/'));
    }
}

static int cancel(void *user, uint64_t done, uint64_t total) {
    (void)user, (void)done, (void)total;
    return 1;
}

static tenure_status convert(workspace *work, tenure_model_options options, tenure_error *error) {
    options.size = sizeof options;
    return tenure_model_convert(work->open.runtime, work->model, scratch_path("work/prepared"),
                                &options, error);
}

static void cancelling_leaves_no_file(void **state) {
    tenure_error error;
    workspace *work = *state;
    tenure_model_options options = {.progress = cancel};
    assert_fails(convert(work, options, &error), TENURE_ERROR_CANCELLED, "cancelled");
    assert_int_equal(count_entries(scratch_path("work")), 1);
    assert_fails(open_model(work, options, &error), TENURE_ERROR_CANCELLED, "cancelled");
    assert_int_equal(count_entries(work->cache), 0);
}

static void converting_spares_the_model(void **state) {
    tenure_error error;
    workspace *work = *state;
    assert_ok(convert(work, exact, &error));
    assert_fails(tenure_model_convert(work->open.runtime, scratch_path("work/prepared"),
                                      scratch_path("work/./prepared"), NULL, &error),
                 TENURE_ERROR_ARGUMENT, "is a file of the model");
    static const char *const names[] = {"model.safetensors", "config.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = in_model(work, names[i]);
        assert_fails(tenure_model_convert(work->open.runtime, work->model, path, NULL, &error),
                     TENURE_ERROR_ARGUMENT, "is a file of the model");
    }
}

static void converting_onto_a_full_disk_keeps_the_old_file(void **state) {
    tenure_error error;
    workspace *work = *state;
    assert_ok(convert(work, exact, &error));
    limit_file_size(10000);
    tenure_status status = convert(work, (tenure_model_options){0}, &error);
    limit_file_size(SIZE_MAX);
    assert_fails(status, TENURE_ERROR_IO, "work/prepared: cannot write: File too large");
    assert_int_equal(count_entries(scratch_path("work")), 2);
    snprintf(work->model, sizeof work->model, "%s", scratch_path("work/prepared"));
    assert_true(open_and_translate(work));
}

static void the_flags_do_not_change_a_converted_file(void **state) {
    tenure_error error;
    workspace *work = *state;
    static char flagged[sizeof work->bytes];
    assert_ok(convert(work, (tenure_model_options){0}, &error));
    size_t size = load_file(scratch_path("work/prepared"), work->bytes, sizeof work->bytes);
    uint32_t flags = TENURE_MODEL_FAST | TENURE_MODEL_NO_CACHE | TENURE_MODEL_NO_WEIGHTS;
    assert_ok(convert(work, (tenure_model_options){.flags = flags}, &error));
    assert_int_equal(load_file(scratch_path("work/prepared"), flagged, sizeof flagged), size);
    assert_memory_equal(flagged, work->bytes, size);
}

#define cache_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(it_is_made_once_and_then_mapped),
        cache_test(it_is_replaced_when_the_source_changes),
        cache_test(a_damaged_one_is_made_again),
        cache_test(damaged_weights_are_packed_again_by_the_job_that_finds_them),
        cache_test(several_threads_may_find_the_damage),
        cache_test(damage_on_a_full_disk_is_repaired_in_memory),
        cache_test(damage_is_not_repaired_from_another_model),
        cache_test(damage_is_repaired_after_a_change_of_folder),
        cache_test(an_unwritable_folder_falls_back_to_memory),
        cache_test(a_full_disk_falls_back_to_memory),
        cache_test(the_environment_chooses_the_default_folder),
        cache_test(cancelling_leaves_no_file),
        cache_test(converting_spares_the_model),
        cache_test(converting_onto_a_full_disk_keeps_the_old_file),
        cache_test(the_flags_do_not_change_a_converted_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Who owns a network's memory, through clones, resizes, threads and the runtime's end. */
#include "zoo.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#define AB TENURE_FORK_ALEXEYAB
#define WIDE "[convolutional]\nfilters=64\nsize=3\npad=1\nactivation=leaky\nBN\n"
#define NARROW "[convolutional]\nfilters=2\nactivation=linear\n[cost]\n"

static int setup(void **state) {
    static session open;
    session_open(&open, NULL, 2);
    *state = &open;
    return 0;
}

static int teardown(void **state) {
    session_close(*state);
    return 0;
}

static const char *weights_path(void) {
    return scratch_path("network.weights");
}

static tenure_network *open_as(session *open, const char *layers, tenure_fork fork,
                               uint32_t flags) {
    tenure_error error;
    tenure_network *network;
    assert_ok(open_network(open, write_cfg(layers, true, true), flags ? NULL : weights_path(), fork,
                           flags, &network, &error));
    return network;
}

/* It has learnt enough to have a bias, statistics and momentum, and its weights have been saved. */
static tenure_network *open_trained(session *open, const char *layers, tenure_fork fork) {
    tenure_error error;
    tenure_network *network = open_as(open, layers, fork, TENURE_NETWORK_TRAINABLE);
    for (uint64_t seed = 0; seed < 30; seed += 10) assert_ok(teach_network(network, seed, &error));
    assert_ok(tenure_network_save(network, weights_path(), &error));
    return network;
}

static tenure_network *open_packed(session *open, const char *layers, tenure_fork fork) {
    tenure_network *trained = open_trained(open, layers, fork);
    tenure_network_destroy(&trained);
    return open_as(open, layers, fork, 0);
}

static void assert_same_results(tenure_network *a, tenure_network *b) {
    tenure_error error;
    tensor first, second;
    assert_ok(run_network(a, 5, 2, &first, &error));
    assert_ok(run_network(b, 5, 2, &second, &error));
    assert_true(same_tensor(&first, &second));
}

#define FOR_EACH_LEARNER                                                              \
    for (const specimen *kind = specimens; kind < specimens + specimen_count; kind++) \
        if (!kind->cannot_learn)

static void folding_and_packing_keep_the_results(void **state) {
    tenure_error error;
    FOR_EACH_LEARNER {
        tenure_network *plain = open_trained(*state, kind->layers, kind->fork);
        tenure_network *packed = open_as(*state, kind->layers, kind->fork, 0);
        tensor first, second;
        assert_ok(run_network(plain, 5, 2, &first, &error));
        assert_ok(run_network(packed, 5, 2, &second, &error));
        for (size_t i = 0; i < first.count; i++)
            if (!(fabsf(first.values[i] - second.values[i]) <=
                  1e-4f * fmaxf(1, fabsf(first.values[i]))))
                fail_msg("%s\n%g against %g", kind->layers, first.values[i], second.values[i]);
        tenure_network_destroy(&plain);
        tenure_network_destroy(&packed);
    }
}

static void a_copy_goes_on_exactly_as_its_original(void **state) {
    tenure_error error;
    FOR_EACH_LEARNER {
        tenure_network *network = open_trained(*state, kind->layers, kind->fork), *copy;
        tensor output;
        assert_ok(run_network(network, 3, 2, &output, &error));
        assert_ok(tenure_network_clone(network, TENURE_CLONE_COPY, &copy, &error));
        assert_ok(teach_network(network, 40, &error));
        assert_int_equal(info_of(copy).seen + 4, info_of(network).seen);
        assert_ok(teach_network(copy, 40, &error));
        assert_same_results(network, copy);
        tenure_network_destroy(&network);
        tenure_network_destroy(&copy);
    }
}

static void a_sample_does_not_depend_on_its_batch(void **state) {
    tenure_error error;
    FOR_EACH_LEARNER {
        tenure_network *network = open_packed(*state, kind->layers, kind->fork);
        tensor both, second;
        assert_ok(run_network(network, 5, 2, &both, &error));
        assert_ok(tenure_network_reset(network, &error));
        assert_ok(run_network(network, 6, 1, &second, &error));
        assert_memory_equal(both.values + second.count, second.values,
                            second.count * sizeof(float));
        tenure_network_destroy(&network);
    }
}

static void a_resized_network_is_one_opened_at_that_size(void **state) {
    tenure_error error;
    session *open = *state;
    FOR_EACH_LEARNER {
        tenure_network *network = open_packed(open, kind->layers, kind->fork), *other;
        tenure_network_options options = {.size = sizeof options, .fork = kind->fork, .batch = 2};
        if (kind->one_size) {
            assert_fails(tenure_network_resize(network, 12, 16, 0, &error),
                         TENURE_ERROR_UNSUPPORTED, "fit only one size");
        } else {
            assert_ok(tenure_network_resize(network, 12, 16, 0, &error));
            options.width = 12;
            options.height = 16;
        }
        assert_ok(tenure_network_open(open->runtime, scratch_path("network.cfg"), weights_path(),
                                      &options, &other, &error));
        assert_same_results(network, other);
        tenure_network_destroy(&network);
        tenure_network_destroy(&other);
    }
}

static void weights_for_places_do_not_move_to_others(void **state) {
    tenure_error error;
    tenure_network *network = open_as(*state, "[local]\n", AB, TENURE_NETWORK_NO_WEIGHTS);
    assert_fails(tenure_network_resize(network, 4, 16, 0, &error), TENURE_ERROR_UNSUPPORTED,
                 "layer 1, [local], fit only one size");
    assert_ok(tenure_network_resize(network, 8, 8, 3, &error));
    tenure_network_destroy(&network);
}

typedef struct {
    const char *name;
    uint32_t layer, flags;
    char owner[64];
    uint64_t bytes, owned, shared;
} tally;

static void count_buffer(void *user, const tenure_buffer_entry *entry) {
    tally *self = user;
    if (!(entry->flags & TENURE_BUFFER_BORROWED)) self->owned += entry->bytes;
    if (entry->flags == TENURE_BUFFER_SHARED) self->shared += entry->bytes;
    if (entry->layer != self->layer || strcmp(entry->name, self->name) != 0) return;
    snprintf(self->owner, sizeof self->owner, "%s", entry->owner);
    self->flags = entry->flags;
    self->bytes = entry->bytes;
}

static tally find_buffer(tenure_network *network, uint32_t layer, const char *name) {
    tenure_error error;
    tally found = {name, layer};
    assert_ok(tenure_network_memory(network, count_buffer, &found, &error));
    return found;
}

static void assert_buffer(tenure_network *network, uint32_t layer, const char *name,
                          const char *owner, uint32_t flags) {
    tally found = find_buffer(network, layer, name);
    assert_string_equal(found.owner, owner);
    assert_int_equal(found.flags, flags);
}

static void the_list_names_owners_and_lenders(void **state) {
    const char *layers = WIDE "[dropout]\n" WIDE WIDE "share_index=3\n[avgpool]\n[gru]\n[cost]\n";
    const uint32_t view = TENURE_BUFFER_BORROWED | TENURE_BUFFER_RESIZED;
    const uint32_t lent = TENURE_BUFFER_BORROWED | TENURE_BUFFER_SHARED;
    tenure_network *network = open_as(*state, layers, AB, TENURE_NETWORK_NO_WEIGHTS);
    assert_buffer(network, TENURE_NO_LAYER, "activations", "network", TENURE_BUFFER_RESIZED);
    assert_buffer(network, 1, "output", "activations", view);
    assert_buffer(network, 2, "output", "layer 1", view);
    assert_buffer(network, 3, "weights (packed)", "layer 3", TENURE_BUFFER_SHARED);
    assert_buffer(network, 4, "weights (packed)", "layer 3", lent);
    assert_buffer(network, 6, "wz/weights (packed)", "layer 6/wz", TENURE_BUFFER_SHARED);
    assert_buffer(network, 6, "state", "recurrent state", view);
    assert_int_equal(find_buffer(network, 2, "output").bytes, 2 * 8 * 8 * 64 * sizeof(float));
    tenure_network_destroy(&network);

    network = open_as(*state, layers, AB, TENURE_NETWORK_TRAINABLE);
    assert_buffer(network, 2, "training mask", "training noise", view);
    assert_buffer(network, 3, "weights (second moments)", "layer 3", TENURE_BUFFER_SHARED);
    assert_buffer(network, 4, "weights (deltas)", "layer 3", lent);
    assert_int_equal(find_buffer(network, 3, "weights").bytes, 64 * 64 * 9 * sizeof(float));
    tenure_network_destroy(&network);
}

static void the_list_accounts_for_what_is_allocated(void **state) {
    enum { BOOKKEEPING = 16384 }; /* headers and padding */
    tenure_error error;
    session *open = *state;
    long before = open->counter.live_bytes;
    for (int trainable = 0; trainable < 2; trainable++) {
        tenure_network *network =
            (trainable ? open_trained : open_packed)(open, WIDE WIDE WIDE NARROW, AB);
        tally listed = find_buffer(network, 0, "");
        assert_in_range(open->counter.live_bytes - before, listed.owned,
                        listed.owned + BOOKKEEPING);

        tenure_network *clone;
        assert_ok(tenure_network_clone(network, TENURE_CLONE_SHARE, &clone, &error));
        uint64_t both = listed.owned + find_buffer(clone, 0, "").owned - listed.shared;
        assert_in_range(open->counter.live_bytes - before, both, both + 2 * BOOKKEEPING);
        tenure_network_destroy(&network);
        tenure_network_destroy(&clone);
    }
}

static void activations_take_turns_on_their_memory(void **state) {
    tenure_network *network =
        open_as(*state, WIDE WIDE WIDE WIDE WIDE WIDE NARROW, AB, TENURE_NETWORK_NO_WEIGHTS);
    uint64_t one = find_buffer(network, 1, "output").bytes;
    assert_in_range(find_buffer(network, TENURE_NO_LAYER, "activations").bytes, 2 * one, 3 * one);
    tenure_network_destroy(&network);
}

/* The first layers start with the same random weights in both networks. */
static void a_head_keeps_its_output_while_later_layers_run(void **state) {
    const char *const layers[] = {"[logistic]\n", "[logistic]\n" WIDE WIDE WIDE NARROW};
    tenure_error error;
    tensor heads[2];
    for (size_t i = 0; i < 2; i++) {
        tenure_network *network = open_as(*state, layers[i], AB, TENURE_NETWORK_TRAINABLE);
        assert_ok(run_network(network, 5, 2, &heads[i], &error));
        heads[i].count = heads[0].count;
        assert_ok(tenure_network_output(network, 1, heads[i].values, heads[i].count, &error));
        tenure_network_destroy(&network);
    }
    assert_true(same_tensor(&heads[0], &heads[1]));
}

static void inspecting_allocates_no_weights(void **state) {
    tenure_error error;
    session *open = *state;
    tenure_network *network = open_as(open, "[connected]\noutput=4000000\n", AB,
                                      TENURE_NETWORK_NO_WEIGHTS | TENURE_NETWORK_TRAINABLE);
    assert_true(info_of(network).weights_bytes > 4000000000);
    assert_true(open->counter.live_bytes < 100000);
    assert_fails(tenure_network_reset(network, &error), TENURE_ERROR_ARGUMENT, "NO_WEIGHTS");
    tenure_network_destroy(&network);
}

static void shared_weights_cannot_be_trained(void **state) {
    tenure_error error;
    tenure_network *network = open_trained(*state, NARROW, AB), *clone;
    assert_ok(tenure_network_clone(network, TENURE_CLONE_SHARE, &clone, &error));
    assert_fails(teach_network(network, 1, &error), TENURE_ERROR_BUSY, "a clone shares");
    assert_fails(teach_network(clone, 1, &error), TENURE_ERROR_BUSY, "a clone shares");
    assert_same_results(network, clone);
    tenure_network_destroy(&network);
    assert_ok(teach_network(clone, 1, &error));
    tenure_network_destroy(&clone);
}

typedef struct {
    pthread_t thread;
    tenure_network *clone;
    const tensor *expected;
    int agreements;
} runner;

enum { RUNS = 20 };

static void *run_and_destroy(void *argument) {
    runner *self = argument;
    tensor output;
    for (int i = 0; i < RUNS; i++)
        self->agreements += run_network(self->clone, 5, 2, &output, NULL) == TENURE_OK &&
                            same_tensor(&output, self->expected);
    tenure_network_destroy(&self->clone);
    return NULL;
}

static void clones_run_at_once_and_the_last_frees_the_weights(void **state) {
    tenure_error error;
    tenure_network *network = open_packed(*state, WIDE WIDE NARROW, AB);
    tensor expected;
    assert_ok(run_network(network, 5, 2, &expected, &error));
    runner runners[3];
    for (runner *self = runners; self < runners + COUNT_OF(runners); self++) {
        *self = (runner){.expected = &expected};
        assert_ok(tenure_network_clone(network, TENURE_CLONE_SHARE, &self->clone, &error));
        assert_int_equal(pthread_create(&self->thread, NULL, run_and_destroy, self), 0);
    }
    tenure_network_destroy(&network);
    for (runner *self = runners; self < runners + COUNT_OF(runners); self++) {
        assert_int_equal(pthread_join(self->thread, NULL), 0);
        assert_int_equal(self->agreements, RUNS);
    }
}

static void meddle(void *user, const tenure_buffer_entry *entry) {
    (void)entry;
    tenure_error error;
    tenure_network **network = user;
    assert_fails(tenure_network_resize(*network, 4, 4, 0, &error), TENURE_ERROR_BUSY, "in use");
    assert_int_equal(tenure_network_destroy(network), TENURE_ERROR_IN_CALLBACK);
}

static void a_network_in_use_refuses_other_calls(void **state) {
    tenure_error error;
    tenure_network *network = open_packed(*state, NARROW, AB);
    assert_ok(tenure_network_memory(network, meddle, &network, &error));
    assert_int_equal(tenure_network_destroy(&network), TENURE_OK);
    assert_null(network);
}

static void a_network_outlives_its_runtime(void **state) {
    tenure_error error;
    session *open = *state;
    tenure_network *network = open_trained(open, NARROW, AB), *clone;
    tensor output;
    assert_int_equal(tenure_runtime_destroy(&open->runtime), TENURE_OK);
    assert_fails(run_network(network, 1, 1, &output, &error), TENURE_ERROR_CLOSED, "closed");
    assert_fails(teach_network(network, 1, &error), TENURE_ERROR_CLOSED, "closed");
    assert_fails(tenure_network_resize(network, 4, 4, 0, &error), TENURE_ERROR_CLOSED, "closed");
    assert_fails(tenure_network_clone(network, TENURE_CLONE_SHARE, &clone, &error),
                 TENURE_ERROR_CLOSED, "closed");
    assert_int_equal(tenure_network_destroy(&network), TENURE_OK);
}

static void a_pass_that_is_not_finite_teaches_nothing(void **state) {
    tenure_error error;
    tenure_network *network = open_trained(*state, NARROW, AB), *copy;
    assert_ok(tenure_network_clone(network, TENURE_CLONE_COPY, &copy, &error));
    float inputs[4 * 8 * 8 * 3] = {NAN}, targets[4 * 8 * 8 * 2] = {0};
    tenure_lesson lesson = {sizeof lesson, inputs, COUNT_OF(inputs), targets, COUNT_OF(targets)};
    assert_fails(tenure_network_learn(network, &lesson, NULL, &error), TENURE_ERROR_DIVERGED,
                 "not finite");
    assert_ok(teach_network(network, 1, &error));
    assert_ok(teach_network(copy, 1, &error));
    assert_same_results(network, copy);
    tenure_network_destroy(&network);
    tenure_network_destroy(&copy);
}

static void wrong_sizes_are_refused(void **state) {
    tenure_error error;
    const tenure_status wrong = TENURE_ERROR_ARGUMENT;
    tenure_network *network = open_trained(*state, NARROW, AB);
    float values[4 * 192] = {0};
    assert_fails(tenure_network_output(network, 1, values, 128, &error), wrong, "not been run");
    assert_fails(tenure_network_forward(network, values, 191, &error), wrong, "a sample has 192");
    assert_fails(tenure_network_forward(network, values, 3 * 192, &error), wrong, "batch is 2");
    assert_ok(tenure_network_forward(network, values, 192, &error));
    assert_fails(tenure_network_output(network, 1, values, 256, &error), wrong, "gave 128 values");
    assert_fails(tenure_network_output(network, 0, values, 256, &error), wrong,
                 "output layer is 1");
    assert_fails(tenure_network_resize(network, 0, 0, 1 << 21, &error), TENURE_ERROR_TOO_LONG,
                 "limit");
    tenure_lesson lesson = {sizeof lesson, values, 192, values, 128};
    assert_fails(tenure_network_learn(network, &lesson, NULL, &error), wrong, "takes 4 samples");
    lesson.input_count = 4 * 192;
    assert_fails(tenure_network_learn(network, &lesson, NULL, &error), wrong, "needs 128 targets");
    tenure_network_destroy(&network);

    network =
        open_trained(*state, "[convolutional]\nfilters=7\n[yolo]\nanchors=3,3\nclasses=2\n", AB);
    tenure_label labels[] = {{1, 0, .5f, .5f, .2f, .2f}, {0, 0, .5f, .5f, .2f, .2f}};
    lesson.labels = labels;
    lesson.label_count = 2;
    assert_fails(tenure_network_learn(network, &lesson, NULL, &error), wrong, "in order");
    labels[1].sample = 4;
    assert_fails(tenure_network_learn(network, &lesson, NULL, &error), wrong, "a pass has 4");
    labels[1] = (tenure_label){.sample = 3, .class_id = 2};
    assert_fails(tenure_network_learn(network, &lesson, NULL, &error), wrong, "classes 0 to 1");
    tenure_network_destroy(&network);
}

#define network_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        network_test(folding_and_packing_keep_the_results),
        network_test(a_copy_goes_on_exactly_as_its_original),
        network_test(a_sample_does_not_depend_on_its_batch),
        network_test(a_resized_network_is_one_opened_at_that_size),
        network_test(weights_for_places_do_not_move_to_others),
        network_test(the_list_names_owners_and_lenders),
        network_test(the_list_accounts_for_what_is_allocated),
        network_test(activations_take_turns_on_their_memory),
        network_test(a_head_keeps_its_output_while_later_layers_run),
        network_test(inspecting_allocates_no_weights),
        network_test(shared_weights_cannot_be_trained),
        network_test(clones_run_at_once_and_the_last_frees_the_weights),
        network_test(a_network_in_use_refuses_other_calls),
        network_test(a_network_outlives_its_runtime),
        network_test(a_pass_that_is_not_finite_teaches_nothing),
        network_test(wrong_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

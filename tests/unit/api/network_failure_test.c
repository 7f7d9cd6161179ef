/* For every layer type, with batch norm and Adam on and off, each allocation of each step of a
 * network's life fails in turn. */
#include "zoo.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    session *open;
    const specimen *kind;
    char cfg[4096], weights[4096];
    uint32_t flags;
    tenure_network *network, *clone;
    tensor output;
} life;

typedef tenure_status (*step)(life *self, tenure_error *error);

static tenure_status create(life *self, tenure_error *error) {
    const char *weights = access(self->weights, F_OK) == 0 ? self->weights : NULL;
    tenure_status status = open_network(self->open, self->cfg, weights, self->kind->fork,
                                        self->flags, &self->network, error);
    assert_true((status == TENURE_OK) == (self->network != NULL));
    return status;
}

static tenure_status run(life *self, tenure_error *error) {
    return run_network(self->network, 1, 2, &self->output, error);
}

static tenure_status learn(life *self, tenure_error *error) {
    return teach_network(self->network, 2, error);
}

static tenure_status save(life *self, tenure_error *error) {
    tenure_status status = tenure_network_save(self->network, self->weights, error);
    assert_true((status == TENURE_OK) == (access(self->weights, F_OK) == 0));
    return status;
}

static tenure_status resize(life *self, tenure_error *error) {
    uint32_t width = self->kind->one_size ? 8 : 12;
    tenure_status status = tenure_network_resize(self->network, width, 8, 3, error);
    tenure_network_info info = info_of(self->network);
    assert_int_equal(info.input.width, status == TENURE_OK ? width : 8);
    assert_int_equal(info.batch, status == TENURE_OK ? 3 : 2);
    if (status == TENURE_OK) return status;

    /* Even the last run's results are still there. */
    tensor kept = {.count = self->output.count};
    assert_int_equal(
        tenure_network_output(self->network, info.output_layer, kept.values, kept.count, NULL),
        TENURE_OK);
    assert_true(same_tensor(&kept, &self->output));
    return status;
}

static tenure_status share(life *self, tenure_error *error) {
    return tenure_network_clone(self->network, TENURE_CLONE_SHARE, &self->clone, error);
}

static tenure_status copy(life *self, tenure_error *error) {
    return tenure_network_clone(self->network, TENURE_CLONE_COPY, &self->clone, error);
}

/* Repeats the step until it works. Only running may keep what it got before it failed, and then
 * the count starts again, so that no allocation is passed over. */
static void fail_each_allocation(life *self, step take) {
    counting_allocator *counter = &self->open->counter;
    for (long call = 1;; call++) {
        tenure_error error = {0};
        long held = counter->live_bytes;
        counter->calls = 0;
        counter->fail_at = call;
        tenure_status status = take(self, &error);
        counter->fail_at = 0;
        bool failed = counter->calls >= call;
        if (status != (failed ? TENURE_ERROR_MEMORY : TENURE_OK) ||
            (failed && !strstr(error.message, "out of memory")))
            fail_msg("%s\nallocation %ld: status %d: %s", self->kind->layers, call, status,
                     error.message);
        if (!failed) return;
        if (take != run && take != learn) assert_int_equal(counter->live_bytes, held);
        if (counter->live_bytes != held) call = 0;
    }
}

/* The clone outlives its original. */
static void succeed(life *self, step clone) {
    fail_each_allocation(self, clone);
    assert_int_equal(tenure_network_destroy(&self->network), TENURE_OK);
    self->network = self->clone;
    fail_each_allocation(self, run);
}

static void live(life *self, uint32_t flags) {
    long held = self->open->counter.live_bytes;
    self->flags = flags;
    fail_each_allocation(self, create);
    if (flags) fail_each_allocation(self, learn);
    if (flags) fail_each_allocation(self, save);
    fail_each_allocation(self, run);
    fail_each_allocation(self, resize);
    succeed(self, share);
    succeed(self, copy);
    if (flags) fail_each_allocation(self, learn);
    assert_int_equal(tenure_network_destroy(&self->network), TENURE_OK);
    assert_int_equal(self->open->counter.live_bytes, held);
}

static void make_weights(life *self) {
    tenure_error error;
    self->flags = TENURE_NETWORK_TRAINABLE;
    assert_ok(create(self, &error));
    assert_ok(save(self, &error));
    tenure_network_destroy(&self->network);
}

static void live_each(bool batch_norm, bool adam) {
    session open;
    session_open(&open, NULL, 1);
    size_t descriptors = count_entries("/proc/self/fd");
    for (size_t i = 0; i < specimen_count; i++) {
        life self = {&open, &specimens[i]};
        snprintf(self.weights, sizeof self.weights, "%s", scratch_path("network.weights"));
        remove_tree(self.weights);
        const char *layers = self.kind->cannot_learn ? "" : self.kind->layers;
        snprintf(self.cfg, sizeof self.cfg, "%s", write_cfg(layers, batch_norm, adam));
        if (self.kind->cannot_learn) {
            make_weights(&self);
            write_cfg(self.kind->layers, batch_norm, adam);
        } else {
            live(&self, TENURE_NETWORK_TRAINABLE);
        }
        live(&self, 0);
    }
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_string_equal(open.warning, "");
    session_close(&open);
}

static void with_neither(void **state) {
    (void)state;
    live_each(false, false);
}

static void with_batch_norm(void **state) {
    (void)state;
    live_each(true, false);
}

static void with_adam(void **state) {
    (void)state;
    live_each(false, true);
}

static void with_both(void **state) {
    (void)state;
    live_each(true, true);
}

/* Batch norm is off, since a pass that fails may have moved its running statistics. */
static void a_pass_that_fails_leaves_no_gradient(void **state) {
    (void)state;
    tenure_error error;
    session open;
    session_open(&open, NULL, 1);
    for (const specimen *kind = specimens; kind < specimens + specimen_count; kind++) {
        if (kind->cannot_learn || strstr(kind->layers, "[batchnorm]")) continue;
        life troubled = {&open, kind, .flags = TENURE_NETWORK_TRAINABLE};
        snprintf(troubled.cfg, sizeof troubled.cfg, "%s", write_cfg(kind->layers, false, false));
        life calm = troubled;
        assert_ok(create(&troubled, &error));
        assert_ok(create(&calm, &error));
        fail_each_allocation(&troubled, learn);
        assert_ok(learn(&calm, &error));
        assert_ok(run(&troubled, &error));
        assert_ok(run(&calm, &error));
        if (!same_tensor(&troubled.output, &calm.output)) fail_msg("%s", kind->layers);
        tenure_network_destroy(&troubled.network);
        tenure_network_destroy(&calm.network);
    }
    session_close(&open);
}

/* A new copy has no working memory yet, so its second pass of two allocates. */
static void a_dropped_iteration_starts_again(void **state) {
    (void)state;
    tenure_error error;
    session open;
    session_open(&open, NULL, 1);
    const char text[] = "[net]\ninputs=3\nbatch=2\nsubdivisions=2\n[connected]\noutput=4\n"
                        "[connected]\noutput=2\n[cost]\n";
    life calm = {&open, specimens, .flags = TENURE_NETWORK_TRAINABLE};
    snprintf(calm.cfg, sizeof calm.cfg, "%s", scratch_path("network.cfg"));
    save_file(calm.cfg, text, strlen(text));
    assert_ok(create(&calm, &error));
    assert_ok(learn(&calm, &error));
    assert_ok(copy(&calm, &error));

    life troubled = {&open, specimens, .network = calm.clone};
    fail_each_allocation(&troubled, learn);
    assert_int_equal(info_of(troubled.network).seen, 1);
    assert_ok(learn(&troubled, &error));
    assert_ok(learn(&calm, &error));
    assert_ok(run(&troubled, &error));
    assert_ok(run(&calm, &error));
    assert_true(same_tensor(&troubled.output, &calm.output));
    tenure_network_destroy(&troubled.network);
    tenure_network_destroy(&calm.network);
    session_close(&open);
}

static void every_type_has_a_specimen(void **state) {
    (void)state;
    tenure_error error;
    session open;
    session_open(&open, NULL, 1);
    bool seen[LAYER_TYPES + 1] = {false};
    for (size_t i = 0; i < specimen_count; i++) {
        tenure_network *network;
        assert_ok(open_network(&open, write_cfg(specimens[i].layers, false, false), NULL,
                               specimens[i].fork, TENURE_NETWORK_NO_WEIGHTS, &network, &error));
        for (uint32_t index = 0; index < info_of(network).layers; index++) {
            tenure_layer_info layer = {.size = sizeof layer};
            assert_ok(tenure_network_describe_layer(network, index, &layer, &error));
            assert_in_range(layer.type, 1, LAYER_TYPES);
            seen[layer.type] = true;
        }
        tenure_network_destroy(&network);
    }
    for (int type = 1; type <= LAYER_TYPES; type++)
        if (!seen[type]) fail_msg("type %d has no specimen", type);
    session_close(&open);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_has_a_specimen),
        cmocka_unit_test(with_neither),
        cmocka_unit_test(with_batch_norm),
        cmocka_unit_test(with_adam),
        cmocka_unit_test(with_both),
        cmocka_unit_test(a_pass_that_fails_leaves_no_gradient),
        cmocka_unit_test(a_dropped_iteration_starts_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

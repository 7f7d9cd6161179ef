#include "base/scope.h"
#include "support/test.h"

#include <stdio.h>

typedef struct {
    counting_allocator counter;
    tn_heap heap;
    tn_scope *root;
} fixture;

static int setup(void **state) {
    static fixture self;
    memset(&self, 0, sizeof self);
    tenure_allocator allocator = counting_allocator_interface(&self.counter);
    tn_heap_init(&self.heap, &allocator);
    *state = &self;
    return tn_scope_create_root(&self.heap, "root", &self.root, NULL) != TENURE_OK;
}

static int teardown(void **state) {
    fixture *self = *state;
    assert_int_equal(self->heap.bytes, self->counter.live_bytes);
    tn_scope_destroy(&self->root);
    assert_null(self->root);
    assert_true(self->counter.live_blocks == 0 && self->counter.live_bytes == 0);
    assert_int_equal(self->heap.bytes, 0);
    return 0;
}

static char finalized[16];

static void note(void *letter) {
    finalized[strlen(finalized)] = *(char *)letter;
}

static void add_letter(tn_scope *scope, const char *letter) {
    tn_set_finalizer(tn_copy_text(scope, "letter", tn_bytes_of(letter), NULL), note);
}

static void contents_and_children_go_newest_first(void **state) {
    tenure_error error;
    fixture *self = *state;
    tn_scope *kept, *early, *grandchild;
    add_letter(self->root, "a");
    assert_ok(tn_scope_create(self->root, "kept", &kept, &error));
    assert_ok(tn_scope_create(self->root, "early", &early, &error));
    assert_ok(tn_scope_create(kept, "grandchild", &grandchild, &error));
    add_letter(self->root, "b");
    add_letter(kept, "c");
    add_letter(grandchild, "d");
    add_letter(early, "e");
    tn_scope_destroy(&early);
    tn_scope_destroy(&early);
    assert_string_equal(finalized, "e");
    tn_scope_destroy(&self->root);
    assert_string_equal(finalized, "ebcda");
}

static void a_scope_may_hold_its_own_handle(void **state) {
    tenure_error error;
    fixture *self = *state;
    tn_scope *child;
    assert_ok(tn_scope_create(self->root, "child", &child, &error));
    tn_scope **handle = tn_allocate(child, "handle", 1, sizeof *handle, NULL);
    *handle = child;
    tn_scope_destroy(handle);
    assert_int_equal(self->counter.live_blocks, 1);
}

static void the_systems_memory_is_zeroed_and_aligned(void **state) {
    (void)state;
    tenure_error error;
    tn_heap heap;
    tn_scope *scope;
    tn_heap_init(&heap, NULL);
    for (size_t size = 0; size < 1 << 20; size = size * 3 + 1)
        for (int round = 0; round < 2; round++) {
            assert_ok(tn_scope_create_root(&heap, "root", &scope, &error));
            uint8_t *memory = tn_allocate(scope, "block", size, 1, NULL), seen = 0;
            assert_true(memory && (uintptr_t)memory % 64 == 0);
            for (size_t i = 0; memory && i < size; i++) {
                seen |= memory[i];
                memory[i] = 0xFF;
            }
            assert_int_equal(seen, 0);
            tn_scope_destroy(&scope);
        }
}

static void impossible_sizes_never_reach_the_allocator(void **state) {
    tenure_error error;
    fixture *self = *state;
    long calls = self->counter.calls;
    assert_null(tn_allocate(self->root, "a table", SIZE_MAX / 8 + 2, 8, &error));
    assert_fails(error.status, TENURE_ERROR_MEMORY, "a table");
    assert_null(tn_allocate_raw(self->root, "block", SIZE_MAX - 10, NULL));
    assert_int_equal(self->counter.calls, calls);
}

static void a_buffer_grows_geometrically_and_survives_failure(void **state) {
    tenure_error error;
    fixture *self = *state;
    tn_buffer buffer = {.scope = self->root, .name = "numbers"};
    assert_int_equal(tn_buffer_view(&buffer).size, 0);
    for (uint32_t i = 0; i < 100000; i++) assert_ok(TN_PUSH(buffer, i, &error));
    assert_true(self->counter.calls < 20 && self->counter.live_blocks == 2);

    self->counter.fail_at = self->counter.calls + 1;
    assert_fails(tn_buffer_append(&buffer, NULL, 1 << 20, &error), TENURE_ERROR_MEMORY, "numbers");
    assert_fails(tn_buffer_append(&buffer, NULL, SIZE_MAX, &error), TENURE_ERROR_MEMORY, "numbers");
    assert_ok(tn_buffer_append(&buffer, NULL, sizeof(uint32_t), &error));
    assert_int_equal(TN_ITEM_COUNT(buffer, uint32_t), 100001);
    for (uint32_t i = 0; i <= 100000; i++)
        assert_int_equal(TN_ITEMS(buffer, uint32_t)[i], i % 100000);

    tn_buffer_free(&buffer);
    assert_int_equal(self->counter.live_blocks, 1);
    assert_ok(tn_buffer_append(&buffer, "ab", 2, &error));
    assert_true(tn_bytes_is(tn_buffer_view(&buffer), "ab"));
}

static void list_entry(void *text, const tenure_memory_entry *entry) {
    snprintf((char *)text + strlen(text), 64, "%s/%s %d %d;", entry->owner, entry->name,
             (int)entry->bytes, entry->kind);
}

static void a_visit_lists_each_owner_name_size_and_kind(void **state) {
    tenure_error error;
    fixture *self = *state;
    tn_scope *child;
    tn_allocate(self->root, "table", 3, 4, NULL);
    assert_ok(tn_scope_create(self->root, "child", &child, &error));
    tn_set_footprint(tn_allocate(child, "file", 1, 8, NULL), TENURE_MEMORY_MAPPED, 4096);
    char listing[256] = "";
    tn_scope_visit(self->root, list_entry, listing);
    assert_string_equal(listing, "child/file 4096 1;root/table 12 0;");
}

#define scope_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        scope_test(contents_and_children_go_newest_first),
        scope_test(a_scope_may_hold_its_own_handle),
        cmocka_unit_test(the_systems_memory_is_zeroed_and_aligned),
        scope_test(impossible_sizes_never_reach_the_allocator),
        scope_test(a_buffer_grows_geometrically_and_survives_failure),
        scope_test(a_visit_lists_each_owner_name_size_and_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

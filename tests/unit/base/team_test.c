#include "base/team.h"
#include "support/test.h"

enum { MEMBERS = 5, CALLERS = 3, MOST_TASKS = 40, ROUNDS = 400 };

/* Plain integers, so that ThreadSanitizer sees it if the team fails to order them. */
typedef struct {
    tn_team *team;
    int runs[MOST_TASKS];
    int by_member[MEMBERS];
    int expected[MOST_TASKS];
    int mismatches;
} tally;

static void count_run(const void *context, size_t index, size_t member) {
    tally *counts = *(tally *const *)context;
    counts->runs[index]++;
    counts->by_member[member]++;
}

static void take_turns(void *argument) {
    tally *counts = argument;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t tasks = round % (MOST_TASKS + 1);
        counts->mismatches += !tn_team_begin_turn(counts->team);
        tn_team_run(counts->team, tasks, count_run, &counts);
        for (size_t i = 0; i < tasks; i++) counts->expected[i]++;
        counts->mismatches += memcmp(counts->runs, counts->expected, sizeof counts->runs) != 0;
        tn_team_end_turn(counts->team);
    }
}

static void each_task_runs_once_while_callers_take_turns(void **state) {
    (void)state;
    tn_heap heap;
    tn_scope *scope;
    tenure_error error;
    tally counts = {0};
    tn_heap_init(&heap, NULL);
    assert_ok(tn_scope_create_root(&heap, "test", &scope, &error));
    assert_ok(tn_team_create(scope, MEMBERS, &counts.team, &error));

    tn_thread callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        assert_ok(tn_start_thread(&callers[i], take_turns, &counts, &error));
    for (size_t i = 0; i < CALLERS; i++) tn_thread_join(&callers[i]);
    assert_int_equal(counts.mismatches, 0);
    assert_true(counts.runs[0] > ROUNDS);

    tn_team_stop(counts.team);
    assert_false(tn_team_begin_turn(counts.team));
    tn_team_end_turn(counts.team);
    tn_scope_destroy(&scope);
    assert_int_equal(heap.bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_while_callers_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

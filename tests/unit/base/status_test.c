#include "base/status.h"
#include "support/test.h"

static void a_message_is_printable_utf8(void **state) {
    (void)state;
    tenure_error error;
    tn_error_set(&error, TENURE_ERROR_FORMAT, "%s", "größe \x1B[2J\n\xFF\xE2\x82");
    assert_string_equal(error.message, "größe ?[2J????");
}

static void a_long_context_leaves_room_for_the_cause(void **state) {
    (void)state;
    tenure_error error;
    tn_error_set(&error, TENURE_ERROR_TEXT, "the cause");
    error.input = 3;
    tn_error_prefix(&error, "%5000s", "a long path");
    assert_fails(error.status, TENURE_ERROR_TEXT, ": the cause");
    assert_int_equal(error.input, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_printable_utf8),
        cmocka_unit_test(a_long_context_leaves_room_for_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Failing with a message. `error` may be NULL everywhere. Messages never format a float, since that
 * would follow the host's locale. */
#ifndef TN_BASE_STATUS_H
#define TN_BASE_STATUS_H

#include "tenure/status.h"

#if defined(__MINGW32__) && !defined(__clang__)
#define TN_PRINTF(format_index) \
    __attribute__((format(gnu_printf, format_index, (format_index) + 1)))
#elif defined(__GNUC__)
#define TN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define TN_PRINTF(format_index)
#endif

#define TN_TRY(expression)                      \
    do {                                        \
        tenure_status tried_ = (expression);    \
        if (tried_ != TENURE_OK) return tried_; \
    } while (0)

/* Evaluates to `status`. A macro, so that the compiler and the analyser can see that it does. */
#define tn_fail(error, status, ...) (tn_error_set(error, status, __VA_ARGS__), (status))

/* Control characters and bytes that are not UTF-8 become '?', so quoting a hostile name is safe. */
void tn_error_set(tenure_error *error, tenure_status status, const char *format, ...) TN_PRINTF(3);

/* Puts "context: " before the message. */
void tn_error_prefix(tenure_error *error, const char *format, ...) TN_PRINTF(2);

/* Adds a name to a list for a message, which ends in "..." once it is full. */
void tn_add_to_list(char *list, size_t capacity, const char *name);

/* TN_TRY that says where it happened: TN_TRY_AT(parse(bytes, error), error, "%s", path). */
#define TN_TRY_AT(expression, error, ...)        \
    do {                                         \
        tenure_status tried_ = (expression);     \
        if (tried_ != TENURE_OK) {               \
            tn_error_prefix(error, __VA_ARGS__); \
            return tried_;                       \
        }                                        \
    } while (0)

#endif

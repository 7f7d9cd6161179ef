/* A tiny model on a device of its own, and ways to compare what two of them make. */
#ifndef TESTS_CUDA_TRANSLATOR_H
#define TESTS_CUDA_TRANSLATOR_H

#include "cuda/gpu.h"
#include "tenure/tenure.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define gpu_test(name) cmocka_unit_test_teardown(name, expect_clean_driver)
/* Its state is the fixture's name. */
#define gpu_test_of(name, fixture)                                         \
    {                                                                      \
#name "(" fixture ")", name, NULL, expect_clean_driver, (char[]) { \
            fixture                                                        \
        }                                                                  \
    }

/* It must not be moved. */
typedef struct {
    counting_allocator counter;
    tenure_runtime *runtime;
    tenure_model *model;
    tenure_search greedy;
} translator;

enum { SOURCES = 5 };
/* Short, and of several lengths, so that their translations end at different steps. */
extern const char *const sources[SOURCES];

/* Opens no model if `fixture` is NULL. */
void translator_open(translator *self, const char *device, const char *fixture,
                     tenure_precision precision);
/* Asserts that all memory is back, and that nothing waited for the whole GPU. */
void translator_close(translator *self);

/* The first `count` sources, from English to German. */
tenure_request request_for(size_t count, const tenure_search *search);
tenure_job *translate(translator *self, uint32_t batch, const tenure_request *request);

/* Every rank has the same tokens, and scores within `tolerance`. */
void assert_alike(const tenure_job *found, const tenure_job *expected, float tolerance);

#endif

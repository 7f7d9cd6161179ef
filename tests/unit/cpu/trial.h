/* Checks an image operation against a statement of it in double precision, and its backward pass
 * against finite differences of that statement. */
#ifndef TESTS_UNIT_CPU_TRIAL_H
#define TESTS_UNIT_CPU_TRIAL_H

#include "rig.h"

typedef enum { TRIAL_INPUT, TRIAL_OTHER, TRIAL_SCALE, TRIAL_BIAS, TRIAL_OPERANDS } trial_operand;

typedef struct {
    const void *operation;
    /* Operands and output are dense here, whatever their strides. */
    void (*statement)(const void *operation, double *const operands[], double *output);
    /* Backward if there are gradients. */
    void (*run)(rig *test, const void *operation, const tn_gradients *gradients);
    tn_image operands[TRIAL_OPERANDS]; /* or NULL values */
    tn_image output;
    /* For a gradient that is a rule: the function of which it is the derivative. */
    void (*surrogate)(const void *operation, double *const operands[], double *output);
} trial;

/* Defines run_NAME, for a trial's `run`. */
#define TRIAL_RUNNER(name)                                                                    \
    static void run_##name(rig *test, const void *operation, const tn_gradients *gradients) { \
        if (gradients)                                                                        \
            test->device->gradients->name(test->stream, operation, gradients);                \
        else                                                                                  \
            test->device->images->name(test->stream, operation);                              \
    }

/* Random values. With a margin it is a slice, whose neighbours a trial requires to be untouched. */
tn_image trial_image(rig *test, tn_shape shape, size_t margin, float amplitude);
float *trial_value(tn_image image, size_t index);

/* One pass, unchecked. */
void trial_run(rig *test, const trial *subject, const tn_gradients *gradients);
/* With several threads, these two only take note of the results for trial_everywhere. */
void trial_check_forward(rig *test, const trial *subject);
void trial_check(rig *test, const trial *subject);
/* Runs `check` on every level, with one thread and with three, whose bits must be the same. */
void trial_everywhere(void (*check)(rig *test));

double trial_activation(double x, tn_activation activation);

#endif

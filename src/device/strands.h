/* A bound that lets sixteen products of codes be added in sixteen bits, and the sum still be exact.
 *
 * A row is cut into runs of 32 values. A run has two strands: its even pairs of neighbours, and its
 * odd pairs. Rows are scaled so that no strand of codes has a Euclidean norm above these, and the
 * product of two strands is at most that of their norms. For rotated rows, which are close to
 * normal, this is about the scale that their peaks ask for anyway. */
#ifndef TN_DEVICE_STRANDS_H
#define TN_DEVICE_STRANDS_H

enum { TN_RUN = 32, TN_WEIGHT_NORM = 160, TN_ACTIVATION_NORM = 204 };

/* A strand's norm times one of these is the least peak that its row may be scaled by. Rounding adds
 * up to 2 to a norm, and a little more is left for the error of the floats. */
#define TN_WEIGHT_NORM_TO_PEAK (127 / (TN_WEIGHT_NORM - 2.01f))
#define TN_ACTIVATION_NORM_TO_PEAK (127 / (TN_ACTIVATION_NORM - 2.01f))

#endif

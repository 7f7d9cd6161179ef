/* A checkpoint as its publisher left it, or a prepared file: named tensors and named small files.
 * This layer knows containers, not model families. */
#ifndef TN_FORMATS_CHECKPOINT_H
#define TN_FORMATS_CHECKPOINT_H

#include "base/scope.h"

typedef struct tn_checkpoint tn_checkpoint;
typedef struct tn_tensor tn_tensor;

/* A folder or a prepared file. Reads the tensors' names and shapes, checked against the files'
 * sizes, and none of their values. A folder with no weights opens only if they are not needed. */
tenure_status tn_checkpoint_open(tn_scope *scope, const char *path, bool need_weights,
                                 tn_checkpoint **out_checkpoint, tenure_error *error);

/* "safetensors", "pytorch", "ctranslate2" or "prepared". */
const char *tn_checkpoint_format(const tn_checkpoint *checkpoint);

/* A file beside the weights, such as "config.json". If there is none, `data` is NULL. */
tenure_status tn_checkpoint_file(tn_checkpoint *checkpoint, const char *name, tn_bytes *out_bytes,
                                 tenure_error *error);

/* Changes whenever a file of the checkpoint is added, removed or altered. It looks at names, sizes
 * and times only, so it takes well under a millisecond. */
tenure_status tn_checkpoint_fingerprint(const char *path, uint64_t *out_fingerprint,
                                        tenure_error *error);

/* Values `first` to `first + count` in row-major order, whatever their stored type. One that is
 * not finite is an error. */
tenure_status tn_tensor_read(const tn_tensor *tensor, size_t first, size_t count, float *values,
                             tenure_error *error);

/* Rows of a matrix in the scheme of device/quantize.h: tn_padded_depth(columns) codes and one scale
 * each. A prepared int8 file gives exactly what the checkpoint it was made from does. */
tenure_status tn_tensor_read_int8(const tn_tensor *tensor, size_t first_row, size_t rows,
                                  int8_t *codes, float *scales, tenure_error *error);

#endif

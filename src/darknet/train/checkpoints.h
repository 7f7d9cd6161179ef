/* A run's files in the backup folder, and keeping it from replacing another run's. */
#ifndef TN_DARKNET_TRAIN_CHECKPOINTS_H
#define TN_DARKNET_TRAIN_CHECKPOINTS_H

#include "base/file.h"
#include "darknet/train/dataset.h"

typedef struct {
    tn_reporter *reporter;
    char prefix[TN_PATH_MAX]; /* the folder, and the cfg's name */
    double best_score;        /* that of _best; less than 0 if there is none to beat */
    bool inherits_best;       /* _best is from before resuming, and has no score yet */
} tn_checkpoints;

/* Makes the folder and checks that it can be written. Unless `overwrite`, it fails if checkpoints
 * are there which weights that have `seen` that many samples do not continue. If they do,
 * the network gets back its average for ema_alpha. */
tenure_status tn_checkpoints_open(tn_scope *scope, tn_reporter *reporter, const char *folder,
                                  uint64_t seen, uint32_t keep_every, bool overwrite,
                                  tn_checkpoints *out_checkpoints, tenure_error *error);

/* `kind` is "last" or "final"; NULL is the iteration's number. */
tenure_status tn_checkpoints_save(const tn_checkpoints *checkpoints, const char *kind,
                                  tenure_error *error);
/* Goes with _last. It does nothing unless the network is averaging. */
tenure_status tn_checkpoints_save_average(const tn_checkpoints *checkpoints, tenure_error *error);
/* Scores an inherited _best, once. Its old score may be for other pictures, labels or settings. */
tenure_status tn_checkpoints_judge_best(tn_scope *scope, tn_checkpoints *checkpoints,
                                        const tn_data *data, const tn_dataset *exam,
                                        tenure_error *error);
/* Saves _best if this score is. */
tenure_status tn_checkpoints_offer(tn_scope *scope, tn_checkpoints *checkpoints, double score,
                                   tenure_error *error);

#endif

/* Telling the caller how far things are, and remembering a request to stop. */
#ifndef TN_DARKNET_TRAIN_PROGRESS_H
#define TN_DARKNET_TRAIN_PROGRESS_H

#include "darknet/network/session.h"

typedef struct {
    tenure_network *network;
    tenure_progress_callback callback; /* or NULL */
    void *user;
    uint64_t iteration;
    bool stopped;
} tn_reporter;

/* Fills in the size and the iterations. */
void tn_report(tn_reporter *reporter, tenure_progress progress);

/* TENURE_ERROR_CANCELLED once the callback has asked to stop. */
tenure_status tn_check_going_on(const tn_reporter *reporter, tenure_error *error);

#endif

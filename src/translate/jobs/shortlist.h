/* Choosing the tokens that one sentence's translation may use. Nothing but that sentence counts, so
 * its translation does not depend on the batch. */
#ifndef TN_TRANSLATE_JOBS_SHORTLIST_H
#define TN_TRANSLATE_JOBS_SHORTLIST_H

#include "translate/jobs/job.h"

/* Makes the ids in `list`, which the sentence then borrows, unless it is to choose among all. */
tenure_status tn_job_choose_shortlist(const tenure_job *job, const tn_segment *segment,
                                      tn_sentence *sentence, tn_buffer *list, tenure_error *error);

#endif

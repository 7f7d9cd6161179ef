/* For a model that does not align: once a sentence is translated, so is each phrase that its tags
 * hold, in the same seat and one after another. */
#include "translate/jobs/job.h"

/* The later phrases of a sentence are placed by their own spelling and their place. */
enum { MOST_TRANSLATED = 16 };

/* Appends a part of the sentence to the job's `decoded`, without its spans. */
static tenure_status add_part(tenure_job *job, const tn_segment *segment, tn_range range,
                              tenure_error *error) {
    tn_passage part = tn_job_passage(job, segment);
    while (part.span_count > 0 && part.spans->end <= range.start) part.spans++, part.span_count--;
    while (part.span_count > 0 && part.spans[part.span_count - 1].start >= range.end)
        part.span_count--;
    if (range.start >= range.end) return TENURE_OK;
    if (part.span_count > 0)
        range = (tn_range){tn_min(range.start, part.spans->start),
                           tn_max(range.end, part.spans[part.span_count - 1].end)};
    part.range = range;
    TN_TRY(tn_mask(&job->alphabet, &part, (tn_markers){0}, &job->masked, error));
    if (job->decoded.size > 0) TN_TRY(tn_append(&job->decoded, tn_bytes_of(" "), error));
    return tn_append(&job->decoded, tn_buffer_view(&job->masked), error);
}

static tenure_status queue_phrase(tenure_job *job, tn_segment *segment, tenure_error *error) {
    const tn_range own = segment->phrases[segment->next_phrase].source;
    job->decoded.size = 0;
    if (segment->wants_remainder) {
        TN_TRY(add_part(job, segment, (tn_range){segment->text, own.start}, error));
        TN_TRY(add_part(job, segment, (tn_range){own.end, segment->text_end}, error));
    } else {
        TN_TRY(add_part(job, segment, own, error));
    }
    job->masked.size = 0;
    TN_TRY(tn_append(&job->masked, tn_buffer_view(&job->decoded), error));
    TN_TRY(tn_job_restore_case(job, segment, error));
    if (job->masked.size == 0) return TENURE_OK;
    tn_segment next = *segment;
    job->trial_ids.size = 0;
    TN_TRY(tn_job_encode(job, &next, tn_buffer_view(&job->masked), (tn_bytes){NULL, 0},
                         &job->trial_ids, error));
    if (next.source_count == 0) return TENURE_OK;
    tn_search_settings *settings;
    TN_TRY(tn_job_queue_again(job, segment, &next, &settings, error));
    /* Given a word or two, a model may ramble. */
    tenure_search *options = &settings->options;
    options->max_length = (uint32_t)tn_min(options->max_length,
                                           next.forced_count + 2 * (size_t)next.source_count + 4);
    options->min_length = 0;
    /* The sentence may have a synonym of the best. */
    if (!options->sample && !segment->wants_remainder)
        options->beam = options->n_best = TN_PHRASE_TRANSLATIONS;
    return TENURE_OK;
}

static tenure_status go_on(tenure_job *job, tn_segment *segment, bool *out_is_final,
                           tenure_error *error) {
    for (; segment->next_phrase < tn_min(segment->phrase_count, MOST_TRANSLATED);
         segment->next_phrase++) {
        tenure_status status = queue_phrase(job, segment, error);
        if (status != TENURE_ERROR_TOO_LONG) TN_TRY(status);
        if (job->retries == segment) break;
        segment->wants_remainder = false;
    }
    *out_is_final = job->retries != segment;
    if (*out_is_final) segment->latest = segment->best;
    return TENURE_OK;
}

tenure_status tn_job_begin_phrases(tenure_job *job, tn_segment *segment, bool *out_is_final,
                                   tenure_error *error) {
    *out_is_final = true;
    const tn_tags tags = tn_job_own_tags(job, segment);
    if (job->settings.spec->decoder.aligns || tags.count == 0) return TENURE_OK;
    const tn_passage sentence = tn_job_passage(job, segment);
    TN_NEW(segment->phrases, job->scope, "phrases", tags.count + 1, error);
    segment->phrase_count = tn_find_phrases(&sentence, tags, segment->phrases);
    return go_on(job, segment, out_is_final, error);
}

static tenure_status decode_output(tenure_job *job, const tn_segment *segment, size_t index,
                                   tenure_error *error) {
    const tn_output *output = TN_ITEMS(job->outputs, tn_output) + index;
    return tn_job_decode(job, segment, TN_ITEMS(job->tokens, uint32_t) + output->first,
                         output->count, output->loop, error);
}

tenure_status tn_job_take_phrase(tenure_job *job, tn_segment *segment, bool *out_is_final,
                                 tenure_error *error) {
    tn_phrase *phrase = &segment->phrases[segment->next_phrase];
    const bool is_remainder = segment->wants_remainder;
    const char **texts = is_remainder ? &phrase->remainder : phrase->translations;
    for (size_t i = 0;
         i < tn_min(segment->latest.output_count, is_remainder ? 1 : TN_PHRASE_TRANSLATIONS); i++) {
        TN_TRY(decode_output(job, segment, segment->latest.first_output + i, error));
        texts[i] = tn_copy_text(job->scope, "phrase", tn_buffer_view(&job->decoded), error);
        if (!texts[i]) return TENURE_ERROR_MEMORY;
    }
    TN_TRY(decode_output(job, segment, segment->best.first_output, error));
    segment->wants_remainder =
        !is_remainder &&
        !tn_has_phrase(tn_buffer_view(&job->decoded), tn_job_text(job, segment->input), phrase);
    segment->next_phrase += !segment->wants_remainder;
    return go_on(job, segment, out_is_final, error);
}

/* Keeping hypotheses, and joining them into each input's translations. */
#include "translate/jobs/job.h"

tenure_status tn_job_record(tenure_job *job, tn_segment *segment, const tn_search *search,
                            const tn_history *history, tenure_error *error) {
    tn_attempt *attempt = &segment->latest;
    attempt->first_output = TN_ITEM_COUNT(job->outputs, tn_output);
    attempt->output_count = tn_min(search->finished_count, search->settings->options.n_best);
    for (size_t rank = 0; rank < attempt->output_count; rank++) {
        const tn_hypothesis *hypothesis = &search->finished[rank];
        tn_output output = {.first = TN_ITEM_COUNT(job->tokens, uint32_t),
                            .first_link = TN_ITEM_COUNT(job->links, tn_links),
                            .count = hypothesis->length,
                            .score = hypothesis->score,
                            .cut = hypothesis->cut};
        TN_TRY(TN_PUSH(job->outputs, output, error));
        TN_TRY(tn_buffer_append(&job->tokens, NULL, output.count * sizeof(uint32_t), error));
        TN_TRY(tn_buffer_append(&job->token_scores, NULL, output.count * sizeof(float), error));
        tn_hypothesis_read(hypothesis, history, TN_ITEMS(job->tokens, uint32_t) + output.first,
                           TN_ITEMS(job->token_scores, float) + output.first);
        if (!search->sentence.aligns) continue;
        TN_TRY(tn_buffer_append(&job->links, NULL, output.count * sizeof(tn_links), error));
        tn_hypothesis_read_links(hypothesis, history,
                                 TN_ITEMS(job->links, tn_links) + output.first_link);
    }
    if (search->sentence.aligns)
        TN_TRY(tn_job_locate_source(job, segment, search->sentence, error));
    bool is_final = true;
    if (segment->phrases)
        TN_TRY(tn_job_take_phrase(job, segment, &is_final, error));
    else if (segment->is_prose)
        TN_TRY(tn_job_review(job, segment, search->sentence, &is_final, error));
    else
        segment->best = *attempt;
    return is_final ? tn_job_stream_rest(job, segment, error) : TENURE_OK;
}

static const tn_output *output_of(const tenure_job *job, const tn_segment *segment, size_t rank) {
    return TN_ITEMS(job->outputs, tn_output) + segment->best.first_output + rank;
}

static tenure_status join_tokens(tenure_job *job, const tn_job_input *input, size_t rank,
                                 tenure_translation *translation, tenure_error *error) {
    const tn_segment *segments = TN_ITEMS(job->segments, tn_segment);
    size_t first = input->first_segment, end = first + input->segment_count, total = 0;
    for (size_t i = first; i < end; i++) total += output_of(job, &segments[i], rank)->count;
    uint32_t *tokens;
    float *scores;
    TN_NEW(tokens, job->scope, "translation ids", total, error);
    TN_NEW(scores, job->scope, "translation scores", total, error);
    translation->tokens = tokens;
    translation->token_scores = scores;
    translation->token_count = total;
    for (size_t i = first; i < end; i++) {
        const tn_output *output = output_of(job, &segments[i], rank);
        memcpy(tokens, TN_ITEMS(job->tokens, uint32_t) + output->first,
               output->count * sizeof *tokens);
        memcpy(scores, TN_ITEMS(job->token_scores, float) + output->first,
               output->count * sizeof *scores);
        tokens += output->count;
        scores += output->count;
        translation->score += output->score / (float)input->segment_count;
        translation->flags |= output->flags;
        if (segments[i].attempts > 1) translation->flags |= TENURE_TRANSLATION_RETRIED;
        if (output->has_loop)
            translation->finish = TENURE_FINISH_LOOP;
        else if (output->cut && translation->finish == TENURE_FINISH_END)
            translation->finish = TENURE_FINISH_LENGTH;
    }
    return TENURE_OK;
}

static tenure_status join_text(tenure_job *job, size_t input, size_t rank,
                               tenure_translation *translation, tenure_error *error) {
    const tn_job_input *own = &job->inputs[input];
    tn_buffer *text = &job->writer.text;
    text->size = job->writer.places.size = job->sentences.size = job->words.size =
        job->doubts.size = 0;
    tn_final last = {0};
    for (size_t i = 0; i < own->segment_count; i++) {
        const tn_segment *segment = TN_ITEMS(job->segments, tn_segment) + own->first_segment + i;
        TN_TRY(tn_job_write_gap(job, segment, last.ends_wide, error));
        TN_TRY(tn_job_write_final(job, segment, output_of(job, segment, rank), &last, error));
        translation->flags |= last.flags;
    }
    TN_TRY(tn_job_write_tail(job, input, error));
    translation->length = text->size;
    translation->text = tn_copy_text(job->scope, "translation", tn_buffer_view(text), error);
    return translation->text ? TENURE_OK : TENURE_ERROR_MEMORY;
}

/* The writer has just placed each of them. */
static tenure_status report_spans(tenure_job *job, const tn_job_input *input,
                                  tenure_translation *translation, tenure_error *error) {
    if (input->given_span_count == 0) return TENURE_OK;
    tenure_span *spans;
    TN_NEW(spans, job->scope, "translation spans", input->given_span_count, error);
    memcpy(spans, input->given_spans, input->given_span_count * sizeof *spans);
    const tn_place *places = TN_ITEMS(job->writer.places, tn_place);
    for (size_t i = 0; i < TN_ITEM_COUNT(job->writer.places, tn_place); i++)
        if (places[i].given) spans[places[i].given - 1].start = places[i].range.start;
    translation->spans = spans;
    translation->span_count = input->given_span_count;
    return TENURE_OK;
}

static tenure_status report_ranges(tenure_job *job, const tn_buffer *found,
                                   const tenure_alignment **out_list, size_t *out_count,
                                   tenure_error *error) {
    if (found->size == 0) return TENURE_OK;
    tenure_alignment *list;
    *out_count = TN_ITEM_COUNT(*found, tenure_alignment);
    TN_NEW(list, job->scope, "alignment", *out_count, error);
    *out_list = memcpy(list, found->data, found->size);
    return TENURE_OK;
}

/* Rank r of a text joins rank r of each of its segments. */
static tenure_status assemble_input(tenure_job *job, size_t input, tenure_error *error) {
    tn_job_input *own = &job->inputs[input];
    size_t ranks = own->segment_count > 0 ? TN_MAX_BEAM : 1;
    const char **sources;
    TN_NEW(sources, job->scope, "segment list", own->segment_count, error);
    for (size_t i = 0; i < own->segment_count; i++) {
        const tn_segment *segment = TN_ITEMS(job->segments, tn_segment) + own->first_segment + i;
        ranks = tn_min(ranks, segment->best.output_count);
        sources[i] = (const char *)job->shown.data + segment->best.shown;
    }
    tenure_translation *translations;
    TN_NEW(translations, job->scope, "translations", ranks, error);
    for (size_t rank = 0; rank < ranks; rank++) {
        tenure_translation *each = &translations[rank];
        each->segments = sources;
        each->segment_count = own->segment_count;
        TN_TRY(join_tokens(job, own, rank, each, error));
        TN_TRY(join_text(job, input, rank, each, error));
        TN_TRY(report_spans(job, own, each, error));
        TN_TRY(report_ranges(job, &job->sentences, &each->sentences, &each->sentence_count, error));
        TN_TRY(report_ranges(job, &job->words, &each->words, &each->word_count, error));
        TN_TRY(report_ranges(job, &job->doubts, &each->doubts, &each->doubt_count, error));
    }
    own->translations = translations;
    own->translation_count = ranks;
    return own->segment_count > 0 ? TENURE_OK
                                  : tn_job_stream_copy(job, input, translations->text, error);
}

tenure_status tn_job_assemble(tenure_job *job, tenure_error *error) {
    for (size_t i = 0; i < job->input_count; i++) TN_TRY(assemble_input(job, i, error));
    return TENURE_OK;
}

/* From hypotheses back to text. */
#include "translate/jobs/job.h"

static tenure_status append_source(tenure_job *job, size_t start, size_t end, tenure_error *error) {
    return tn_buffer_append(&job->decoded, job->sources.data + start, end - start, error);
}

static tenure_status append_decoded(tenure_job *job, const tn_segment *segment,
                                    const uint32_t *tokens, size_t count, tenure_error *error) {
    /* The tag and the end token are ours. As pieces they would otherwise be spelled out. */
    if (count > 0 && tokens[count - 1] == job->settings.spec->generation.end_token) count--;
    size_t tags = tn_min(segment->tag_count, count);
    return tn_tokenizer_decode(job->model->tokenizer, tokens + tags, count - tags, job->as_pieces,
                               &job->decoded, error);
}

tenure_status tn_job_stream(tenure_job *job, tn_segment *segment, const tn_search *search,
                            tn_search_space *space, tenure_error *error) {
    if (!job->on_token || segment->scoring) return TENURE_OK;
    bool is_over = search->live_count == 0;
    const tn_hypothesis *hypothesis = is_over ? &search->finished[0] : &search->live[0];
    const tn_job_input *input = &job->inputs[segment->input];
    const tn_segment *last =
        TN_ITEMS(job->segments, tn_segment) + input->first_segment + input->segment_count - 1;

    job->decoded.size = 0;
    tn_hypothesis_read(hypothesis, &space->history, space->tokens, NULL);
    TN_TRY(append_source(job, segment->gap, segment->text, error));
    TN_TRY(append_decoded(job, segment, space->tokens, hypothesis->length, error));
    if (is_over && segment == last) TN_TRY(append_source(job, input->tail, input->tail_end, error));
    if (!is_over)
        job->decoded.size =
            tn_tokenizer_settled_size(job->model->tokenizer, tn_buffer_view(&job->decoded));
    size_t start = tn_min(segment->streamed, job->decoded.size);
    segment->streamed = job->decoded.size;
    TN_TRY(tn_buffer_append(&job->decoded, "", 1, error));

    tenure_token token = {segment->input, (const char *)job->decoded.data + start,
                          hypothesis->token, hypothesis->token_score};
    tn_callback_frame frame;
    tn_callback_enter(job->model->runtime, &frame);
    int cancel = job->on_token(job->on_token_user, &token);
    tn_callback_leave(job->model->runtime, &frame);
    return cancel ? tn_fail(error, TENURE_ERROR_CANCELLED, "the job was cancelled") : TENURE_OK;
}

tenure_status tn_job_record(tenure_job *job, tn_segment *segment, const tn_search *search,
                            const tn_history *history, tenure_error *error) {
    segment->first_output = TN_ITEM_COUNT(job->outputs, tn_output);
    segment->output_count = tn_min(search->finished_count, job->settings.options.n_best);
    for (size_t rank = 0; rank < segment->output_count; rank++) {
        const tn_hypothesis *hypothesis = &search->finished[rank];
        tn_output output = {TN_ITEM_COUNT(job->tokens, uint32_t), hypothesis->length,
                            hypothesis->score, hypothesis->cut};
        TN_TRY(TN_PUSH(job->outputs, output, error));
        TN_TRY(tn_buffer_append(&job->tokens, NULL, output.count * sizeof(uint32_t), error));
        TN_TRY(tn_buffer_append(&job->token_scores, NULL, output.count * sizeof(float), error));
        tn_hypothesis_read(hypothesis, history, TN_ITEMS(job->tokens, uint32_t) + output.first,
                           TN_ITEMS(job->token_scores, float) + output.first);
    }
    return TENURE_OK;
}

static const tn_output *output_of(const tenure_job *job, const tn_segment *segment, size_t rank) {
    return TN_ITEMS(job->outputs, tn_output) + segment->first_output + rank;
}

/* Rank r of a text joins rank r of each of its segments. */
static tenure_status join_segments(tenure_job *job, const tn_job_input *input, size_t rank,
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

    job->decoded.size = 0;
    for (size_t i = first; i < end; i++) {
        const tn_output *output = output_of(job, &segments[i], rank);
        memcpy(tokens, TN_ITEMS(job->tokens, uint32_t) + output->first,
               output->count * sizeof *tokens);
        memcpy(scores, TN_ITEMS(job->token_scores, float) + output->first,
               output->count * sizeof *scores);
        TN_TRY(append_source(job, segments[i].gap, segments[i].text, error));
        TN_TRY(append_decoded(job, &segments[i], tokens, output->count, error));
        translation->score += output->score / (float)input->segment_count;
        if (output->cut) translation->finish = TENURE_FINISH_LENGTH;
        tokens += output->count;
        scores += output->count;
    }
    TN_TRY(append_source(job, input->tail, input->tail_end, error));
    translation->length = job->decoded.size;
    translation->text =
        tn_copy_text(job->scope, "translation", tn_buffer_view(&job->decoded), error);
    return translation->text ? TENURE_OK : TENURE_ERROR_MEMORY;
}

static tenure_status assemble_input(tenure_job *job, tn_job_input *input, tenure_error *error) {
    size_t ranks = input->segment_count > 0 ? TN_MAX_BEAM : 1;
    const char **sources;
    TN_NEW(sources, job->scope, "segment list", input->segment_count, error);
    for (size_t i = 0; i < input->segment_count; i++) {
        const tn_segment *segment = TN_ITEMS(job->segments, tn_segment) + input->first_segment + i;
        ranks = tn_min(ranks, segment->output_count);
        sources[i] = tn_copy_text(
            job->scope, "segment",
            (tn_bytes){job->sources.data + segment->text, segment->text_end - segment->text},
            error);
        if (!sources[i]) return TENURE_ERROR_MEMORY;
    }
    tenure_translation *translations;
    TN_NEW(translations, job->scope, "translations", ranks, error);
    for (size_t rank = 0; rank < ranks; rank++) {
        translations[rank].segments = sources;
        translations[rank].segment_count = input->segment_count;
        TN_TRY(join_segments(job, input, rank, &translations[rank], error));
    }
    input->translations = translations;
    input->translation_count = ranks;
    return TENURE_OK;
}

tenure_status tn_job_assemble(tenure_job *job, tenure_error *error) {
    for (size_t i = 0; i < job->input_count; i++)
        TN_TRY(assemble_input(job, &job->inputs[i], error));
    return TENURE_OK;
}

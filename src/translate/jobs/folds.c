/* Giving a wrapped sentence's translation the line ends of its source, each about as far through.
 */
#include "text/sentences/wrapping.h"
#include "translate/jobs/job.h"

size_t tenure_wrapped_length(const char *text, size_t length) {
    return text ? tn_wrapped_size((tn_bytes){(const uint8_t *)text, length}) : 0;
}

/* The next fold from `at` on that no slot takes with it. Empty if there is none. */
static tn_range next_fold(const tn_passage *sentence, size_t at) {
    const tn_bytes text = tn_slice(sentence->text, 0, sentence->range.end);
    for (size_t span = 0; at < text.size; at++) {
        if (!tn_is_line_end(text.data[at])) continue;
        while (span < sentence->span_count && sentence->spans[span].end <= at) span++;
        const tn_span *next = span < sentence->span_count ? &sentence->spans[span] : NULL;
        if (next && (next->start <= at || (span > 0 && tn_shares_slot(text, next - 1, next))))
            continue;
        size_t end = at + tn_fold_size(tn_after(text, at));
        return (tn_range){at, next ? tn_min(end, next->start) : end};
    }
    return (tn_range){at, at};
}

bool tn_job_has_folds(const tenure_job *job, const tn_segment *segment) {
    const tn_passage sentence = tn_job_passage(job, segment);
    tn_range fold = next_fold(&sentence, sentence.range.start);
    return segment->is_prose && fold.start < fold.end &&
           job->inputs[segment->input].prefix == TN_NO_PREFIX;
}

static bool may_break(tn_bytes words, size_t at) {
    if (words.data[at] == ' ')
        return at + 1 < words.size && words.data[at - 1] != ' ' && words.data[at + 1] != ' ' &&
               tn_may_start_line(tn_after(words, at + 1));
    int32_t next = tn_character_at(words, at).code;
    return tn_is_wide(next) && tn_is_letter(next) &&
           tn_is_wide(tn_character_before(words, at).code);
}

/* The nearest to `ideal` after `from`, or 0. */
static size_t choose_break(tn_bytes words, size_t from, size_t ideal) {
    size_t best = 0;
    for (size_t at = from + 1; at < words.size; at++) {
        if (!may_break(words, at)) continue;
        if (at >= ideal) return best && ideal - best < at - ideal ? best : at;
        best = at;
    }
    return best;
}

/* `removed` bytes at `at` become `added`. */
static tenure_status replace(tenure_job *job, tn_written_from from, size_t at, size_t removed,
                             tn_bytes added, tenure_error *error) {
    tn_buffer *text = &job->writer.text;
    size_t growth = added.size - removed, after = text->size - at - removed;
    TN_TRY(tn_buffer_append(text, NULL, growth, error));
    memmove(text->data + at + added.size, text->data + at + removed, after);
    memcpy(text->data + at, added.data, added.size);
    for (size_t i = from.place; i < TN_ITEM_COUNT(job->writer.places, tn_place); i++) {
        tn_range *own = &TN_ITEMS(job->writer.places, tn_place)[i].range;
        if (own->start >= at) *own = (tn_range){own->start + growth, own->end + growth};
    }
    for (size_t i = from.word; i < TN_ITEM_COUNT(job->words, tenure_alignment); i++) {
        tenure_alignment *own = TN_ITEMS(job->words, tenure_alignment) + i;
        if (own->start >= at)
            own->start += growth;
        else if (own->start + own->length > at)
            own->length += growth;
    }
    return TENURE_OK;
}

tenure_status tn_job_refold(tenure_job *job, const tn_segment *segment, tn_written_from from,
                            tenure_error *error) {
    if (!tn_job_has_folds(job, segment)) return TENURE_OK;
    /* In this copy, spans and tags have nowhere to break. */
    tn_writer *writer = &job->writer;
    writer->draft.size = 0;
    TN_TRY(tn_append(&writer->draft, tn_after(tn_buffer_view(&writer->text), from.text), error));
    for (size_t i = from.place; i < TN_ITEM_COUNT(writer->places, tn_place); i++) {
        tn_range own = TN_ITEMS(writer->places, tn_place)[i].range;
        if (own.start < own.end)
            memset(writer->draft.data + own.start - from.text, 'x', own.end - own.start);
    }
    const tn_bytes words = tn_buffer_view(&writer->draft);
    const tn_passage sentence = tn_job_passage(job, segment);
    size_t size = segment->text_end - segment->text, last = 0;
    for (tn_range fold = {0, segment->text};;) {
        fold = next_fold(&sentence, fold.end);
        size_t ideal = (size_t)((uint64_t)(fold.start - segment->text) * words.size / size);
        if (fold.start == fold.end || (last = choose_break(words, last, ideal)) == 0)
            return TENURE_OK;
        TN_TRY(replace(job, from, writer->text.size - (words.size - last), words.data[last] == ' ',
                       tn_slice(sentence.text, fold.start, fold.end), error));
    }
}

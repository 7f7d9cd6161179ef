#include "serve/http/api.h"
#include "serve/http/order.h"

#include <math.h>

enum { MOST_TEXTS = 1024, MOST_ALTERNATIVES = 15, FRAGMENT_THREADS = 16, SAMPLE_BYTES = 64 << 10 };

/* The parameter q. */
typedef struct {
    const char *texts[MOST_TEXTS];
    size_t count;
    bool is_list, is_html;
} text_list;

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += (*text & 0xC0) != 0x80;
    return count;
}

static bool read_texts(const server *self, exchange *current, text_list *out_list) {
    const json_t *q = exchange_field(current, "q");
    if (!q) return refuse(current, STATUS_BAD_REQUEST, "Invalid request: missing q parameter");
    out_list->is_html = false;
    out_list->is_list = json_is_array(q);
    out_list->count = out_list->is_list ? json_array_size(q) : 1;
    if (out_list->count > MOST_TEXTS)
        return refuse(current, STATUS_TOO_LARGE,
                      "Invalid request: request (%zu) exceeds the limit of %d texts",
                      out_list->count, MOST_TEXTS);
    size_t characters = 0;
    for (size_t i = 0; i < out_list->count; i++) {
        out_list->texts[i] = json_string_value(out_list->is_list ? json_array_get(q, i) : q);
        if (!out_list->texts[i])
            return refuse(current, STATUS_BAD_REQUEST,
                          "Invalid request: q parameter is not a string or a list of strings");
        characters += count_characters(out_list->texts[i]);
    }
    return characters <= self->limits.characters ||
           refuse(current, STATUS_TOO_LARGE,
                  "Invalid request: request (%zu) exceeds text limit (%zu)", characters,
                  self->limits.characters);
}

static bool read_format(exchange *current, text_list *list) {
    const char *format;
    if (!exchange_optional_text(current, "format", &format)) return false;
    list->is_html = format && strcasecmp(format, "html") == 0;
    return !format || list->is_html || strcasecmp(format, "text") == 0 ||
           refuse(current, STATUS_BAD_REQUEST, "%.60s format is not supported", format);
}

static bool read_alternatives(exchange *current, uint32_t *out_count) {
    const json_t *given = exchange_field(current, "alternatives");
    char *rest = NULL;
    const double number = json_is_string(given)
                              ? (double)strtol(json_string_value(given), &rest, 10)
                              : json_number_value(given);
    if (given && (rest ? *rest != '\0' : !json_is_number(given)))
        return refuse(current, STATUS_BAD_REQUEST,
                      "Invalid request: alternatives parameter is not a number");
    if (number > MOST_ALTERNATIVES)
        return refuse(current, STATUS_BAD_REQUEST,
                      "Invalid request: alternatives parameter must be <= %d", MOST_ALTERNATIVES);
    *out_count = (uint32_t)fmax(number, 0);
    return true;
}

static document fragment_of(const char *html) {
    return (document){.format = DOCUMENT_HTML, .name = "q", .data = html, .size = strlen(html)};
}

/* The words of a list, whose texts are taken to share a language. The caller frees it. */
static bool take_sample(const text_list *list, char **out_sample, tenure_error *error) {
    buffer sample = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < list->count && sample.size < SAMPLE_BYTES; i++) {
        const document fragment = fragment_of(list->texts[i]);
        char *words = NULL;
        ok = !list->is_html || document_sample(&fragment, &words, error);
        buffer_add_text(&sample, words ? words : list->texts[i]);
        buffer_add_byte(&sample, '\n');
        free(words);
    }
    *out_sample = sample.data;
    return ok && (!sample.failed || fail_memory(error));
}

/* One entry for each text. */
typedef struct {
    json_t *translations, *alternatives, *doubts;
} results;

static json_t *alternatives_of(const tenure_job *job, size_t input) {
    json_t *others = json_array();
    const tenure_translation *each;
    for (size_t rank = 1; (each = tenure_job_translation(job, input, rank)); rank++) {
        size_t same = 0;
        while (strcmp(tenure_job_translation(job, input, same)->text, each->text) != 0) same++;
        if (same == rank) json_array_append_new(others, json_stringn(each->text, each->length));
    }
    return others;
}

static bool translate_plain(const order *job, const text_list *list, results *out,
                            tenure_error *error) {
    tenure_job *done = NULL;
    bool ok = !job->served || order_translate_texts(job, list->texts, list->count, &done, error);
    for (size_t i = 0; ok && i < list->count; i++) {
        const tenure_translation *best = tenure_job_translation(done, i, 0);
        json_array_append_new(out->translations, json_string(done ? best->text : list->texts[i]));
        json_array_append_new(out->doubts,
                              done ? doubts_of_text(list->texts[i], best) : json_array());
        json_array_append_new(out->alternatives, done ? alternatives_of(done, i) : json_array());
    }
    tenure_job_destroy(&done);
    return ok;
}

/* A page's many small fragments go in together, so that they share batches. */
typedef struct {
    const order *job;
    const text_list *list;
    document_result translations[MOST_TEXTS];
    atomic_size_t next;
    atomic_bool has_failed;
    tenure_error *error;
} fragment_work;

static void *translate_next_fragments(void *user) {
    fragment_work *work = user;
    for (size_t i; !work->has_failed && (i = work->next++) < work->list->count;) {
        const document fragment = fragment_of(work->list->texts[i]);
        document_result result;
        tenure_error error;
        if (order_translate_document(work->job, &fragment, &result, &error))
            work->translations[i] = result;
        else if (!atomic_exchange(&work->has_failed, true))
            *work->error = error;
    }
    return NULL;
}

static bool translate_html(const order *job, const text_list *list, results *out,
                           tenure_error *error) {
    fragment_work work = {.job = job, .list = list, .error = error};
    pthread_t helpers[FRAGMENT_THREADS - 1];
    size_t started = 0;
    while (started < COUNT_OF(helpers) && started + 1 < list->count &&
           pthread_create(&helpers[started], NULL, translate_next_fragments, &work) == 0)
        started++;
    translate_next_fragments(&work);
    while (started > 0) pthread_join(helpers[--started], NULL);
    for (size_t i = 0; i < list->count; i++) {
        json_array_append_new(out->translations, json_string(work.translations[i].data));
        json_array_append_new(out->doubts, doubts_of_document(&work.translations[i]));
        json_array_append_new(out->alternatives, json_array());
        free(work.translations[i].data);
        free(work.translations[i].doubts);
    }
    return !work.has_failed;
}

static void set_result(json_t *answer, const char *name, json_t *each, const text_list *list) {
    json_object_set(answer, name, list->is_list ? each : json_array_get(each, 0));
}

static json_t *make_answer(const order *job, const text_list *list, const results *made,
                           bool with_alternatives) {
    if (json_array_size(made->translations) != list->count) return NULL;
    json_t *answer = json_object();
    set_result(answer, "translatedText", made->translations, list);
    if (with_alternatives) set_result(answer, "alternatives", made->alternatives, list);
    bool has_doubts = false;
    for (size_t i = 0; i < list->count; i++)
        has_doubts |= json_array_size(json_array_get(made->doubts, i)) > 0;
    if (has_doubts) set_result(answer, "warnings", made->doubts, list);
    if (!job->is_auto) return answer;
    json_t *detected = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(detected, guess_as_json(&job->detected));
    set_result(answer, "detectedLanguage", detected, list);
    json_decref(detected);
    return answer;
}

void api_translate(server *self, exchange *current) {
    text_list list;
    order job;
    uint32_t alternatives;
    if (!read_texts(self, current, &list) || !order_read(&job, self, current) ||
        !read_format(current, &list) || !read_alternatives(current, &alternatives))
        return;
    tenure_error error;
    char *sample = NULL;
    results made = {json_array(), json_array(), json_array()};
    bool ok = (!job.is_auto || take_sample(&list, &sample, &error)) &&
              order_begin(&job, sample, list.is_html ? 0 : alternatives, &error) &&
              (list.is_html ? translate_html : translate_plain)(&job, &list, &made, &error);
    order_end(&job);
    if (ok)
        reply_json(current, make_answer(&job, &list, &made, alternatives > 0));
    else
        reply_failure(current, &error);
    json_decref(made.translations);
    json_decref(made.alternatives);
    json_decref(made.doubts);
    free(sample);
}

void api_detect(server *self, exchange *current) {
    text_list list;
    if (!read_texts(self, current, &list)) return;
    tenure_error error;
    char *sample = NULL;
    language_guesses found;
    bool ok = take_sample(&list, &sample, &error) &&
              language_detect(NULL, sample, strlen(sample), &found, &error);
    free(sample);
    if (!ok && error.status != TENURE_ERROR_LANGUAGE) {
        reply_failure(current, &error);
        return;
    }
    /* Clients read the first entry without looking, so there always is one. */
    if (!ok) found = (language_guesses){{{"en", 0}}, 1};
    json_t *guesses = json_array();
    for (size_t i = 0; i < found.count; i++)
        json_array_append_new(guesses, guess_as_json(&found.guesses[i]));
    reply_json(current, guesses);
}

/* The languages that a model's files name: its tags, its listed pairs, or its one pair. */
#include "text/languages/languages.h"
#include "text/unicode.h"

#include <stdio.h>

enum { MOST_CODE = 48 };

typedef struct {
    const tn_tokenizer *tokenizer;
    tenure_language_visitor visit;
    void *user;
} listing;

static tn_bytes first_of(const char *list, char separator) {
    tn_bytes first;
    tn_list_take(&list, separator, &first);
    return first;
}

static bool resolve(const tn_tokenizer *tokenizer, const char *code, tn_direction *direction) {
    return tn_tokenizer_direction(tokenizer, NULL, code, false, direction, NULL) == TENURE_OK;
}

static bool is_same_tag(const tn_tokenizer *tokenizer, const char *code, const char *other) {
    tn_direction a, b;
    return resolve(tokenizer, code, &a) && resolve(tokenizer, other, &b) &&
           a.start_token == b.start_token && a.first_token == b.first_token &&
           strcmp(a.task, b.task) == 0;
}

static tn_bytes script_name(tn_bytes script) {
    static const char *const names[][2] = {{"Hans", "Simplified"}, {"Hant", "Traditional"},
                                           {"Latn", "Latin"},      {"Arab", "Arabic"},
                                           {"Cyrl", "Cyrillic"},   {"Deva", "Devanagari"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (tn_same_spelling(script, tn_bytes_of(names[i][0]))) return tn_bytes_of(names[i][1]);
    return script;
}

static void report(const listing *list, tn_bytes written, bool is_tag, bool is_source,
                   bool is_target) {
    char code[MOST_CODE], short_code[2 * MOST_CODE], name[3 * MOST_CODE];
    snprintf(code, sizeof code, "%.*s", TN_QUOTE(written));
    tenure_language language = {code, code, code, is_source, is_target};
    tn_locale locale = tn_locale_split(tn_bytes_of(code));
    const tn_language *known = tn_locale_parse(tn_bytes_of(code)).language;
    if (known) {
        tn_bytes base = first_of(known->codes, ' '), title = first_of(known->names, ',');
        snprintf(short_code, sizeof short_code, "%.*s", TN_QUOTE(base));
        snprintf(name, sizeof name, "%.*s", TN_QUOTE(title));
        bool is_unusual = locale.script.size > 0 && !tn_list_has(known->script, ' ', locale.script);
        if (is_tag ? !is_same_tag(list->tokenizer, code, short_code) : is_unusual) {
            tn_bytes detail = locale.script.size > 0 ? locale.script : locale.region;
            snprintf(short_code, sizeof short_code, "%.*s-%.*s", TN_QUOTE(base), TN_QUOTE(detail));
            if (is_tag && (detail.size == 0 || !is_same_tag(list->tokenizer, code, short_code))) {
                snprintf(short_code, sizeof short_code, "%s", code);
                detail = tn_bytes_of(code);
            }
            snprintf(name, sizeof name, "%.*s (%.*s)", TN_QUOTE(title),
                     TN_QUOTE(script_name(detail)));
        }
        language.short_code = short_code;
        language.name = name;
    }
    list->visit(list->user, &language);
}

static bool is_on_side(const char *pairs, tn_bytes code, tn_side side) {
    char part[MOST_CODE];
    snprintf(part, sizeof part, side == TN_SOURCE ? "%.*s_to_" : "_to_%.*s", TN_QUOTE(code));
    for (tn_bytes pair; tn_list_take(&pairs, ' ', &pair);)
        if (side == TN_TARGET ? tn_bytes_end_with(pair, part)
                              : pair.size > strlen(part) && !memcmp(pair.data, part, strlen(part)))
            return true;
    return false;
}

static void report_pairs(const listing *list, const char *pairs) {
    for (const tn_language *language = tn_languages; language->codes; language++) {
        tn_bytes code = first_of(language->codes, ' ');
        bool is_source = is_on_side(pairs, code, TN_SOURCE);
        bool is_target = is_on_side(pairs, code, TN_TARGET);
        if (is_source || is_target) report(list, code, false, is_source, is_target);
    }
}

void tn_tokenizer_languages(const tn_tokenizer *tokenizer, tenure_language_visitor visit,
                            void *user) {
    const listing list = {tokenizer, visit, user};
    tn_text_family family = tokenizer->rules->family;
    if (family == TN_FAMILY_T5) {
        report_pairs(&list, tokenizer->rules->listed_pairs);
        return;
    }
    tn_bytes source = tn_bytes_of(tokenizer->rules->languages[TN_SOURCE]);
    tn_bytes target = tn_bytes_of(tokenizer->rules->languages[TN_TARGET]);
    bool tags_are_sources = tn_tags_source(family) || family == TN_FAMILY_MADLAD;
    bool has_source = tags_are_sources || source.size == 0;
    const tn_language *only = tn_locale_parse(source).language;
    for (size_t i = 0; i < tokenizer->tag_count; i++) {
        tn_bytes code =
            tn_tag_code(family, tn_lexicon_text(&tokenizer->lexicon, tokenizer->tags[i]));
        bool is_own = !has_source && only && tn_locale_parse(code).language == only;
        has_source |= is_own;
        report(&list, code, true, tags_are_sources || is_own, true);
    }
    bool has_target = tokenizer->tag_count > 0 || target.size == 0;
    bool is_both = !has_target && tn_same_spelling(source, target);
    if (!has_source) report(&list, source, false, true, is_both);
    if (!has_target && !is_both) report(&list, target, false, false, true);
}

/* Languages as people and models write them. */
#ifndef TN_TEXT_LANGUAGES_LANGUAGES_H
#define TN_TEXT_LANGUAGES_LANGUAGES_H

#include "base/spelling.h"
#include "text/image.h"

typedef struct {
    const char *codes;  /* separated by spaces */
    const char *names;  /* in English, separated by commas; T5 is told the first */
    const char *script; /* the usual one, where a model has the language in several; or empty */
} tn_language;

/* Ends with a row of NULLs. */
extern const tn_language tn_languages[];

/* A code or name taken apart. A part that is not there is empty. */
typedef struct {
    const tn_language *language; /* NULL if it is not in the table */
    tn_bytes code, script, region;
    bool has_variant; /* something else follows the code */
} tn_locale;

/* "de", "deu_Latn" or "zh-TW". This does not look the language up. */
tn_locale tn_locale_split(tn_bytes text);
/* The same or a name, which this looks up. */
tn_locale tn_locale_parse(tn_bytes text);

/* Compares as tn_same_spelling does. */
bool tn_list_has(const char *list, char separator, tn_bytes item);

/* Takes the next item off a list of codes or names. False if there is none. */
bool tn_list_take(const char **list, char separator, tn_bytes *out_item);

/* What is inside a piece that has the form of the family's language tags; otherwise empty. */
tn_bytes tn_tag_code(tn_text_family family, tn_bytes piece);

#endif

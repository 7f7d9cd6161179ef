/* Languages: from any way of writing one to its standard tag. */
#ifndef TENURE_LANGUAGE_H
#define TENURE_LANGUAGE_H

#include "tenure/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A language, with the script and region that were written with it. Plain data. */
typedef struct tenure_locale {
    size_t size;
    char tag[24];   /* BCP 47, as a page or a catalogue names it: "de", "pt-BR", "zh-Hant" */
    char code[8];   /* the language alone, the same for all its spellings: "pt" */
    char script[8]; /* ISO 15924: the one written, or else the usual one; empty if it has none */
    char region[8]; /* "BR" or "419"; empty if none was written */
    char name[64];  /* of the language alone, in English */
    uint32_t is_right_to_left;
    uint32_t reserved;
} tenure_locale;

/* Fills `locale`, whose `size` is set, from a code, a name or a model's tag: "deu", "German",
 * "de_DE.UTF-8", "fr_XX". TENURE_ERROR_LANGUAGE if Tenure knows no such language. It allocates
 * nothing, and any thread may call it. */
TENURE_API tenure_status tenure_locale_parse(const char *text, tenure_locale *locale,
                                             tenure_error *error);

#ifdef __cplusplus
}
#endif

#endif

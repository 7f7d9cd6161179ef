/* What the reader and the writer of Markdown share. Both need md4c's header. */
#ifndef CLI_DOCUMENTS_MARKDOWN_H
#define CLI_DOCUMENTS_MARKDOWN_H

#include "formats.h"

#include <md4c.h>

/* As md_parse, in GitHub's dialect. markdown_is_available must have been true. */
bool markdown_parse(const char *text, size_t size, MD_PARSER parser, void *user);

/* The bytes of YAML or TOML that a page starts with. */
size_t front_matter_size(const char *text);

typedef enum { WORDS, REFERENCE, UNTRANSLATED, OPENING, CLOSING, SOFT_BREAK } event_kind;

/* What md4c said, inside a block. */
typedef struct {
    event_kind kind;
    range source;     /* empty if it is not known */
    MD_SPANTYPE span; /* of an opening or a closing that is not a tag */
} event;

/* Adds the markup between two runs of text, which those events came from. */
void markdown_add_marks(outline *self, range source, const event *first, const event *end);

/* For a passage that may be read as the start of a block, and for one in a heading or a cell. */
extern const dialect markdown_paragraph, markdown_phrase;

#endif

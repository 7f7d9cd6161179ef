/* HTML. Every tag stays, inside the same elements, so the tree is never built: the time is linear
 * and there is no limit on nesting. */
#include "formats.h"
#include "html_tags.h"

#define INLINE                                                                               \
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q s small span " \
    "strike "                                                                                \
    "strong sub sup time u wbr"
#define WORDS "code kbd samp var tt svg math img input"
#define UNTRANSLATED "code kbd samp var tt svg math pre listing"
#define RAW_TEXT "script style textarea title xmp iframe noembed noframes plaintext"
#define VOID "area base br col embed hr img input link meta param source track wbr"
#define END_IS_OPTIONAL "p li dt dd td th tr option"

enum { LONGEST_RAISED_MARK = 1024 };

static void escape_attribute(buffer *out, const char *text, size_t at) {
    if (text[at] == '"' || text[at] == '\'')
        buffer_add_text(out, text[at] == '"' ? "&quot;" : "&#39;");
    else
        escape_markup(out, text, at);
}

/* In Markdown, a line that starts otherwise could end the HTML. */
static bool starts_with_text(const char *text) {
    return *text != STAND_IN;
}

static const dialect content = {.escape = escape_markup, .may_start_line = starts_with_text};
static const dialect attribute_value = {.escape = escape_attribute};

typedef struct {
    outline *file;
    const char *source;
    size_t at, end;
    buffer tags;         /* whose attributes wait until no passage is open */
    size_t links;        /* that are open */
    bool has_bare_words; /* in this passage, outside links */
    size_t word_end;     /* past the closing tags that touch the last lower-case letter */
} reader;

static bool is(const reader *self, const html_tag *tag, const char *names) {
    return is_named(self->source, tag->name, names);
}

static range value_of(const reader *self, const html_tag *tag, const char *name) {
    html_attribute each;
    for (size_t at = tag->name.end; html_next_attribute(self->source, &at, tag->whole.end, &each);)
        if (is_named(self->source, each.name, name)) return each.value;
    return (range){0};
}

/* Where `word` ends in `value`, or 0. */
static size_t find_in(const reader *self, range value, const char *word) {
    for (size_t at = value.start, size = strlen(word); at + size <= value.end; at++)
        if (strncasecmp(self->source + at, word, size) == 0) return at + size;
    return 0;
}

/* On the whole page this is meant for browsers, and not for someone who asks for a translation.
 * Material's fonts draw the icon that a word names. */
static bool is_marked_untranslated(const reader *self, const html_tag *tag) {
    range classes = value_of(self, tag, "class");
    return !is(self, tag, "html body") &&
           (is_named(self->source, value_of(self, tag, "translate"), "no") ||
            find_in(self, classes, "notranslate") || find_in(self, classes, "material-icons") ||
            find_in(self, classes, "material-symbols"));
}

static bool has_same_name(const reader *self, const html_tag *one, const html_tag *other) {
    size_t size = one->name.end - one->name.start;
    return size == other->name.end - other->name.start &&
           strncasecmp(self->source + one->name.start, self->source + other->name.start, size) == 0;
}

static size_t end_of_element(const reader *self, const html_tag *start) {
    if (is(self, start, VOID) || (start->is_self_closing && is(self, start, "svg math")))
        return start->whole.end;
    bool may_be_implied = is(self, start, END_IS_OPTIONAL);
    size_t depth = 0;
    html_tag tag;
    for (size_t at = start->whole.end;
         html_next_tag(self->source, range_of(at, self->end), &tag);) {
        at = tag.whole.end;
        if (!tag.name.end) continue;
        if (!tag.is_end && !tag.is_self_closing && is(self, &tag, RAW_TEXT))
            at = html_raw_text_end(self->source, &tag, self->end);
        bool is_same = has_same_name(self, start, &tag);
        if (may_be_implied && is_same && !depth) return tag.is_end ? at : tag.whole.start;
        bool nests = may_be_implied ? !is(self, &tag, VOID " " END_IS_OPTIONAL) : is_same;
        if (!nests || tag.is_self_closing) continue;
        if (tag.is_end && !depth) return is_same ? at : tag.whole.start;
        depth = tag.is_end ? depth - 1 : depth + 1;
    }
    return self->end;
}

static void end_passage(reader *self) {
    outline_end_passage(self->file);
    self->has_bare_words = false;
}

/* A template's code is left for the library, which lets it move, unless it would be escaped. */
static void add_words(const reader *self, range words) {
    size_t plain = words.start;
    for (size_t at = plain; at < words.end; at++) {
        size_t end = at + html_template_size(self->source, range_of(at, words.end)), safe = at;
        while (safe < end && !is_one_of(self->source[safe], "<>&\"'\r\n")) safe++;
        if (safe == end) continue;
        add_text_with_references(self->file, range_of(plain, at));
        outline_add_mark(self->file, TENURE_SPAN_WORD, range_of(at, end));
        plain = end;
        at = end - 1;
    }
    add_text_with_references(self->file, range_of(plain, words.end));
}

static void add_text(reader *self, size_t end) {
    for (size_t at = self->at; at < end && !self->links && !self->has_bare_words;
         at += character_size(self->source + at))
        self->has_bare_words = is_letter(character_at(self->source + at));
    add_words(self, range_of(self->at, end));
    if (self->at < end && is_lower_case(character_before(self->source + end))) self->word_end = end;
    self->at = end;
}

static void read_inline(reader *self, const html_tag *tag) {
    /* Only the page's style parts "<span>Home</span><span>About</span>". */
    bool touches_word = self->word_end && self->word_end == tag->whole.start;
    if (touches_word && tag->is_end) self->word_end = tag->whole.end;
    if (touches_word && !tag->is_end && self->source[tag->whole.start - 1] == '>' &&
        utf8proc_category(character_at(self->source + tag->whole.end)) == UTF8PROC_CATEGORY_LU)
        end_passage(self);
    if (is(self, tag, "a")) {
        /* A row of links is a menu, and not a sentence. */
        if (!tag->is_end && !self->has_bare_words) end_passage(self);
        self->links = !tag->is_end;
    }
    outline_add_mark(self->file, tag->is_end ? TENURE_SPAN_CLOSE : TENURE_SPAN_OPEN, tag->whole);
}

/* The end of a footnote's mark or an exponent, such as <sup>[1]</sup>, or else 0. It is no part of
 * the word before it. */
static size_t end_of_raised_mark(const reader *self, const html_tag *start) {
    reader bounded = *self;
    if (bounded.end - self->at > LONGEST_RAISED_MARK) bounded.end = self->at + LONGEST_RAISED_MARK;
    size_t end = end_of_element(&bounded, start), brackets = 0;
    html_tag tag;
    for (size_t at = self->at; end < bounded.end && at < end; at = tag.whole.end) {
        if (!html_next_tag(self->source, range_of(at, end), &tag)) return 0;
        for (; at < tag.whole.start; at += character_size(self->source + at)) {
            brackets += self->source[at] == '[' || starts_with(self->source + at, "&#91;");
            if (!brackets && is_letter(character_at(self->source + at))) return 0;
        }
    }
    return end < bounded.end ? end : 0;
}

static bool goes_on_in_lower_case(const reader *self) {
    const char *next = self->source + self->at;
    return is_lower_case(character_at(next + strspn(next, " \t\r\n")));
}

static bool prints_value(const char *tag) {
    return starts_with(tag, "<%=") || starts_with(tag, "<?=") || starts_with(tag, "<?php echo");
}

static void read_tag(reader *self, const html_tag *tag) {
    bool is_start = tag->name.end && !tag->is_end;
    bool is_marked = is_start && is_marked_untranslated(self, tag);
    self->at = tag->whole.end;
    if (is_start && !is_marked && tag->name.end + 1 < tag->whole.end)
        buffer_add(&self->tags, tag, sizeof *tag);

    if (is_start && is(self, tag, RAW_TEXT)) {
        size_t end = html_raw_text_end(self->source, tag, self->end);
        end_passage(self);
        if (is(self, tag, "title") && !is_marked) add_text(self, end);
        self->at = end;
    } else if (is_marked || (is_start && is(self, tag, UNTRANSLATED " " WORDS))) {
        self->at = end_of_element(self, tag);
        if (is(self, tag, INLINE " " WORDS) && self->at < self->end)
            outline_add_mark(self->file, TENURE_SPAN_ELEMENT, range_of(tag->whole.start, self->at));
        else
            end_passage(self);
    } else if (is_start && is(self, tag, "sup") && end_of_raised_mark(self, tag)) {
        self->at = end_of_raised_mark(self, tag);
        outline_add_mark(self->file, TENURE_SPAN_CLOSE, range_of(tag->whole.start, self->at));
    } else if (is(self, tag, INLINE)) {
        read_inline(self, tag);
    } else if (prints_value(self->source + tag->whole.start) && self->at < self->end) {
        outline_add_mark(self->file, TENURE_SPAN_WORD, tag->whole);
    } else if (tag->name.end ? is(self, tag, "br") && goes_on_in_lower_case(self)
                             : self->at < self->end) {
        outline_add_mark(self->file, TENURE_SPAN_CLOSE, tag->whole);
        if (tag->name.end) outline_add_character(self->file, " ", tag->whole);
    } else {
        end_passage(self);
    }
}

static void replace(const reader *self, range value, const char *text) {
    if (value.start < value.end && !is_named(self->source, value, text))
        outline_replace(self->file, value, text);
}

/* The output is UTF-8 in the target language, whatever the page said of itself. */
static void update_declarations(const reader *self, const html_tag *tag) {
    if (is(self, tag, "html") && *self->file->language) {
        replace(self, value_of(self, tag, "lang"), self->file->language);
        replace(self, value_of(self, tag, "xml:lang"), self->file->language);
    }
    if (!is(self, tag, "meta")) return;
    replace(self, value_of(self, tag, "charset"), "utf-8");
    range type = value_of(self, tag, "content");
    size_t charset = find_in(self, type, "charset=");
    if (charset && is_named(self->source, value_of(self, tag, "http-equiv"), "content-type"))
        replace(self, range_of(charset, type.end), "utf-8");
}

static void read_attributes(const reader *self, const html_tag *tag) {
    static const char summaries[] =
        "description og:title og:description twitter:title twitter:description";
    const char *source = self->source;
    bool is_summary =
        is(self, tag, "meta") && is_named(source, value_of(self, tag, "name property"), summaries);
    bool is_button = is(self, tag, "input") &&
                     is_named(source, value_of(self, tag, "type"), "button submit reset");
    html_attribute each;
    for (size_t at = tag->name.end; html_next_attribute(source, &at, tag->whole.end, &each);) {
        bool is_text = is_named(source, each.name, "alt title placeholder label aria-label") ||
                       (is_summary && is_named(source, each.name, "content")) ||
                       (is_button && is_named(source, each.name, "value"));
        if (!is_text || !each.is_quoted) continue;
        add_words(self, each.value);
        outline_end_passage(self->file);
    }
    update_declarations(self, tag);
}

void html_read_part(outline *file, range part) {
    reader self = {file, file->source, .at = part.start, .end = part.end};
    file->dialect = &content;
    for (html_tag tag; html_next_tag(self.source, range_of(self.at, self.end), &tag);) {
        add_text(&self, tag.whole.start);
        read_tag(&self, &tag);
    }
    add_text(&self, self.end);
    end_passage(&self);

    file->dialect = &attribute_value;
    for (size_t i = 0; i < ITEM_COUNT(html_tag, self.tags); i++)
        read_attributes(&self, &ITEMS(html_tag, self.tags)[i]);
    file->texts.failed |= self.tags.failed;
    buffer_free(&self.tags);
}

static void update_xml_declaration(outline *file) {
    const reader self = {.file = file, .source = file->source};
    html_tag tag;
    if (!starts_with(file->source, "<?xml ") ||
        !html_next_tag(file->source, range_of(0, file->size), &tag))
        return;
    tag.name.end = (uint32_t)strlen("<?xml");
    replace(&self, value_of(&self, &tag, "encoding"), "utf-8");
}

void html_read(outline *self) {
    update_xml_declaration(self);
    html_read_part(self, range_of(0, self->size));
}

/* Where a sentence's tags go in its translation. Each character there gains or loses by being
 * inside an element, as its word came from inside or outside it. Siblings are put in the order of
 * the stretches that suit them best; then one Viterbi pass places all the tags for the highest sum.
 */
#include "base/size.h"
#include "text/alignment/tags.h"
#include "text/spans/patterns.h"

#include <math.h>
#include <stdlib.h>

/* Tags times characters, which bounds the time and the memory for a sentence. */
enum { MOST_CELLS = 1 << 22, LONGEST_ARTICLE = 3 };

/* A word that surely came from inside an element gains about 1. */
static const float FROM_OUTSIDE = 0.5F, EACH_WORD = 0.25F, SPAN_WEIGHT = 4, EMPTY_WEIGHT = 0.25F;
static const float AT_PUNCTUATION = 0.7F, AT_ARTICLE = 0.8F, AT_SPACE = 3, LEFT_EMPTY = 1000;

typedef enum { SPACE, SIGN, WORD, SUBSTANCE_COUNT } substance;
typedef enum { BETWEEN_WORDS, IN_COMPOUND, IN_WORD } joint;

/* What no tag divides: a character with its accents, or a span. */
typedef struct {
    size_t start;
    const tn_word *word; /* NULL for a space */
    float share, middle; /* as fractions of the word */
    substance substance;
    bool starts_article;
    joint joint;                     /* at its start */
    uint32_t since[SUBSTANCE_COUNT]; /* the last atom before it of at least that substance */
} atom;

#define NO_ATOM UINT32_MAX

typedef struct {
    size_t next[SUBSTANCE_COUNT]; /* where the source next has at least that substance */
    substance neighbour;          /* the nearest that is no space, on the side that it clings to */
    joint joint;
    bool is_paired, is_empty, clings_left, precedes_short_word;
    size_t lone_before;  /* how many tags before it have no partner here */
    uint32_t low, high;  /* the atoms that it may come before */
    size_t rank;         /* in the translation */
    substance must_pass; /* after the tag before it there */
} tag_facts;

typedef struct {
    const tn_tagged_sentence *task;
    const tn_tag *tags;
    size_t count;
    tag_facts *facts; /* and one for the sentence's end */
    tn_range words;   /* of the source, from the first to the last */
    size_t *order;    /* by rank */
    atom *atoms;      /* and one for the translation's end */
    size_t atom_count;
    float *scores; /* for each atom, of a tag before it */
    tn_scope *scope;
    tenure_error *error;
} placing;

static bool is_joiner(int32_t code) {
    return tn_is_one_of(code, "-'.,:/") || code == 0x2019;
}

static joint joint_at(tn_bytes text, size_t at) {
    if (at == 0 || at == text.size) return BETWEEN_WORDS;
    tn_character before = tn_character_before(text, at), after = tn_character_at(text, at);
    if (tn_is_word_part(before.code) && tn_is_word_part(after.code)) return IN_WORD;
    bool is_compound = is_joiner(after.code)
                           ? tn_is_word_part(before.code) && at + after.size < text.size &&
                                 tn_is_word_part(tn_character_at(text, at + after.size).code)
                           : is_joiner(before.code) && tn_is_word_part(after.code) &&
                                 at > before.size &&
                                 tn_is_word_part(tn_character_before(text, at - before.size).code);
    return is_compound ? IN_COMPOUND : BETWEEN_WORDS;
}

static substance substance_of(int32_t code, const tn_span *span) {
    if (span) return span->kind == TN_SPAN_WORD ? WORD : SIGN;
    return tn_is_word_character(code) ? WORD : tn_is_space(code) ? SPACE : SIGN;
}

static bool has_tag_inside(tn_tags tags, const tn_span *span) {
    tn_range outer = tn_range_with_tags(tags, (tn_range){span->start, span->end});
    return outer.end - outer.start > span->end - span->start;
}

static tenure_status add_atom(tn_buffer *atoms, atom added, tenure_error *error) {
    size_t count = TN_ITEM_COUNT(*atoms, atom);
    const atom *last = count ? TN_ITEMS(*atoms, atom) + count - 1 : NULL;
    for (substance least = SPACE; least < SUBSTANCE_COUNT; least++)
        added.since[least] = !last                      ? NO_ATOM
                             : last->substance >= least ? (uint32_t)(count - 1)
                                                        : last->since[least];
    return TN_PUSH(*atoms, added, error);
}

static bool starts_short_word(tn_bytes text, size_t at) {
    tn_bytes start = tn_slice(text, at, tn_min(text.size, at + LONGEST_ARTICLE + 4));
    size_t size = start.size - tn_trim_start(start, tn_is_word_part).size;
    return size > 0 && size <= LONGEST_ARTICLE &&
           (size == 1 ||
            tn_break_class_of(tn_character_before(start, size).code) == TN_BREAK_LOWER);
}

/* Or a preposition: a short word that came from the same word as the long one after it. */
static bool is_article(const placing *self, const tn_word *word) {
    const tn_bytes text = self->task->target.text;
    return word + 1 < self->task->words.words + self->task->words.count && !word->span &&
           word->links[0].source.start == word[1].links[0].source.start &&
           starts_short_word(text, word->range.start) &&
           word[1].range.end - word[1].range.start > LONGEST_ARTICLE;
}

static tenure_status add_word(const placing *self, const tn_word *word, tn_buffer *atoms) {
    const tn_bytes text = self->task->target.text;
    const tn_range own = word->range;
    bool is_whole = word->span && !has_tag_inside(self->task->tags, word->span);
    for (size_t at = own.start, end; at < own.end; at = end) {
        int32_t code = tn_character_at(text, at).code;
        end = is_whole ? own.end : at + tn_character_at(text, at).size;
        while (end < own.end && tn_extends_character(text, end))
            end += tn_character_at(text, end).size;
        float size = (float)(own.end - own.start), share = (float)(end - at) / size;
        atom added = {at,
                      word,
                      share,
                      (float)(at - own.start) / size + share / 2,
                      .substance = substance_of(code, word->span),
                      .starts_article = at == own.start && is_article(self, word)};
        if (at > own.start)
            added.joint = tn_is_unspaced(code) ? IN_COMPOUND : IN_WORD;
        else if (at > self->task->target.start && joint_at(text, at) == IN_COMPOUND)
            added.joint = IN_COMPOUND;
        TN_TRY(add_atom(atoms, added, self->error));
    }
    return TENURE_OK;
}

static tenure_status find_atoms(placing *self) {
    tn_buffer atoms = {.scope = self->scope, .name = "places for tags"};
    const tn_words words = self->task->words;
    size_t at = self->task->target.start, end = self->task->target.text.size;
    for (size_t i = 0; i <= words.count; i++) {
        if (at < (i < words.count ? words.words[i].range.start : end))
            TN_TRY(add_atom(&atoms, (atom){.start = at}, self->error));
        if (i == words.count) break;
        TN_TRY(add_word(self, &words.words[i], &atoms));
        at = words.words[i].range.end;
    }
    self->atom_count = TN_ITEM_COUNT(atoms, atom);
    TN_TRY(add_atom(&atoms, (atom){.start = end}, self->error));
    self->atoms = TN_ITEMS(atoms, atom);
    return TENURE_OK;
}

/* The most that the source has from a tag up to `end`. */
static substance held(const tag_facts *from, size_t end) {
    return from->next[WORD] < end ? WORD : from->next[SIGN] < end ? SIGN : SPACE;
}

static size_t partner_of(const placing *self, size_t tag) {
    return tag + (size_t)self->tags[tag].partner;
}

/* One pass over the source. A tag waits for the next character of each substance. */
static void read_source(placing *self, tag_facts *start) {
    const tn_passage *sentence = self->task->sentence;
    size_t reached = 0, waiting[SUBSTANCE_COUNT] = {0}, span = 0;
    substance last = SPACE, last_solid = SPACE;
    for (size_t at = sentence->range.start;; at += tn_character_at(sentence->text, at).size) {
        bool is_end = at >= sentence->range.end;
        while (span < sentence->span_count && sentence->spans[span].end <= at) span++;
        const tn_span *inside = span < sentence->span_count && sentence->spans[span].start <= at
                                    ? &sentence->spans[span]
                                    : NULL;
        substance next =
            is_end ? SPACE : substance_of(tn_character_at(sentence->text, at).code, inside);
        for (; reached < self->count && self->tags[reached].at <= at; reached++) {
            tag_facts *own = &self->facts[reached];
            own->joint = inside && inside->start < at ? IN_WORD : joint_at(sentence->text, at);
            own->clings_left = last == next ? !self->tags[reached].opens : last > next;
            own->neighbour = last_solid;
            own->precedes_short_word = starts_short_word(sentence->text, at);
        }
        for (substance least = SIGN; least <= (is_end ? WORD : next); least++) {
            start->next[least] = tn_min(start->next[least], at);
            for (; waiting[least] < reached; waiting[least]++)
                self->facts[waiting[least]].next[least] = at;
        }
        if (is_end) return;
        if (next == WORD) self->words = (tn_range){start->next[WORD], at + 1};
        last = next;
        if (next != SPACE) last_solid = next;
    }
}

static void describe_tags(const placing *self) {
    for (size_t i = 0; i < self->count; i++) {
        tag_facts *own = &self->facts[i];
        size_t partner = partner_of(self, i), first = tn_min(i, partner);
        own->is_paired = partner != i && partner < self->count;
        own->is_empty =
            own->is_paired && held(&self->facts[first], self->tags[tn_max(i, partner)].at) == SPACE;
        if (own->is_empty)
            own->clings_left = self->facts[first].clings_left;
        else if (partner != i)
            own->clings_left = !self->tags[i].opens;
        if (!own->clings_left) own->neighbour = own->next[WORD] == own->next[SIGN] ? WORD : SIGN;
        own[1].lone_before = own->lone_before + !own->is_paired;
        own->rank = i;
        own->high = (uint32_t)self->atom_count;
    }
}

static bool is_anchor(const atom *each) {
    return each->word && each->word->span && each->word->span->keeps_order;
}

/* A tag that keeps its order stays between the same two spans that keep theirs. */
static void set_bounds(const placing *self, bool keeps_order) {
    size_t low = 0, next = 0, high = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (!keeps_order && self->facts[i].is_paired) continue;
        for (; next < self->atom_count; next++) {
            if (!is_anchor(&self->atoms[next])) continue;
            if (self->atoms[next].word->span->end > self->tags[i].at) break;
            low = next + 1;
        }
        while (high < self->atom_count && (!is_anchor(&self->atoms[high]) ||
                                           self->atoms[high].word->span->start < self->tags[i].at))
            high++;
        self->facts[i].low = (uint32_t)low;
        self->facts[i].high = (uint32_t)high;
    }
}

/* How much of an atom came from inside a range of the source, less `doubt` times the rest. A tag
 * inside a word of the source divides its translation in the same proportion. */
static float evidence(const atom *each, tn_range range, float doubt) {
    if (!each->word) return 0;
    float sum = 0;
    for (const tn_word_link *own = each->word->links; own < each->word->links + TN_LINKS; own++) {
        size_t size = own->source.end - own->source.start;
        size_t at = own->source.start + (size_t)((double)size * each->middle);
        sum += at >= range.start && at < range.end ? own->weight : -doubt * own->weight;
    }
    return sum * each->share * (each->word->span ? SPAN_WEIGHT : 1);
}

/* An element leaves out a word of doubtful origin, unless it had all the words. */
static float gain(const placing *self, const atom *each, tn_range element) {
    bool had_all = element.start <= self->words.start && element.end >= self->words.end;
    if (had_all && each->substance == WORD) return each->share;
    return evidence(each, element, FROM_OUTSIDE) - EACH_WORD * each->share;
}

static tn_range element_of(const placing *self, size_t tag) {
    size_t at = self->tags[tag].at, other = self->tags[partner_of(self, tag)].at;
    return (tn_range){tn_min(at, other), tn_max(at, other)};
}

static float cost_of_place(const placing *self, const tag_facts *own, size_t at) {
    static const float cuts[] = {[IN_COMPOUND] = 0.6F, [IN_WORD] = 8};
    joint here = self->atoms[at].joint;
    float cost = here > own->joint ? cuts[here] : here != BETWEEN_WORDS ? 0.01F : 0;
    if (own->clings_left && at == 0) return cost + AT_SPACE;
    substance touched = self->atoms[at - own->clings_left].substance;
    if (touched == SPACE) return cost + AT_SPACE;
    if (self->atoms[at].starts_article && own->is_paired && !own->is_empty && !own->clings_left &&
        !own->precedes_short_word)
        cost += AT_ARTICLE;
    return touched < own->neighbour ? cost + AT_PUNCTUATION : cost;
}

/* Any tag that holds nothing here does best where it parts what came before it from the rest. */
static void score_places(const placing *self, size_t tag) {
    const tag_facts *own = &self->facts[tag];
    bool holds = own->is_paired && !own->is_empty;
    tn_range range = holds ? element_of(self, tag) : (tn_range){0, self->tags[tag].at};
    float sum = 0, scale = own->is_empty ? EMPTY_WEIGHT : holds && self->tags[tag].opens ? -1 : 1;
    for (size_t at = 0; at <= self->atom_count; at++) {
        self->scores[at] = scale * sum - cost_of_place(self, own, at);
        sum += holds ? gain(self, &self->atoms[at], range) : evidence(&self->atoms[at], range, 1);
    }
}

/* Twice the middle of the stretch of atoms that would suit an element best, were it alone. */
static size_t favourite_place(const placing *self, size_t opening) {
    const tn_range element = element_of(self, opening);
    float best = 0, sum = 0;
    size_t place = 0;
    for (size_t at = 0, start = 0; at < self->atom_count; at++) {
        if (sum <= 0) sum = 0, start = at;
        sum += gain(self, &self->atoms[at], element);
        if (sum > best) best = sum, place = start + at + 1;
    }
    if (best > 0) return place;
    sum = 0;
    for (size_t at = 0; at < self->atom_count; at++) {
        sum += evidence(&self->atoms[at], (tn_range){0, element.start}, 1);
        if (sum > best) best = sum, place = 2 * (at + 1);
    }
    return place;
}

typedef struct {
    size_t place, opening;
} sibling;

static int compare_siblings(const void *first, const void *second) {
    const sibling *a = first, *b = second;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return a->opening < b->opening ? -1 : 1;
}

static size_t last_tag_of(const placing *self, size_t child) {
    return self->facts[child].is_paired ? partner_of(self, child) : child;
}

/* Nothing passes a tag whose partner is elsewhere, nor an element that holds one. */
static bool may_move(const placing *self, size_t child) {
    return self->facts[child].lone_before == self->facts[last_tag_of(self, child) + 1].lone_before;
}

static void rank_children(const placing *self, tn_range tags, size_t rank, sibling *run) {
    for (size_t child = tags.start; child < tags.end;) {
        size_t count = 0;
        do {
            run[count++] = (sibling){0, child};
            child = last_tag_of(self, child) + 1;
        } while (child < tags.end && may_move(self, child) && may_move(self, run[0].opening));
        for (size_t i = 0; count > 1 && i < count; i++)
            run[i].place = favourite_place(self, run[i].opening);
        qsort(run, count, sizeof *run, compare_siblings);
        for (size_t i = 0; i < count; i++) {
            size_t first = run[i].opening, last = last_tag_of(self, first);
            self->facts[first].rank = rank;
            self->facts[last].rank = rank + last - first;
            rank += last - first + 1;
        }
    }
}

static tenure_status reorder(const placing *self) {
    sibling *run;
    TN_NEW(run, self->scope, "elements", self->count, self->error);
    rank_children(self, (tn_range){0, self->count}, 0, run);
    for (size_t i = 0; i < self->count; i++)
        if (self->facts[i].is_paired && self->tags[i].opens)
            rank_children(self, (tn_range){i + 1, partner_of(self, i)}, self->facts[i].rank + 1,
                          run);
    return TENURE_OK;
}

/* An element that held words must hold some: its own, unless a child's will do. That goes too for
 * the part of one that starts or ends outside the sentence. */
static void require_contents(const placing *self, const tag_facts *start) {
    const size_t end = self->task->sentence->range.end;
    const tag_facts *debtor = start;
    substance owed = SPACE;
    for (size_t i = self->count; i-- > 0;)
        if (!self->facts[i].is_paired && !self->tags[i].opens) owed = held(start, self->tags[i].at);
    for (size_t rank = 0; rank < self->count; rank++) {
        const size_t i = self->order[rank];
        tag_facts *own = &self->facts[i];
        substance holds = SPACE;
        if (self->tags[i].opens) holds = held(own, own->is_paired ? element_of(self, i).end : end);
        bool takes_over = holds >= owed && (own->is_paired || owed == SPACE);
        if (!takes_over && owed != SPACE && held(debtor, self->tags[i].at) >= owed) {
            own->must_pass = owed;
            takes_over = true;
        }
        if (takes_over) debtor = own, owed = holds;
    }
    self->facts[self->count].must_pass = owed;
}

/* `sums` holds the best total with the tag before at each atom. It becomes the same for this one,
 * and `before` says where that other tag then is. */
static void extend_paths(const placing *self, const tag_facts *own, bool stays, double *sums,
                         uint32_t *leaders, uint32_t *before) {
    for (uint32_t at = 0; at <= self->atom_count; at++)
        leaders[at] = at > 0 && sums[leaders[at - 1]] >= sums[at] ? leaders[at - 1] : at;
    for (size_t at = self->atom_count + 1; at-- > 0;) {
        uint32_t from = leaders[at], last = self->atoms[at].since[own->must_pass];
        double sum = sums[from];
        if (stays || own->must_pass != SPACE) {
            uint32_t proper = stays ? (uint32_t)at : last != NO_ATOM ? leaders[last] : NO_ATOM;
            sum -= LEFT_EMPTY;
            if (proper != NO_ATOM && sums[proper] >= sum) sum = sums[from = proper];
        }
        before[at] = from;
        sums[at] = at >= own->low && at <= own->high ? sum + self->scores[at] : -INFINITY;
    }
}

static tenure_status choose_places(placing *self, tn_tag *placed) {
    const size_t width = self->atom_count + 1;
    double *sums;
    uint32_t *leaders, *before;
    TN_NEW(self->scores, self->scope, "places for tags", width, self->error);
    TN_NEW(sums, self->scope, "places for tags", width, self->error);
    TN_NEW(leaders, self->scope, "places for tags", width, self->error);
    TN_NEW(before, self->scope, "places for tags", (self->count + 1) * width, self->error);
    for (size_t rank = 0; rank < self->count; rank++) {
        const size_t i = self->order[rank];
        score_places(self, i);
        extend_paths(self, &self->facts[i], self->facts[i].is_empty && !self->tags[i].opens, sums,
                     leaders, before + rank * width);
    }
    self->facts[self->count].high = (uint32_t)self->atom_count;
    extend_paths(self, &self->facts[self->count], false, sums, leaders,
                 before + self->count * width);
    for (size_t rank = self->count, at = self->atom_count; rank-- > 0;) {
        at = before[(rank + 1) * width + at];
        placed[rank] = self->tags[self->order[rank]];
        placed[rank].at = self->atoms[at].start;
    }
    return TENURE_OK;
}

/* Each tag goes as far through the translation as it was through the source. */
static void spread(const placing *self, tn_tag *placed) {
    const tn_range source = self->task->sentence->range;
    for (size_t i = 0; i < self->count; i++) {
        size_t at = (size_t)((uint64_t)(self->tags[i].at - source.start) * self->atom_count /
                             tn_max(source.end - source.start, 1));
        placed[i] = self->tags[i];
        placed[i].at =
            self->atoms[tn_min(tn_max(at, self->facts[i].low), self->facts[i].high)].start;
    }
}

/* Markup that was left in the text may pair with something, so no element passes it. */
static bool has_markup_span(const tn_passage *sentence) {
    for (size_t i = 0; i < sentence->span_count; i++) {
        const tn_span *span = &sentence->spans[i];
        tn_bytes own = tn_slice(sentence->text, span->start, span->end);
        if (span->keeps_order && (span->kind == TN_SPAN_OPEN || span->kind == TN_SPAN_CLOSE ||
                                  (tn_tag_name(own).size > 0 && !tn_bytes_end_with(own, "/>"))))
            return true;
    }
    return false;
}

tenure_status tn_place_tags(tn_scope *scope, const tn_tagged_sentence *task, tn_tag *placed,
                            bool *out_is_rough, tenure_error *error) {
    placing self = {task, task->tags.tags, task->tags.count, .scope = scope, .error = error};
    TN_NEW(self.facts, scope, "tags", self.count + 1, error);
    TN_NEW(self.order, scope, "tags", self.count, error);
    TN_TRY(find_atoms(&self));
    tag_facts start = {.next = {SIZE_MAX, SIZE_MAX, SIZE_MAX}};
    read_source(&self, &start);
    describe_tags(&self);
    *out_is_rough = tn_size_multiply(self.count, self.atom_count + 1) > MOST_CELLS;
    bool keeps_order = task->keeps_order || *out_is_rough || has_markup_span(task->sentence);
    set_bounds(&self, keeps_order);
    if (*out_is_rough) {
        spread(&self, placed);
        return TENURE_OK;
    }
    if (!keeps_order) TN_TRY(reorder(&self));
    for (size_t i = 0; i < self.count; i++) self.order[self.facts[i].rank] = i;
    require_contents(&self, &start);
    return choose_places(&self, placed);
}

#include "base/bytes.h"

#include <utf8proc.h>

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15u;
    return state ^ state >> 29;
}

uint64_t tn_hash(tn_bytes bytes, uint64_t seed) {
    uint64_t state = mix(seed, bytes.size), word;
    size_t at = 0;
    for (; bytes.size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        state = mix(state, word);
    }
    for (word = 0; at < bytes.size; at++) word = word << 8 | bytes.data[at];
    return mix(mix(state, word), 0);
}

size_t tn_utf8_valid_size(tn_bytes text) {
    size_t at = 0;
    while (at < text.size) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size =
            utf8proc_iterate(text.data + at, (utf8proc_ssize_t)(text.size - at), &character);
        if (size <= 0) break;
        at += (size_t)size;
    }
    return at;
}

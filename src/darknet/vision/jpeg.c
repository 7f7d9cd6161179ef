#include "darknet/vision/jpeg.h"

enum {
    HUFFMAN_TABLES = 0xC4,
    FIRST_RESTART = 0xD0,
    LAST_RESTART = 0xD7,
    END_OF_IMAGE = 0xD9,
    START_OF_SCAN = 0xDA,
    EXIF = 0xE1
};

/* Each scan costs a pass over the picture, however short it is. Encoders write about ten. */
enum { MAX_SCANS = 256 };
enum { MAX_CODES = 256, ORIENTATION_TAG = 0x112 };

static uint32_t read_number(tn_reader *reader, size_t size, bool big_endian) {
    if (!big_endian) return (uint32_t)tn_read_uint(reader, size);
    uint32_t value = 0;
    while (size--) value = value << 8 | (uint32_t)tn_read_uint(reader, 1);
    return value;
}

/* Passes over coded data and padding. 0 at the end of the file. */
static unsigned next_marker(tn_reader *reader) {
    const uint8_t *start = reader->bytes.data, *last = start + reader->bytes.size - 1;
    const uint8_t *at = start + reader->position;
    while (!reader->overrun && at < last && (at = memchr(at, 0xFF, (size_t)(last - at)))) {
        unsigned code = *++at;
        if (code == 0 || code == 0xFF || (code >= FIRST_RESTART && code <= LAST_RESTART)) continue;
        reader->position = (size_t)(at + 1 - start);
        return code;
    }
    return 0;
}

/* stb_image before 2.28 writes past a table that declares more codes than it can hold. */
static bool tables_fit(tn_bytes segment) {
    tn_reader reader = {.bytes = segment};
    while (!reader.overrun && reader.position < segment.size) {
        tn_read_bytes(&reader, 1);
        size_t codes = 0;
        for (int length = 1; length <= 16; length++) codes += tn_read_uint(&reader, 1);
        if (codes > MAX_CODES) return false;
        tn_read_bytes(&reader, codes);
    }
    return !reader.overrun;
}

/* 0 if the segment does not say. */
static unsigned read_orientation(tn_bytes segment) {
    if (segment.size < 6 || memcmp(segment.data, "Exif\0", 6) != 0) return 0;
    tn_bytes tiff = {segment.data + 6, segment.size - 6};
    bool big_endian = tn_bytes_start_with(tiff, "MM");
    tn_reader header = {.bytes = tiff}, tags = {.bytes = tiff};
    tn_read_bytes(&header, 4);
    tn_read_bytes(&tags, read_number(&header, 4, big_endian));
    for (uint32_t count = read_number(&tags, 2, big_endian); count && !tags.overrun; count--) {
        uint32_t tag = read_number(&tags, 2, big_endian);
        tn_read_bytes(&tags, 6);
        uint32_t value = read_number(&tags, 2, big_endian);
        tn_read_bytes(&tags, 2);
        if (tag == ORIENTATION_TAG) return value <= 8 ? value : 0;
    }
    return 0;
}

tenure_status tn_jpeg_survey(tn_bytes file, unsigned *out_orientation, tenure_error *error) {
    *out_orientation = TN_UPRIGHT;
    if (!tn_bytes_start_with(file, "\xFF\xD8")) return TENURE_OK;
    tn_reader reader = {.bytes = file, .position = 2};
    unsigned scans = 0, orientation = 0;
    bool has_tables = false;
    for (unsigned marker; (marker = next_marker(&reader)) != END_OF_IMAGE;) {
        size_t start = reader.position, length = read_number(&reader, 2, true);
        tn_bytes segment = tn_read_bytes(&reader, length < 2 ? 0 : length - 2);
        if (!marker || reader.overrun)
            return tn_fail(error, TENURE_ERROR_FORMAT, "truncated: the JPEG file ends early");
        if (length < 2 || (marker == HUFFMAN_TABLES && !tables_fit(segment)))
            return tn_fail(error, TENURE_ERROR_FORMAT,
                           "a damaged JPEG file: a bad segment at byte %zu", start - 2);
        has_tables |= marker == HUFFMAN_TABLES;
        /* stb_image would make a blank picture of it. */
        if (marker == START_OF_SCAN && !has_tables)
            return tn_fail(error, TENURE_ERROR_UNSUPPORTED,
                           "the JPEG file has no Huffman tables, like a Motion JPEG frame or an "
                           "arithmetic-coded file: save it again as an ordinary JPEG");
        if (marker == START_OF_SCAN && ++scans > MAX_SCANS)
            return tn_fail(error, TENURE_ERROR_TOO_LONG,
                           "the JPEG file is past the limit of %d scans", MAX_SCANS);
        if (marker == EXIF && !orientation) orientation = read_orientation(segment);
    }
    if (!scans) return tn_fail(error, TENURE_ERROR_FORMAT, "a damaged JPEG file: it has no scan");
    if (orientation) *out_orientation = orientation;
    return TENURE_OK;
}

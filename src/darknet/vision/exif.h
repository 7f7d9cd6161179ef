/* Which way up a picture is stored, by the metadata that JPEG and PNG files share. */
#ifndef TN_DARKNET_VISION_EXIF_H
#define TN_DARKNET_VISION_EXIF_H

#include "base/bytes.h"

enum { TN_UPRIGHT = 1 };

/* Each is from 1 to 8, or 0 if the file does not say. */
typedef struct {
    unsigned exif, xmp;
} tn_orientation;

static inline unsigned tn_orientation_of(tn_orientation found) {
    return found.exif ? found.exif : found.xmp ? found.xmp : TN_UPRIGHT;
}

/* Of a TIFF structure, which may follow "Exif" and two zeros. */
unsigned tn_exif_orientation(tn_bytes exif);
unsigned tn_xmp_orientation(tn_bytes xmp);

static inline uint32_t tn_read_big_endian(tn_reader *reader, size_t size) {
    uint32_t value = 0;
    while (size--) value = value << 8 | (uint32_t)tn_read_uint(reader, 1);
    return value;
}

#endif

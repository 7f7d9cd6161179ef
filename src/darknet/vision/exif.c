#include "darknet/vision/exif.h"

enum { PREFIX_BYTES = 6, ORIENTATION_TAG = 0x112, LONG_TYPE = 4 };

static uint32_t read_number(tn_reader *reader, size_t size, bool big_endian) {
    return big_endian ? tn_read_big_endian(reader, size) : (uint32_t)tn_read_uint(reader, size);
}

unsigned tn_exif_orientation(tn_bytes exif) {
    while (exif.size >= PREFIX_BYTES && tn_bytes_start_with(exif, "Exif"))
        exif = tn_after(exif, PREFIX_BYTES);
    bool big_endian = tn_bytes_start_with(exif, "MM");
    if (!big_endian && !tn_bytes_start_with(exif, "II")) return 0;
    tn_reader header = {.bytes = exif}, tags = {.bytes = exif};
    tn_read_bytes(&header, 4);
    tn_read_bytes(&tags, read_number(&header, 4, big_endian));
    for (uint32_t count = read_number(&tags, 2, big_endian); count && !tags.overrun; count--) {
        tn_reader entry = {.bytes = tn_read_bytes(&tags, 12)};
        if (tags.overrun || read_number(&entry, 2, big_endian) != ORIENTATION_TAG) continue;
        size_t size = read_number(&entry, 2, big_endian) == LONG_TYPE ? 4 : 2;
        tn_read_bytes(&entry, 4);
        uint32_t value = read_number(&entry, size, big_endian);
        return value <= 8 ? value : 0;
    }
    return 0;
}

unsigned tn_xmp_orientation(tn_bytes xmp) {
    static const char *const forms[] = {"tiff:Orientation=\"", "tiff:Orientation='",
                                        "tiff:Orientation>"};
    for (size_t at = 0; at < xmp.size; at++) {
        for (size_t i = 0; xmp.data[at] == 't' && i < sizeof forms / sizeof *forms; i++) {
            size_t end = at + strlen(forms[i]);
            if (end < xmp.size && tn_bytes_start_with(tn_after(xmp, at), forms[i]) &&
                xmp.data[end] >= '1' && xmp.data[end] <= '8')
                return (unsigned)(xmp.data[end] - '0');
        }
    }
    return 0;
}

/* What stb_image does not read in a JPEG file, or reads too trustingly. */
#ifndef TN_DARKNET_VISION_JPEG_H
#define TN_DARKNET_VISION_JPEG_H

#include "base/bytes.h"
#include "base/status.h"

enum { TN_UPRIGHT = 1 };

/* Checks the segments, and gives Exif's orientation, from 1 to 8. Any other kind of file passes,
 * and is upright. */
tenure_status tn_jpeg_survey(tn_bytes file, unsigned *out_orientation, tenure_error *error);

#endif

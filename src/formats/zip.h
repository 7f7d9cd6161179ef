/* Finding the members of a zip archive, so that they can be read in place. The minizip 1.1 of
 * Debian 12 misreads zip64 sizes, which every checkpoint past 4 GB has. */
#ifndef TN_FORMATS_ZIP_H
#define TN_FORMATS_ZIP_H

#include "formats/index.h"

/* Adds each member as TN_STORED_BYTES, named without the archive's top folder, and sorts them. A
 * compressed or encrypted member is an error. */
tenure_status tn_zip_list(tn_bytes archive, tn_index *members, tenure_error *error);

#endif

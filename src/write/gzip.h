/* Compressing into an upload. The same input always gives the same bytes. */
#pragma once

#include "store/store.h"

typedef struct Gzip Gzip;

Gzip *gzip_new(Upload *upload); /* borrows it */
void gzip_free(Gzip *gzip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gzip, gzip_free)

/* `last` ends the stream; the upload is still to be finished. */
bool gzip_write(Gzip *gzip, const char *data, size_t length, bool last, GError **error);

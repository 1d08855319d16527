/* gzip by ISA-L, which is several times faster than zlib at about its level 2. */
#include "write/gzip.h"

#include "base/limits.h"

#include <isa-l/igzip_lib.h>

struct Gzip {
    Upload *upload;
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t output[128 * KIB];
};

Gzip *gzip_new(Upload *upload)
{
    Gzip *gzip = g_new0(Gzip, 1);
    gzip->upload = upload;
    isal_deflate_init(&gzip->stream);
    gzip->stream.gzip_flag = IGZIP_GZIP;
    gzip->stream.level = 1;
    gzip->stream.level_buf = gzip->tables;
    gzip->stream.level_buf_size = sizeof gzip->tables;
    return gzip;
}

void gzip_free(Gzip *gzip)
{
    g_free(gzip);
}

bool gzip_write(Gzip *gzip, const char *data, size_t length, bool last, GError **error)
{
    struct isal_zstream *stream = &gzip->stream;
    stream->next_in = (uint8_t *)(length ? data : "");
    while (length || stream->avail_in || (last && stream->internal_state.state != ZSTATE_END)) {
        if (!stream->avail_in) {
            stream->avail_in = (uint32_t)MIN(length, GIB);
            length -= stream->avail_in;
        }
        stream->end_of_stream = last && !length;
        stream->next_out = gzip->output;
        stream->avail_out = sizeof gzip->output;
        int status = isal_deflate(stream);
        if (status != COMP_OK)
            return fail(error, ERROR_FAILED, "gzip failed with status %d", status);
        if (!upload_write(gzip->upload, gzip->output, sizeof gzip->output - stream->avail_out, error))
            return false;
    }
    return true;
}

/* What fuzz targets share. Every target is linked with harness.c. */
#pragma once

#include "format/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* reader_open, or one format's entry point. */
typedef Reader *(*FuzzOpen)(Input *input, const ReaderRequest *request, GError **error);

/* Reads the bytes as one object under small limits, and aborts if the reader breaks a promise of
 * model/batch.h or fails without blaming the content. If the format can be sliced, it is read again in two
 * slices, which must give the same rows. `options` may be NULL. */
void fuzz_reader(FuzzOpen open, const ReaderOptions *options, const uint8_t *data, size_t size);

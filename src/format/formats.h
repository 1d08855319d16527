/* Each format's entry point, for the table in formats.c. The request is copied if it is kept. */
#pragma once

#include "codec/archive/archive.h"
#include "codec/source.h"
#include "format/reader.h"

Reader *parquet_reader_open(Input *input, const ReaderRequest *request, GError **error);
Reader *orc_reader_open(Input *input, const ReaderRequest *request, GError **error);
Reader *avro_reader_open(Input *input, const ReaderRequest *request, GError **error);
Reader *sheet_reader_open(const SheetPlace *place, const ReaderRequest *request, GError **error);

/* These take over the source, even when they fail. Its window is still the first one. */
Reader *csv_reader_open(Source *source, const ReaderRequest *request, GError **error);
Reader *json_reader_open(Source *source, const ReaderRequest *request, GError **error);
Reader *document_reader_open(Source *source, const ReaderRequest *request, GError **error);
Reader *text_reader_open(Source *source, const ReaderRequest *request, GError **error);

/* For a reader of text at its end: notes how many invalid characters were replaced, if any were. */
void reader_note_replaced(Reader *reader, Source *source);

/* Whether text that starts like this is JSON records, broken or not, rather than CSV. */
bool json_recognize(const char *text, size_t length);

/* Fails with ERROR_USAGE and the place, unless this is a JSONPath that we support. */
bool json_path_check(const char *path, GError **error);

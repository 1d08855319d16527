/* What Spark, Hive, Iceberg and pandas note in a footer's keys, and without which their files would be
 * misread. */
#pragma once

#include "format/binary/clock.h"
#include "format/parquet/footer.h"
#include "model/type.h"

/* A named RangeIndex of pandas, of which no value is stored: row r has start + r * step. */
typedef struct {
    char *name; /* NULL if there is none */
    int64_t start, step;
    bool fits; /* false if the file has more or fewer rows, as when a data frame was split or filtered */
} ParquetRange;

typedef struct {
    bool int96_micros;           /* INT96 values have no finer digits */
    Choice julian, julian_int96; /* see julian_settle_day */
    JavaClock *int96_clock;      /* the writer moved INT96 values from this zone to UTC; or NULL */
    bool of_iceberg;
    ParquetRange index;
    GByteArray *durations; /* see parquet_arrow_durations */
    bool durations_in_seconds;
} ParquetDialect;

/* Clear the dialect even if this fails. */
bool parquet_dialect_read(ParquetDialect *dialect, const ParquetFooter *footer, const ReaderRequest *request,
                          GError **error);
void parquet_dialect_clear(ParquetDialect *dialect);

/* Gives the file's columns the comments that Spark has noted. */
void parquet_dialect_add_comments(const ParquetFooter *footer, Schema *columns);

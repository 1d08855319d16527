/* What a workbook says of itself: its sheets, its date system, and which styles show dates. */
#pragma once

#include "codec/archive/archive.h"
#include "format/xlsx/fields.h"
#include "format/xlsx/xml.h"

typedef struct {
    GArray *sheets; /* Member, whose position is that of its XML in the zip file */
    bool counts_from_1904;
    bool uncalculated;       /* its writer leaves the formulas to the program that opens it */
    int64_t strings, styles; /* entries of the zip file, or -1 */
} Workbook;

/* Clear the workbook even if this fails. */
bool workbook_read(Workbook *workbook, Unzip *zip, GError **error);
void workbook_clear(Workbook *workbook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workbook, workbook_clear)

/* Appends a byte for each cell style: what its number format shows. */
bool workbook_read_styles(const Workbook *workbook, Unzip *zip, Buffer *shows, GError **error);

/* As archive_list does. A sheet without values has the size 0. */
bool workbook_list(Input *input, GArray *sheets, GError **error);

/* The files of ddl/ and load/. */
#pragma once

#include "stream/view.h"

typedef struct {
    const View *view;
    /* Where the scope's files can be read: a directory in a mount, as an absolute path. NULL without one. */
    const char *mounted_at;
    const char *path; /* the same directory in the tree: "sales/orders/dt=2024-01-01" */
    /* The options and SOURCE that make another lakemount command see this tree. Ends with NULL; no secrets.
     */
    char *const *arguments;
    const Cancel *cancel;
} SqlRequest;

typedef struct SqlFile SqlFile;

struct SqlFile {
    const char *directory; /* "ddl" or "load" */
    const char *name;
    ViewDepth depth; /* that the request's view must have */
    /* Appends the file's text. */
    bool (*generate)(const SqlFile *file, const SqlRequest *request, GString *out, GError **error);
    const void *detail;
};

/* Ends with an entry that has no name. */
extern const SqlFile sql_files[];

/* The tables and groups that one group holds right now, before they get their final names. */
#pragma once

#include "catalog/parts.h"

typedef struct {
    Origin origin;
    char *name;   /* unless it clashes */
    bool settled; /* it may be remembered */
} Candidate;

typedef struct {
    char *home;
    char *schema;       /* the name of its schema, unless that clashes */
    GArray *candidates; /* Candidate; of two with one name, the first should have it */
    GPtrArray *groups;  /* the directories in it that are groups */
    GPtrArray *notes;   /* sentences on what is not mapped, and on guesses */
} Survey;

/* `home` is a group, the source even if it is a table, or the home of shards. With `only`, just the tables of
 * that name are looked for, and no other directory is decided. */
bool survey_take(const Visit *visit, const char *home, const char *only, Survey *survey, GError **error);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* The name that a table has unless it clashes. */
char *survey_name(const Catalog *catalog, const Origin *origin);

Origin origin_copy(const Origin *origin);
void origin_clear(Origin *origin);
char *origin_id(const Origin *origin);

/* The names of schemas and tables. A name, once given, is remembered, so paths don't move when a directory
 * that sorts earlier and wants the same name turns up. Safe to use from many threads; makes no request. */
#pragma once

#include "catalog/context.h"

/* A table that has no final name yet. */
typedef struct {
    TableOrigin origin;
    char *name;   /* unless another table has taken it */
    bool settled; /* it holds data, so its name may be remembered */
} TableCandidate;

typedef struct {
    char *home;
    char *schema;       /* the name of its schema, unless that clashes */
    GArray *candidates; /* TableCandidate; of two with one name, the first should have it */
    GPtrArray *groups;  /* the directories in it that are groups */
    GPtrArray *notes;   /* sentences on what is not mapped, and on guesses */
    GError *failure;    /* why it couldn't be listed */
} GroupMembers;

typedef struct Registry Registry;

Registry *registry_new(Catalog *catalog);
void registry_free(Registry *registry); /* and every table that it ever had */

/* Names the group's tables that have no name yet. If their schema is new and its name is taken, it gets a
 * number, or without `may_number`, nothing is done. */
void registry_add(Registry *registry, const GroupMembers *members, bool may_number);

/* Frees a table's name. Its columns stay in the state, in case it comes back. A schema goes with its last
 * table. */
void registry_remove(Registry *registry, Table *table);

/* Deletes all that is remembered of a table. It keeps its name for as long as it is listed. */
void registry_forget(Registry *registry, Table *table);

bool registry_remembers(Registry *registry, const TableOrigin *origin);

/* Each is NULL if there is no such name. */
char *registry_home(Registry *registry, const char *schema);
Table *registry_find(Registry *registry, const char *schema, const char *name);

/* Some table of a schema, or NULL. */
Table *registry_any(Registry *registry, const char *schema);

/* The tables of one schema or, for NULL, of all; in no order. */
GPtrArray *registry_tables(Registry *registry, const char *schema);

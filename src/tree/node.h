/* What a path names. */
#pragma once

#include "sql/sql.h"
#include "tree/versions.h"

#define TREE_OWN_DIRECTORY ".lakemount"

typedef enum {
    NODE_ROOT,
    NODE_OWN_DIRECTORY,
    NODE_SCHEMA,
    NODE_SCOPE,     /* a table, a partition, a snapshot or a selection */
    NODE_VERSIONS,  /* snapshots/ */
    NODE_OLDER,     /* since/ or changes/ */
    NODE_SELECTING, /* on the way from where/ or select/ to a selection */
    NODE_SQL_DIRECTORY,
    NODE_FILE,
} TreeNodeKind;

typedef struct TreeFile TreeFile;

typedef struct {
    TreeNodeKind kind;
    char *name;      /* the last component */
    char *directory; /* the path of the schema or scope that it is, or lies in */
    Scope scope;     /* no table above the level of tables */
    char *step;      /* the path from an unfinished where/ or select/ on */
    SnapshotPath snapshot;
    GError *problem; /* for a report: why the snapshot can't be read */
    const TreeFile *file;
    const SqlFile *sql; /* of a file in ddl/ or load/ */
} TreeNode;

/* Enough for a look-up or a listing: it reads no object. The scope's rows may be read only once
 * versions_resolve has followed. */
bool node_locate(Tree *tree, const char *path, TreeNode *node, const Cancel *cancel, GError **error);

/* Both steps. */
bool node_find(Tree *tree, const char *path, TreeNode *node, const Cancel *cancel, GError **error);
void node_clear(TreeNode *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeNode, node_clear)

/* Calls `task` for the table or partition at the path, or for each table below it. What can't be found or
 * listed below it comes with a problem and an empty node; a group that can't has the path "*". The task may
 * take over either. */
typedef void (*TableTask)(void *data, const char *path, TreeNode *node, GError **problem);
bool node_each_table(Tree *tree, const char *path, TableTask task, void *data, const Cancel *cancel,
                     GError **error);

/* Appends the text of a file. */
typedef bool FileGenerator(Tree *tree, const TreeNode *node, GString *out, const Cancel *cancel,
                           GError **error);

struct TreeFile {
    const char *name;
    const WriterClass *writer;    /* for a stream */
    FileGenerator *generate;      /* for anything else */
    bool changeable, lists_again; /* as in TreeEntry */
    /* Listed only for a whole table or selection, so that a recursive glob finds each row once. */
    bool listed_once;
    bool (*shown)(const TreeNode *node); /* whether it exists; NULL: always */
};

/* Each ends with an entry that has no name. */
extern const TreeFile tree_scope_files[], tree_own_files[], tree_selecting_files[];
extern const TreeFile tree_sql_file;

FileGenerator generate_help, generate_preview, generate_report, generate_source_report, generate_stats_json,
    generate_stats_text;

/* Every option of every command, as one table from which parsing, --help and completions come.
 *
 * To add one: a field in Options, a row in options.c, and a paragraph in man/lakemount.1. */
#pragma once

#include "store/types.h"

/* A command takes whole groups. */
typedef enum {
    GROUP_STORE = 1 << 0,
    GROUP_SETTINGS = 1 << 1,
    GROUP_TREE = 1 << 2,
    GROUP_MOUNT = 1 << 3,
    GROUP_SCAN = 1 << 4,
    GROUP_EXPORT = 1 << 5,
    GROUP_MERGE = 1 << 6,
    GROUP_INGEST = 1 << 7,
    GROUP_SYNC = 1 << 8,
    GROUP_UPLOAD = 1 << 9,
    GROUP_GENERAL = 1 << 10, /* every command takes these */
} OptionGroup;

/* Each names the type of its field in Options. */
typedef enum {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char * */
    OPTION_FILE,    /* const char *, made absolute */
    OPTION_FOLDER,  /* likewise */
    OPTION_LIST,    /* GPtrArray of every text given, in order; its pdata ends with NULL */
    OPTION_WORD,    /* const char *: one of the words of `value`, which | separates */
    OPTION_CHOICE,  /* unsigned: the position of such a word */
    OPTION_SIZE,    /* uint64_t bytes, from a number with K, M, G or T */
    OPTION_SECONDS, /* uint64_t, from a number with s, m, h or d */
    OPTION_MINUTES, /* the same, but a bare number is minutes */
} OptionKind;

typedef struct {
    const char *name;
    const char *value; /* what --help calls its value; NULL for a flag */
    OptionKind kind;
    unsigned groups; /* the OptionGroups that it is in */
    size_t field;    /* offset in Options */
    const char *help;
    const char *initial; /* the default, as it would be typed; NULL for zero */
    uint64_t minimum;    /* of a number */
    char letter;
    bool shapes_tree; /* another command needs it too, to see the same tree */
} Option;

typedef struct {
    StoreOptions store;

    const char *config;
    GPtrArray *assignments;

    const char *schema, *cache_directory, *state_directory;
    unsigned layout;
    uint64_t ttl, cache_size, memory, scan_limit;

    bool foreground, allow_other;
    GPtrArray *allowed_users;
    uint64_t stream_limit, every;

    bool json;

    const char *format;
    uint64_t part_size;

    bool dry_run, prune;

    bool delete_vanished, keep_vanished, verify;
    uint64_t commit_every;
    const char *tls, *tls_ca, *tls_cert, *tls_key;

    const char *time_zone, *time_format, *spool_directory;
    uint64_t interval, flush_time, object_size, spool_size;

    unsigned log_level;
    const char *log_file;
    bool quiet, help, version;

    GPtrArray *operands;       /* the arguments that aren't options */
    GPtrArray *given;          /* the Option of each one that was */
    GPtrArray *tree_arguments; /* those that shape the tree, as --name=value */
    GPtrArray *kernel_options; /* generic mount options for the kernel, such as noexec */
    GStringChunk *texts;       /* owns every string above */
} Options;

/* Ends with a row that has no name. */
extern const Option option_table[];

typedef struct {
    OptionGroup group;
    const char *title;
} OptionHeading;

/* Ends with a row that has no title. */
extern const OptionHeading option_headings[];

/* `arguments` end with NULL. Options may come anywhere before a "--".
 * `options` needs clearing even after a failure. */
bool options_parse(Options *options, char **arguments, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* The operand at `index`, or NULL. */
const char *options_operand(const Options *options, unsigned index);

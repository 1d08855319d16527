/* Programs whose output has conventions that plain files don't show. Each is a row of `producers`, with a
 * file in this folder if it has a manifest or an envelope. Only keys that look like a producer's cost a
 * request. */
#pragma once

#include "format/json/envelope.h"
#include "table/producers/access_log.h"
#include "table/producers/delivery.h"

/* What the layout makes of the directory at the top of a producer's output. */
typedef enum {
    ROOT_OF_TABLE = 1,
    ROOT_OF_GROUP,
    ROOT_OF_TABLES,     /* a group whose tables `choose` names */
    ROOT_OF_PARTITIONS, /* a table that is listed as plain directories are, a partition at a time */
    ROOT_OF_ACCOUNTS,   /* a group; see catalog/live/accounts.h */
} RootKind;

/* Patterns are regular expressions. Anything but the name may be absent. */
typedef struct Producer {
    const char *name; /* for people; it follows "written by" */

    /* How its objects are known: some key, from the root of the bucket and after a slash, matches `keys`. A
     * listing's first data objects are tried, and every key that contains one of the `marks`. */
    const char *keys;
    const char *marks[2];

    /* How its root is known: a name in that directory matches `sign`, and `is_root` agrees. `names` are those
     * of inspector_names. */
    const char *sign;
    bool (*is_root)(const Inspector *inspector, const char *directory, const char *names, bool *found,
                    GError **error);
    RootKind root;
    /* If not 0, `keys` count only with a root at most so many levels above the object's directory, and
     * `choose` is given all that lies below that root. */
    unsigned depth;
    bool needs_root; /* it always has one, so objects are refused if that may lie where we can't list */

    /* How one object with such a key is confirmed: by a pattern in the start of its text, by its first JSON
     * record that isn't null, or by its columns. The first or the last of a table's objects must be. */
    const char *content;
    bool (*is_record)(const Json *record);
    bool (*has_fields)(const Schema *fields);

    /* Fills in the delivery, and confirms it if none of those three does. Without any, the keys are enough.
     */
    bool (*choose)(Delivery *delivery, GError **error);
    bool chooses_from_all; /* it must see a whole listing, even if only a sample of rows is wanted */
    const char *refusal;   /* instead of `choose`: what follows the name in the reason for not reading it */

    const char *const *settings; /* KEY=VALUE that it implies, ended by NULL. `choose` may add more */
    /* One of these may stand in for reader_open. */
    const LogFormat *log;
    EnvelopeUnwrap unwrap;
    Reader *(*open)(Input *input, const Object *object, const ReaderRequest *request, GError **error);
    const char *outer_paths; /* JSONPaths that lead into the envelope. With one of them, it stays on */

    /* For a change feed: appends bytes that order its objects by their last names, of which none are the
     * start of another's. Returns the object's lane. Nothing is known of the order between two lanes. */
    uint32_t (*order)(const char *key, const char *name, Buffer *out);
    /* For a feed whose updates hold only a row's new key: whether a last name is that of a full load. */
    bool (*is_load)(const char *name);
} Producer;

/* Ends with NULL. The first that is confirmed wins. */
extern const Producer *const producers[];

/* Whether a key, as an inspector has it, matches the producer's. */
bool producer_has_key(const Producer *producer, const char *key);

/* Sets `*producer` to the one of which a directory is the root, given its level; or to NULL. */
bool producer_of_root(const Inspector *inspector, const char *directory, const Listing *level,
                      const Producer **producer, GError **error);

/* Sets `*producer` to the one that an object's key and content both show; or to NULL. */
bool producer_of_object(Input *input, const char *key, const Producer **producer, GError **error);

/* Whether the objects in a directory's first page are confirmed as the producer's. */
bool producer_confirm_level(const Producer *producer, const Inspector *inspector, const char *directory,
                            bool *confirmed, GError **error);

static inline bool producer_rewrites(const Producer *producer)
{
    return producer && (producer->log || producer->unwrap || producer->open);
}

#define LANE_BYTES 4

/* Appends bytes that sortkey_compare orders as `latest-by = _object` does: a feed's lane and its own order,
 * or else the key's natural one. `producer` may be NULL. */
void producer_append_order(const Producer *producer, const char *key, Buffer *out);

/* Whether a table's rows are ranked by lanes, given the settings that its user chose. */
static inline bool producer_ranks(const Producer *producer, char *const *latest_by)
{
    return producer && producer->order && !latest_by;
}

/* Whether the key is that of such a full load. Each row then starts with a load or an insert, so an update
 * of a key that has no row may be that of a row which had another key, and can't be found. */
bool producer_is_load(const Producer *producer, const char *key);

/* Applies `choose`, `refusal` and `settings`. */
bool producer_choose(const Producer *producer, Delivery *delivery, GError **error);

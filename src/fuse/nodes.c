/* The table of nodes, and the tickets that bind a thread to a version. */
#include "fuse/nodes.h"

#include "base/lock.h"
#include "fuse/caller.h"

#define RECENT G_USEC_PER_SEC                 /* how long a check counts as just made */
#define RETRY_PATIENCE (10L * G_USEC_PER_SEC) /* for a second try, which normally comes at once */
#define MOST_ON_DEMAND 2000

typedef struct {
    NodeInfo info;
    GList use; /* its place in `on_demand`, if it has data */
    uint64_t lookups;
    bool refused; /* it has answered ESTALE, and no look-up has followed */
    /* Of a version: */
    Digest content_id;
    Content *content; /* only while it has handles or tickets, since it pins the cache */
    unsigned handles, tickets;
    gint64 checked;
} Node;

typedef struct {
    Node *version;
    bool retrying; /* the thread was told ESTALE; else it was told the size */
    gint64 expires;
} Ticket;

struct Nodes {
    unsigned ttl;
    pthread_mutex_t lock;
    struct {
        uint64_t next_id;
        GHashTable *by_id;
        GHashTable *by_path[INODE_KINDS]; /* of versions, only the latest */
        GHashTable *tickets;              /* by thread; unseen threads get negative numbers */
        int last_unseen;
        GQueue on_demand; /* the last used first */
    } locked;
};

static void node_free(void *data)
{
    Node *node = data;
    g_clear_pointer(&node->content, content_unref);
    g_free((char *)node->info.path);
    g_free(node);
}

static Node *node_add(Nodes *nodes, InodeKind kind, const char *path)
{
    Node *node = g_new0(Node, 1);
    node->info = (NodeInfo){.id = nodes->locked.next_id++, .kind = kind, .path = g_strdup(path)};
    g_hash_table_insert(nodes->locked.by_id, &node->info.id, node);
    g_hash_table_replace(nodes->locked.by_path[kind], (char *)node->info.path, node);
    return node;
}

static Node *node_by_id(Nodes *nodes, uint64_t id)
{
    return g_hash_table_lookup(nodes->locked.by_id, &id);
}

static Node *node_by_path(Nodes *nodes, InodeKind kind, const char *path)
{
    return g_hash_table_lookup(nodes->locked.by_path[kind], path);
}

static void node_unname(Nodes *nodes, const Node *node)
{
    if (node_by_path(nodes, node->info.kind, node->info.path) == node)
        g_hash_table_remove(nodes->locked.by_path[node->info.kind], node->info.path);
}

/* Frees as much of a node as nothing needs. */
static void node_release(Nodes *nodes, Node *node)
{
    if (node->handles || node->tickets)
        return;
    g_clear_pointer(&node->content, content_unref);
    if (node->lookups)
        return;
    node_unname(nodes, node);
    if (node->use.data)
        g_queue_unlink(&nodes->locked.on_demand, &node->use);
    g_hash_table_remove(nodes->locked.by_id, &node->info.id);
}

Nodes *nodes_new(unsigned ttl)
{
    Nodes *nodes = g_new(Nodes, 1);
    *nodes = (Nodes){ttl, PTHREAD_MUTEX_INITIALIZER, {.next_id = 1}};
    nodes->locked.by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, node_free);
    for (int kind = 0; kind < INODE_KINDS; kind++)
        nodes->locked.by_path[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    nodes->locked.tickets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Node *root = node_add(nodes, INODE_DIRECTORY, "");
    root->info.mtime = g_get_real_time() / G_USEC_PER_SEC;
    root->lookups = UINT64_MAX / 2;
    return nodes;
}

void nodes_free(Nodes *nodes)
{
    g_hash_table_unref(nodes->locked.tickets);
    for (int kind = 0; kind < INODE_KINDS; kind++)
        g_hash_table_unref(nodes->locked.by_path[kind]);
    g_hash_table_unref(nodes->locked.by_id);
    g_free(nodes);
}

static Ticket *ticket_of(Nodes *nodes, pid_t thread)
{
    Ticket *ticket = g_hash_table_lookup(nodes->locked.tickets, GINT_TO_POINTER(thread));
    return ticket && ticket->expires > g_get_monotonic_time() ? ticket : NULL;
}

static void ticket_void(Nodes *nodes, Ticket *ticket)
{
    ticket->version->tickets--;
    node_release(nodes, ticket->version);
}

static void ticket_take_back(Nodes *nodes, pid_t thread)
{
    Ticket *ticket = g_hash_table_lookup(nodes->locked.tickets, GINT_TO_POINTER(thread));
    if (ticket) {
        ticket_void(nodes, ticket);
        g_hash_table_remove(nodes->locked.tickets, GINT_TO_POINTER(thread));
    }
}

static void ticket_give(Nodes *nodes, pid_t thread, Node *version, bool retrying)
{
    version->tickets++;
    if (!thread)
        thread = nodes->locked.last_unseen = nodes->locked.last_unseen % G_MAXINT - 1;
    ticket_take_back(nodes, thread);
    Ticket ticket = {version, retrying,
                     g_get_monotonic_time() + (retrying && thread > 0 ? RETRY_PATIENCE : RECENT)};
    g_hash_table_insert(nodes->locked.tickets, GINT_TO_POINTER(thread), g_memdup2(&ticket, sizeof ticket));
}

/* Content that changes by itself stays as stat found it for the open that follows. */
static bool ticket_binds(const Ticket *ticket)
{
    return ticket &&
           (ticket->retrying || (ticket->version->info.changeable && !ticket->version->info.lists_again));
}

/* Unseen threads can't be told apart, so a recent check has to stand in for their tickets. */
static bool is_trusted(const Nodes *nodes, const Node *version, pid_t thread)
{
    return version->content && version->checked && g_get_monotonic_time() - version->checked < RECENT &&
           (!thread || (nodes->ttl && !version->info.changeable));
}

bool nodes_find(Nodes *nodes, uint64_t id, NodeInfo *info)
{
    LOCKED(&nodes->lock);
    const Node *node = node_by_id(nodes, id);
    if (node)
        *info = node->info;
    return node;
}

static Node *version_for(Nodes *nodes, const char *path, pid_t thread, bool lister)
{
    const Ticket *ticket = ticket_of(nodes, thread);
    if (ticket_binds(ticket) && g_str_equal(ticket->version->info.path, path))
        return ticket->version;
    Node *version = node_by_path(nodes, INODE_VERSION, path);
    return version && (!version->handles || lister || is_trusted(nodes, version, thread)) ? version : NULL;
}

static bool is_open(Nodes *nodes, const char *path)
{
    LOCKED(&nodes->lock);
    const Node *version = node_by_path(nodes, INODE_VERSION, path);
    return version && version->handles;
}

static Node *parent_of(Nodes *nodes, const Node *node)
{
    const char *path = node->info.path, *slash = strrchr(path, '/');
    g_autofree char *parent = g_strndup(path, slash ? (size_t)(slash - path) : 0);
    return node_by_path(nodes, INODE_DIRECTORY, parent);
}

/* Also of those above it, which would take it with them. */
static void note_use(Nodes *nodes, Node *node)
{
    do {
        if (node->use.data)
            g_queue_unlink(&nodes->locked.on_demand, &node->use);
        node->use.data = node;
        g_queue_push_head_link(&nodes->locked.on_demand, &node->use);
    } while ((node = parent_of(nodes, node)) && node->use.data);
}

char *nodes_take_surplus(Nodes *nodes, uint64_t *parent)
{
    LOCKED(&nodes->lock);
    if (nodes->locked.on_demand.length <= MOST_ON_DEMAND)
        return NULL;
    Node *node = g_steal_pointer(&g_queue_pop_tail_link(&nodes->locked.on_demand)->data);
    const Node *above = parent_of(nodes, node);
    *parent = above ? above->info.id : 0;
    return above ? g_path_get_basename(node->info.path) : NULL;
}

NodeInfo nodes_look_up(Nodes *nodes, const char *path, const TreeEntry *entry, pid_t thread)
{
    /* When the name leaves a version, the kernel drops its pages at the last close. Spare it that for ls. */
    bool lister = !entry->directory && is_open(nodes, path) && caller_kind(thread) == CALLER_LISTER;
    LOCKED(&nodes->lock);
    Node *placeholder = node_by_path(nodes, INODE_PLACEHOLDER, path);
    if (placeholder)
        placeholder->refused = false;
    Node *node = entry->directory ? NULL : version_for(nodes, path, thread, lister);
    if (!node) {
        InodeKind kind = entry->directory ? INODE_DIRECTORY : INODE_PLACEHOLDER;
        node = node_by_path(nodes, kind, path);
        node = node ? node : node_add(nodes, kind, path);
        node->info.size = entry->size;
        if (!entry->directory || !node->lookups) /* or tar would find that it changed as it was read */
            node->info.mtime = entry->mtime;
        node->info.executable = entry->executable;
        node->info.streamable = entry->streamable;
        node->info.changeable = entry->changeable;
        node->info.lists_again = entry->lists_again;
    }
    if (entry->on_demand)
        note_use(nodes, node);
    node->lookups++;
    return node->info;
}

bool nodes_look_up_again(Nodes *nodes, const char *path, pid_t thread, NodeInfo *info)
{
    LOCKED(&nodes->lock);
    const Ticket *ticket = ticket_of(nodes, thread);
    if (!ticket || !ticket->retrying || !g_str_has_prefix(ticket->version->info.path, path))
        return false;
    char next = ticket->version->info.path[strlen(path)];
    Node *node = !next ? ticket->version : next == '/' ? node_by_path(nodes, INODE_DIRECTORY, path) : NULL;
    if (node) {
        node->lookups++;
        *info = node->info;
    }
    return node;
}

void nodes_forget(Nodes *nodes, uint64_t id, uint64_t lookups)
{
    LOCKED(&nodes->lock);
    Node *node = node_by_id(nodes, id);
    if (node) {
        node->lookups -= MIN(lookups, node->lookups);
        node_release(nodes, node);
    }
}

static void open_version(Nodes *nodes, Node *version, pid_t thread, Content **content)
{
    version->handles++;
    *content = version->content;
    ticket_take_back(nodes, thread);
}

/* Whether the kernel has come back after ESTALE to the node that was refused. */
static bool came_without_name(Nodes *nodes, const Node *node, pid_t thread)
{
    const Ticket *ticket = ticket_of(nodes, thread);
    return thread ? ticket && ticket->retrying && ticket->version != node &&
                        g_str_equal(ticket->version->info.path, node->info.path)
                  : node->refused;
}

bool nodes_use(Nodes *nodes, NodeInfo *node, NodeUse use, pid_t thread, Content **content)
{
    LOCKED(&nodes->lock);
    Node *version = node_by_id(nodes, node->id);
    if (came_without_name(nodes, version, thread)) {
        node_unname(nodes, version);
        version->info.kind = INODE_VERSION;
        version->info.nameless = true;
    }
    *node = version->info;
    if (node->kind != INODE_VERSION)
        return false;
    const Ticket *ticket = ticket_of(nodes, thread);
    bool ticketed =
        ticket_binds(ticket) && ticket->version == version && (ticket->retrying || use == USE_OPEN);
    if (!ticketed && !version->handles && (thread || !is_trusted(nodes, version, thread)))
        return false;
    if (use == USE_OPEN)
        open_version(nodes, version, thread, content);
    else if (ticketed)
        ticket_give(nodes, thread, version, false);
    return true;
}

static Node *record_version(Nodes *nodes, const NodeInfo *file, Content *current, int64_t mtime)
{
    Node *version = node_by_path(nodes, INODE_VERSION, file->path);
    if (!version || memcmp(&version->content_id, content_id(current), sizeof(Digest)) != 0) {
        version = node_add(nodes, INODE_VERSION, file->path);
        version->content_id = *content_id(current);
        version->info.size = content_size(current);
        version->info.executable = file->executable;
        version->info.streamable = file->streamable;
        version->info.changeable = file->changeable;
        version->info.lists_again = file->lists_again;
    }
    if (!version->content)
        version->content = content_ref(current);
    if (!version->handles)
        version->info.mtime = mtime;
    version->checked = g_get_monotonic_time();
    return version;
}

static void settle_nameless(Nodes *nodes, Node *version, NodeUse use, pid_t thread, Content *current,
                            int64_t mtime, Content **content)
{
    if (!version->handles) {
        g_clear_pointer(&version->content, content_unref);
        version->content = content_ref(current);
        version->info.size = content_size(current);
        version->info.mtime = mtime;
    }
    if (use == USE_OPEN) {
        open_version(nodes, version, thread, content);
    } else {
        ticket_take_back(nodes, thread);
        node_release(nodes, version);
    }
}

bool nodes_settle(Nodes *nodes, NodeInfo *node, NodeUse use, pid_t thread, Content *current, int64_t mtime,
                  Content **content)
{
    LOCKED(&nodes->lock);
    Node *asked = node_by_id(nodes, node->id);
    if (asked->info.nameless) {
        settle_nameless(nodes, asked, use, thread, current, mtime, content);
        *node = asked->info;
        return true;
    }
    Node *version = record_version(nodes, node, current, mtime);
    /* A placeholder can report any size, since nothing is read from it. */
    bool will_do = version->info.id == node->id || (use == USE_STAT && node->kind == INODE_PLACEHOLDER);
    asked->refused |= !will_do;
    node->size = version->info.size;
    node->mtime = version->info.mtime;
    if (will_do && use == USE_OPEN)
        open_version(nodes, version, thread, content);
    else
        ticket_give(nodes, thread, version, !will_do);
    return will_do;
}

bool nodes_lead_to(Nodes *nodes, uint64_t id, pid_t thread)
{
    LOCKED(&nodes->lock);
    Node *version = node_by_id(nodes, id);
    if (node_by_path(nodes, INODE_VERSION, version->info.path) != version)
        return false;
    ticket_give(nodes, thread, version, true);
    return true;
}

void nodes_close(Nodes *nodes, uint64_t id)
{
    LOCKED(&nodes->lock);
    Node *version = node_by_id(nodes, id);
    version->handles--;
    node_release(nodes, version);
}

void nodes_distrust(Nodes *nodes)
{
    LOCKED(&nodes->lock);
    GHashTableIter iterator;
    void *value;
    g_hash_table_iter_init(&iterator, nodes->locked.by_path[INODE_VERSION]);
    while (g_hash_table_iter_next(&iterator, NULL, &value))
        ((Node *)value)->checked = 0;
}

static gboolean void_if_expired(G_GNUC_UNUSED void *thread, void *ticket, void *nodes)
{
    bool expired = ((Ticket *)ticket)->expires <= g_get_monotonic_time();
    if (expired)
        ticket_void(nodes, ticket);
    return expired;
}

bool nodes_expire(Nodes *nodes)
{
    LOCKED(&nodes->lock);
    g_hash_table_foreach_remove(nodes->locked.tickets, void_if_expired, nodes);
    return g_hash_table_size(nodes->locked.tickets);
}

static gboolean void_unless_retrying(G_GNUC_UNUSED void *thread, void *ticket, void *nodes)
{
    bool idle = !((Ticket *)ticket)->retrying;
    if (idle)
        ticket_void(nodes, ticket);
    return idle;
}

void nodes_make_room(Nodes *nodes)
{
    LOCKED(&nodes->lock);
    g_hash_table_foreach_remove(nodes->locked.tickets, void_unless_retrying, nodes);
}

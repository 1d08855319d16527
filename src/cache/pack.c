/* The packs of one source: pinning them, lending their descriptors, and choosing one to append to. */
#include "cache/pack.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MOST_IDLE 16 /* descriptors kept for the next read */

/* A pack in use is filled to this size, which keeps eviction fine-grained. Once it has been unpinned, it is
 * added to only if it is small: whoever adds to it pins what it has already. */
static bool has_room(const Pack *pack)
{
    uint64_t target = MAX(cache_folder_capacity(pack->cache->folder) / 1024, 16 * KIB);
    return !pack->gone && !pack->damaged && pack->size < (pack->appendable ? target : MIN(target, MIB));
}

static void dequeue(GQueue *queue, GList *link)
{
    if (link->data)
        g_queue_unlink(queue, link);
    link->data = NULL;
}

/* Those that are appendable already go first. */
static void offer_room(Pack *pack)
{
    GQueue *roomy = &pack->cache->roomy[pack->for_downloads];
    dequeue(roomy, &pack->roomy_link);
    if (!has_room(pack))
        return;
    pack->roomy_link.data = pack;
    (pack->appendable ? g_queue_push_head_link : g_queue_push_tail_link)(roomy, &pack->roomy_link);
}

static void close_descriptor(Pack *pack)
{
    dequeue(&pack->cache->idle, &pack->idle_link);
    if (pack->descriptor >= 0)
        close(pack->descriptor);
    pack->descriptor = -1;
}

static Pack *pack_new(Cache *cache, PackId id)
{
    Pack *pack = g_new(Pack, 1);
    *pack = (Pack){.cache = cache, .id = id, .descriptor = -1, .entries = g_ptr_array_new()};
    g_hash_table_insert(cache->packs, &pack->id, pack);
    return pack;
}

static void detach_entries(Pack *pack)
{
    while (pack->entries->len)
        cache_detach(pack->cache, pack->entries->pdata[pack->entries->len - 1]);
}

void pack_free(void *data)
{
    Pack *pack = data;
    detach_entries(pack);
    dequeue(&pack->cache->roomy[pack->for_downloads], &pack->roomy_link);
    close_descriptor(pack);
    g_ptr_array_unref(pack->entries);
    g_free(pack);
}

bool pack_pin(Pack *pack)
{
    if (!pack->pins && !cache_folder_pin(pack->cache->folder, pack->id)) {
        g_hash_table_remove(pack->cache->packs, &pack->id);
        return false;
    }
    pack->pins++;
    return true;
}

void pack_unpin(Pack *pack)
{
    Cache *cache = pack->cache;
    if (pack->pins == 1)
        pack_save(pack);
    if (--pack->pins)
        return;
    close_descriptor(pack);
    cache_folder_unpin(cache->folder, pack->id);
    pack->appendable = pack->unsaved = false;
    pack->search = 0;
    offer_room(pack);
    if (pack->entries->len && !pack->damaged)
        return;
    cache_folder_delete(cache->folder, pack->id);
    g_hash_table_remove(cache->packs, &pack->id);
}

static bool lacks_descriptors(void)
{
    return errno == EMFILE || errno == ENFILE;
}

/* Reading must not count as use: pack_load_all reads every pack. */
static bool open_descriptor(Pack *pack)
{
    g_autofree char *path = cache_folder_path(pack->cache->folder, pack->id);
    GQueue *idle = &pack->cache->idle;
    int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOATIME;
    while ((pack->descriptor = open(path, flags)) < 0) {
        if (errno == EPERM && flags & O_NOATIME)
            flags &= ~O_NOATIME;
        else if (lacks_descriptors() && idle->head)
            close_descriptor(idle->head->data);
        else
            break;
    }
    /* Any other failure says nothing about the pack. */
    if (pack->descriptor < 0 && errno == ENOENT) {
        pack->gone = true;
        detach_entries(pack);
    }
    return pack->descriptor >= 0;
}

void pack_check_stamp(Pack *pack)
{
    struct stat now = {0};
    const struct stat *before = &pack->stamp;
    fstat(pack->descriptor, &now);
    if (now.st_ino != before->st_ino || now.st_size != before->st_size ||
        now.st_mtim.tv_sec != before->st_mtim.tv_sec || now.st_mtim.tv_nsec != before->st_mtim.tv_nsec)
        pack->touches++;
    pack->stamp = now;
    if ((uint64_t)now.st_size != pack->size + pack->slack) {
        pack->size = (uint64_t)now.st_size;
        pack->slack = 0;
    }
}

bool pack_open(Pack *pack)
{
    if (pack->gone || (pack->descriptor < 0 && !open_descriptor(pack)))
        return false;
    dequeue(&pack->cache->idle, &pack->idle_link);
    pack->borrowers++;
    pack->pins++;
    if (!pack->writing)
        pack_check_stamp(pack);
    return true;
}

void pack_close(Pack *pack)
{
    GQueue *idle = &pack->cache->idle;
    if (!--pack->borrowers) {
        pack->idle_link.data = pack;
        g_queue_push_tail_link(idle, &pack->idle_link);
    }
    if (idle->length > MOST_IDLE)
        close_descriptor(idle->head->data);
    pack_unpin(pack);
}

void pack_save(Pack *pack)
{
    if (!pack->unsaved || pack->writing || !pack_open(pack))
        return;
    pack_save_table(pack);
    pack_close(pack);
}

static gboolean is_deleted(G_GNUC_UNUSED void *id, void *data, G_GNUC_UNUSED void *unused)
{
    const Pack *pack = data;
    g_autofree char *path = cache_folder_path(pack->cache->folder, pack->id);
    return !pack->pins && access(path, F_OK) != 0 && errno == ENOENT;
}

/* Any process may evict a pack, and none tells us. */
static void forget_deleted(Cache *cache)
{
    if (g_hash_table_size(cache->packs) < cache->packs_swept * 5 / 4 + 64)
        return;
    g_hash_table_foreach_remove(cache->packs, is_deleted, NULL);
    cache->packs_swept = g_hash_table_size(cache->packs);
}

Pack *pack_create(Cache *cache, GError **error)
{
    forget_deleted(cache);
    PackId id;
    int descriptor = cache_folder_create(cache->folder, &id, error);
    if (descriptor < 0)
        return NULL;
    Pack *pack = pack_new(cache, id);
    pack->descriptor = descriptor;
    pack->pins = pack->borrowers = 1;
    pack->appendable = true;
    fstat(descriptor, &pack->stamp);
    return pack;
}

/* Opens it, if it still has room and no other process is appending to it. */
static bool reopen(Pack *pack)
{
    if (!pack_pin(pack))
        return false;
    pack->appendable = pack->appendable || cache_folder_lock_for_appending(pack->cache->folder, pack->id);
    bool opened = pack->appendable && pack_open(pack);
    bool usable = opened && pack->stamp.st_nlink && has_room(pack);
    if (opened && !usable)
        pack_close(pack);
    pack_unpin(pack);
    return usable;
}

Pack *pack_begin_writing(Cache *cache, bool for_downloads, GError **error)
{
    pack_load_all(cache);
    GQueue *roomy = &cache->roomy[for_downloads];
    Pack *pack = NULL;
    /* One that is of no use now may come back at the queue's end. */
    for (unsigned left = roomy->length; !pack && left && roomy->head; left--) {
        pack = roomy->head->data;
        dequeue(roomy, &pack->roomy_link);
        pack = reopen(pack) ? pack : NULL;
    }
    if (!pack && !(pack = pack_create(cache, error)))
        return NULL;
    pack->writing = true;
    pack->for_downloads = for_downloads;
    return pack;
}

void pack_end_writing(Pack *pack)
{
    pack->writing = false;
    offer_room(pack);
    pack_close(pack);
}

/* False if it must be tried again later. */
static bool load(Cache *cache, PackId id)
{
    Pack *pack = pack_new(cache, id);
    bool opened = open_descriptor(pack), later = !opened && lacks_descriptors();
    if (opened) {
        pack_check_stamp(pack);
        pack_load_tables(pack);
        close_descriptor(pack);
        offer_room(pack);
    }
    if (pack->entries->len)
        return true;
    if (opened) /* it is damaged, or its writer was killed */
        cache_folder_delete(cache->folder, id);
    g_hash_table_remove(cache->packs, &id);
    return !later;
}

void pack_load_all(Cache *cache)
{
    if (cache->loaded)
        return;
    g_autoptr(GArray) ids = cache_folder_list(cache->folder);
    cache->loaded = ids;
    for (size_t i = 0; ids && i < ids->len; i++) {
        PackId id = g_array_index(ids, PackId, i);
        if (!g_hash_table_contains(cache->packs, &id) && !load(cache, id))
            cache->loaded = false;
    }
    cache->packs_swept = g_hash_table_size(cache->packs);
}

/* Listing archives, and making objects of their members. */
#include "codec/archive/archive.h"

#include "base/arrays.h"
#include "base/text.h"
#include "base/wire.h"
#include "codec/archive/members.h"
#include "codec/archive/untar.h"
#include "codec/archive/unzip.h"

/* An index is its version, then 0 and the members, or an error code plus 1 and the message. */
#define INDEX_VERSION 1

ArchiveKind archive_kind_of(const char *key)
{
    static const struct {
        const char *extension;
        ArchiveKind kind;
    } kinds[] = {{".zip", ARCHIVE_ZIP},  {".tar", ARCHIVE_TAR},       {".tgz", ARCHIVE_TAR},
                 {".tbz", ARCHIVE_TAR},  {".tbz2", ARCHIVE_TAR},      {".txz", ARCHIVE_TAR},
                 {".tzst", ARCHIVE_TAR}, {".xlsx", ARCHIVE_WORKBOOK}, {".xlsm", ARCHIVE_WORKBOOK}};
    const char *dot = strrchr(key, '.');
    if (!dot || strchr(dot, '/'))
        return ARCHIVE_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if ((dot[1] | 0x20) == kinds[i].extension[1] && g_ascii_strcasecmp(dot, kinds[i].extension) == 0)
            return kinds[i].kind;
    return dot - key >= 4 && g_ascii_strncasecmp(dot - 4, ".tar", 4) == 0 ? ARCHIVE_TAR : ARCHIVE_NONE;
}

char *archive_key_around(const char *key)
{
    g_autofree char *outer = g_strdup(key);
    for (char *slash; (slash = strrchr(outer, '/'));) {
        *slash = '\0';
        if (archive_kind_of(outer))
            return g_steal_pointer(&outer);
    }
    return NULL;
}

static void clear_member(void *member)
{
    g_free(((Member *)member)->name);
}

GArray *members_new(void)
{
    return array_of(Member, clear_member);
}

static const char *relative_name(const char *name)
{
    while (*name == '/' || g_str_has_prefix(name, "./"))
        name++;
    return name;
}

Unzip *archive_open_zip(Input *input, GError **error)
{
    uint8_t head[4];
    g_autoptr(GError) cause = NULL;
    Unzip *zip = unzip_open(input, &cause);
    if (error_is(cause, ERROR_BAD_DATA) &&
        (input_size(input) < sizeof head ||
         (input_read(input, 0, head, sizeof head, NULL) && !unzip_has_magic(head, sizeof head))))
        error_set(error, ERROR_NOT_FOUND, "it is no zip file");
    else if (!zip)
        g_propagate_error(error, g_steal_pointer(&cause));
    return zip;
}

static bool list_zip(Input *input, GArray *members, GError **error)
{
    g_autoptr(Unzip) zip = archive_open_zip(input, error);
    if (!zip)
        return fail_in(error, "zip");
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < unzip_count(zip); i++) {
        UnzipEntry entry = unzip_entry(zip, i);
        g_autofree char *name = g_strdelimit(g_strdup(entry.name), "\\", '/'); /* as Windows may write it */
        if (g_str_has_suffix(name, "/"))
            continue;
        Member member = {g_strdup(relative_name(name)), entry.size, i, 0, entry.is_link};
        g_array_append_val(members, member);
        if (g_hash_table_add(names, member.name))
            continue;
        g_autofree char *shown = text_printable(member.name, -1);
        return fail(error, ERROR_UNSUPPORTED, "zip: two members are named %s (zip it again)", shown);
    }
    return true;
}

/* As in unpacking, a later entry replaces one of the same name, and a hard link is its target again. */
static void add_tar_member(GArray *members, GHashTable *places, const UntarEntry *entry, Member member)
{
    size_t target =
        entry->target ? GPOINTER_TO_SIZE(g_hash_table_lookup(places, relative_name(entry->target))) : 0;
    if (target)
        member = g_array_index(members, Member, target - 1);
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, relative_name(entry->name)));
    member.name =
        place ? g_array_index(members, Member, place - 1).name : g_strdup(relative_name(entry->name));
    if (place) {
        g_array_index(members, Member, place - 1) = member;
    } else {
        g_array_append_val(members, member);
        g_hash_table_insert(places, member.name, GSIZE_TO_POINTER(members->len));
    }
}

static bool read_tar(void *tar, void *out, size_t length, GError **error)
{
    return untar_read(tar, out, length, error);
}

static bool list_tar(const Unpacker *unpacker, const Object *archive, Input *input, GArray *members,
                     GError **error)
{
    g_autoptr(Untar) tar = untar_open(input, error);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal); /* by name: the index plus 1 */
    g_auto(MemberWriter) writer = {.spool.cache = unpacker->cache};
    uint64_t allowance = unpack_allowance(unpacker), position = 0;
    for (UntarEntry entry; tar && untar_next(tar, &entry, error); position++) {
        if (!entry.name)
            return true;
        Member member = {NULL, entry.size, position, entry.offset, entry.type != UNTAR_FILE};
        if (entry.type != UNTAR_DIRECTORY)
            add_tar_member(members, places, &entry, member);
        if (member.is_special || member.offset || member.size > allowance)
            continue;
        allowance -= member.size;
        if (!member_writer_add(&writer, archive, &member, read_tar, tar, error))
            break;
    }
    return fail_in(error, "tar");
}

bool archive_list(const Unpacker *unpacker, const Object *archive, Input *input, GArray *members,
                  GError **error)
{
    return archive_kind_of(archive->key) == ARCHIVE_TAR ? list_tar(unpacker, archive, input, members, error)
                                                        : list_zip(input, members, error);
}

static int compare_members(const void *one, const void *other)
{
    return strcmp(((const Member *)one)->name, ((const Member *)other)->name);
}

GBytes *archive_index(GArray *members, const GError *failure)
{
    Buffer index = {0};
    wire_put_number(&index, INDEX_VERSION);
    wire_put_number(&index, failure ? (uint64_t)failure->code + 1 : 0);
    if (failure)
        wire_put_text(&index, failure->message);
    else
        g_array_sort(members, compare_members);
    for (size_t i = 0; !failure && i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        wire_put_text(&index, member->name);
        wire_put_number(&index, member->size);
        wire_put_number(&index, member->position);
        wire_put_number(&index, member->offset);
        wire_put_number(&index, member->is_special);
    }
    return g_bytes_new_take(index.data, index.length);
}

static bool decode_index(Archive *archive, GBytes *index)
{
    size_t length;
    const char *data = g_bytes_get_data(index, &length);
    Wire wire = {data, data + length, false};
    if (wire_number(&wire) != INDEX_VERSION)
        return false;
    uint64_t code = wire_number(&wire);
    if (code)
        error_set(&archive->failure, (ErrorCode)(code - 1), "%s", wire_text(&wire));
    while (wire.at < wire.end && !wire.broken) {
        Member member = {.name = g_strdup(wire_text(&wire))};
        member.size = wire_number(&wire);
        member.position = wire_number(&wire);
        member.offset = wire_number(&wire);
        member.is_special = wire_number(&wire);
        g_array_append_val(archive->members, member);
    }
    return !wire.broken;
}

static void clear_archive(Container *container)
{
    Archive *archive = (Archive *)container;
    g_array_unref(archive->members);
    g_clear_error(&archive->failure);
}

bool archive_add_members(const Unpacker *unpacker, const Object *object, GBytes *index, GArray *objects)
{
    Archive *archive = g_new(Archive, 1);
    *archive =
        (Archive){{1, object_copy(object), member_input_open, clear_archive}, unpacker, members_new(), NULL};
    g_auto(Object) whole = {g_strdup(object->key), g_strdup(object->etag), object->size,
                            object->mtime,         object->absolute,       .container = &archive->container};
    if (!decode_index(archive, index))
        return false;
    if (archive->failure) {
        Object copy = object_copy(error_is(archive->failure, ERROR_NOT_FOUND) ? object : &whole);
        g_array_append_val(objects, copy);
    }
    for (unsigned i = 0; i < archive->members->len; i++) {
        const Member *member = &g_array_index(archive->members, Member, i);
        Object copy = object_copy(&whole);
        g_free(copy.key);
        copy.key = g_strconcat(object->key, "/", member->name, NULL);
        copy.size = member->size;
        copy.member = i;
        g_array_append_val(objects, copy);
    }
    return true;
}

const Member *archive_member(const Object *object)
{
    const Archive *archive = (const Archive *)object->container;
    return archive && !archive->failure ? &g_array_index(archive->members, Member, object->member) : NULL;
}

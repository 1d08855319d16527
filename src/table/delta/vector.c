/* Deletion vectors in the log, as Z85 text, and in files. */
#include "table/delta/vector.h"

#include "base/text.h"
#include "format/binary/cells.h"
#include "table/delta/log.h"

#define UUID_DIGITS 20
#define FRAME_BYTES 8

bool vector_descriptor_parse(const Json *json, VectorDescriptor *vector, GError **error)
{
    if (!json)
        return true;
    const char *storage = json_get_string(json, "storageType", "");
    /* Without an offset, the vector follows the file's version byte. */
    *vector = (VectorDescriptor){.storage = *storage,
                                 .place = g_strdup(json_get_string(json, "pathOrInlineDv", NULL)),
                                 .offset = MAX(json_get_int(json, "offset", 1), 1),
                                 .size = json_get_int(json, "sizeInBytes", -1),
                                 .rows = json_get_int(json, "cardinality", -1)};
    if (strlen(storage) != 1 || !strchr("iup", *storage)) {
        g_autofree char *shown = text_excerpt(storage, strlen(storage));
        return fail(error, ERROR_UNSUPPORTED, "a deletion vector has the unknown storage type '%s'", shown);
    }
    return (vector->place && vector->size >= 0 && vector->rows >= 0) ||
           fail(error, ERROR_BAD_DATA, "a deletion vector lacks its place, size or cardinality");
}

void vector_descriptor_clear(VectorDescriptor *vector)
{
    g_free(vector->place);
    *vector = (VectorDescriptor){0};
}

bool vector_descriptor_equal(const VectorDescriptor *one, const VectorDescriptor *other)
{
    return one->storage == other->storage && g_strcmp0(one->place, other->place) == 0 &&
           one->offset == other->offset;
}

static bool decode_z85(const char *text, Buffer *out)
{
    static const char digits[] = G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z ".-:+=^!/*?&<>()[]{}@%$#";
    while (*text) {
        uint64_t value = 0;
        for (size_t i = 0; i < 5; i++, text++) {
            const char *digit = *text ? strchr(digits, *text) : NULL;
            if (!digit)
                return false;
            value = value * 85 + (uint64_t)(digit - digits);
        }
        if (value > UINT32_MAX)
            return false;
        uint32_t word = GUINT32_TO_BE((uint32_t)value);
        buffer_append(out, &word, sizeof word);
    }
    return true;
}

static bool locate_file(const TableHome *home, const VectorDescriptor *vector, Object *object, GError **error)
{
    if (vector->storage == 'p')
        return delta_locate(home, vector->place, object, error);
    g_auto(Buffer) bytes = {0};
    size_t length = strlen(vector->place);
    if (length < UUID_DIGITS || !decode_z85(vector->place + length - UUID_DIGITS, &bytes))
        return fail(error, ERROR_BAD_DATA, "the name of its deletion vector is corrupt");
    g_auto(Arena) arena = {0};
    Cell uuid = cell_of_uuid(&arena, (const uint8_t *)bytes.data);
    g_autofree char *path =
        g_strdup_printf("%.*s%sdeletion_vector_%.*s.bin", (int)(length - UUID_DIGITS), vector->place,
                        length > UUID_DIGITS ? "/" : "", (int)uuid.length, uuid.data);
    return files_locate_relative(home, path, object, error);
}

bool vector_load(const TableHome *home, const VectorDescriptor *vector, Positions *positions,
                 const Cancel *cancel, GError **error)
{
    g_auto(Buffer) bytes = {0};
    if (vector->storage == 'i') {
        if (!decode_z85(vector->place, &bytes) || !bytes.length || bytes.length < (uint64_t)vector->size)
            return fail(error, ERROR_BAD_DATA, "its inline deletion vector is corrupt");
        return positions_add_vector(positions, bytes.data, (size_t)vector->size, error) &&
               positions_seal_vector(positions, vector->rows, error);
    }
    g_auto(Object) object = {0};
    if (!locate_file(home, vector, &object, error) || !store_stat(home->store, &object, cancel, error) ||
        !files_read_range(home->store, &object, (uint64_t)vector->offset,
                          (uint64_t)vector->size + FRAME_BYTES, &bytes, cancel, error))
        return false;
    return (positions_add_framed_vector(positions, bytes.data, bytes.length, error) &&
            positions_seal_vector(positions, vector->rows, error)) ||
           store_blame(home->store, &object, error);
}

/* Walking the runs of objects that have one form. */
#include "schema/likeness.h"

#include "schema/columns.h"

#define MOST_SEEN_BITS 16
#define MOST_FIELDS (1 << 16)

/* Pooled parts are equal if their addresses are. It has no padding, so its bytes can be compared. */
typedef struct {
    const void *fields, *order, *first_row, *borrowed, *settings;
    uint64_t slice_bytes, flags;
} ObjectForm;

typedef struct {
    ObjectForm form;
    uint32_t number;
    uint64_t
        grounds;    /* stands for the form, and for all that `seen` has of this run; 0 while that is empty */
    uint64_t *seen; /* a hash set that forgets on a collision, which only makes fewer objects typical */
    unsigned seen_bits;
    Buffer fields;
} FormRun;

static ObjectForm form_of(const ReadSpec *spec, const ProfiledObject *object)
{
    const ObjectProfile *profile = object->profile;
    return (ObjectForm){profile->fields.fields,
                        profile->order,
                        profile->first_row.fields,
                        profile->borrowed.names.fields,
                        read_spec_settings(spec, object->entry),
                        profile->slice_bytes,
                        (uint64_t)profile->layout.format << 8 | (unsigned)profile->layout.header << 4 |
                            (unsigned)profile->borrowed.headerless << 3 |
                            (unsigned)profile_comma_decimals(&profile->layout) << 2 |
                            (unsigned)(profile->rows != 0) << 1 | profile->depth};
}

/* False if the run has seen them all. A field's values are read in the light of its neighbours'. */
static bool add_fields(FormRun *run, const ReadSpec *spec, const ProfiledObject *object)
{
    const ObjectProfile *profile = object->profile;
    ObjectEvidence evidence = columns_evidence(spec, object);
    uint64_t context = (uint64_t)run->number << 4 | (unsigned)evidence.semicolons << 3 |
                       (unsigned)evidence.points << 2 | (unsigned)evidence.commas << 1 |
                       evidence.stray_commas;
    bool added = !run->grounds;
    for (uint64_t i = 0; i < profile->fields.count; i++) {
        uint64_t key = context << 32 | i << 16 | profile->slots[i];
        uint64_t *place = &run->seen[key * 0x9e3779b97f4a7c15 >> (64 - run->seen_bits)];
        added |= *place != key;
        *place = key;
    }
    if (!added)
        return false;
    run->fields.length = 0;
    buffer_append(&run->fields, &run->form, sizeof run->form);
    digest_add_number(&run->fields, run->grounds);
    digest_add_number(&run->fields, context & 15);
    digest_add_number(&run->fields, (uintptr_t)profile->slots);
    memcpy(&run->grounds, digest_of(&run->fields).bytes, sizeof run->grounds);
    return true;
}

static Likeness compare(FormRun *run, const ReadSpec *spec, const ProfiledObject *object)
{
    const ObjectProfile *profile = object->profile;
    if (!profile)
        return LIKE_NOTHING;
    ObjectForm form = form_of(spec, object);
    if (memcmp(&form, &run->form, sizeof form) != 0) {
        run->form = form;
        run->number++;
        run->grounds = 0;
        return LIKE_NOTHING;
    }
    bool comparable =
        profile->depth == PROFILE_FULL && profile->slots && profile->fields.count <= MOST_FIELDS;
    return comparable && !add_fields(run, spec, object) ? LIKE_TYPICAL : LIKE_IN_FORM;
}

/* Four places for each field of each object, so that collisions are rare. */
static unsigned seen_bits_for(const ProfiledObjects *objects)
{
    size_t fields = 1;
    for (size_t i = 0; i < objects->count && 4 * fields < 1 << MOST_SEEN_BITS; i++)
        fields += objects->items[i].profile ? objects->items[i].profile->fields.count : 0;
    return MIN(g_bit_storage(4 * fields), MOST_SEEN_BITS);
}

void likeness_mark(ProfiledObjects *objects, const ReadSpec *spec)
{
    unsigned bits = seen_bits_for(objects);
    g_autofree uint64_t *seen = g_new0(uint64_t, (size_t)1 << bits);
    FormRun run = {.seen = seen, .seen_bits = bits};
    for (ProfiledObject *object = objects->items; object < objects->items + objects->count; object++) {
        object->likeness =
            run.grounds && object->grounds == run.grounds ? LIKE_TYPICAL : compare(&run, spec, object);
        object->grounds = object->likeness == LIKE_TYPICAL ? run.grounds : 0;
    }
    buffer_clear(&run.fields);
}

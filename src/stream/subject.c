/* Loading and saving the profiles of a snapshot's objects. */
#include "stream/subject.h"

#define SAMPLE_OBJECTS 16

Subjects subjects_load(const Reading *reading, CatalogTable *table)
{
    const Snapshot *snapshot = reading->snapshot;
    Subjects subjects = {g_new0(Subject, snapshot->objects->len), 0};
    g_autofree StoredProfile *stored = g_new(StoredProfile, snapshot->objects->len);
    for (size_t i = 0; i < snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(snapshot, i);
        if (entry->skipped)
            continue;
        Digest version = reading_version(reading, entry);
        stored[subjects.count] = (StoredProfile){entry->object.key, version, NULL};
        subjects.items[subjects.count++] = (Subject){.entry = entry, .version = version};
    }
    catalog_load_profiles(reading->engine->catalog, table, stored, subjects.count);
    for (size_t i = 0; i < subjects.count; i++) {
        Subject *subject = &subjects.items[i];
        g_autoptr(GBytes) bytes = stored[i].profile;
        subject->problem = engine_recall_problem(reading->engine, &subject->version);
        if (bytes && !subject->problem)
            subject->profile = profile_decode(bytes);
    }
    return subjects;
}

void subjects_save(Subjects *subjects, const Reading *reading, CatalogTable *table)
{
    g_autofree StoredProfile *stored = g_new(StoredProfile, subjects->count);
    g_autofree ObjectHead *heads = g_new(ObjectHead, subjects->count);
    size_t count = 0;
    for (size_t i = 0; i < subjects->count; i++) {
        Subject *subject = &subjects->items[i];
        if (subject->unsaved && subject->profile) {
            heads[count] = (ObjectHead){subject->entry, &subject->profile->fields, &subject->profile->layout};
            stored[count++] = (StoredProfile){subject->entry->object.key, subject->version,
                                              profile_encode(subject->profile)};
        }
        subject->unsaved = false;
    }
    if (count)
        catalog_save_profiles(reading->engine->catalog, table, stored, count);
    catalog_save_heads(reading->engine->catalog, table, heads, count);
    while (count)
        g_bytes_unref(stored[--count].profile);
}

bool subjects_check_stems(const Subjects *subjects, const Reading *reading, CatalogTable *table,
                          GError **error)
{
    g_autofree ObjectHead *heads = g_new(ObjectHead, subjects->count);
    size_t count = 0;
    for (const Subject *subject = subjects->items; subject < subjects->items + subjects->count; subject++)
        if (subject->profile)
            heads[count++] =
                (ObjectHead){subject->entry, &subject->profile->fields, &subject->profile->layout};
    return catalog_check_heads(table, reading->snapshot, heads, count, error);
}

void subjects_clear(Subjects *subjects)
{
    for (size_t i = 0; i < subjects->count; i++) {
        g_clear_pointer(&subjects->items[i].profile, profile_free);
        g_clear_error(&subjects->items[i].problem);
    }
    g_free(subjects->items);
    *subjects = (Subjects){0};
}

bool subject_lacks(const Subject *subject, Want want)
{
    const ObjectProfile *profile = subject->profile;
    if (want == WANT_NOTHING || subject->problem)
        return false;
    return !profile || (profile->depth == PROFILE_HEAD &&
                        (want == WANT_ALL || (want == WANT_TYPES && profile->rows < 0)));
}

void subject_set_profile(Subject *subject, ObjectProfile *profile)
{
    g_clear_pointer(&subject->profile, profile_free);
    subject->profile = profile;
    subject->unsaved = true;
}

void subjects_want_sample(Subjects *subjects)
{
    size_t count = MIN(subjects->count, SAMPLE_OBJECTS);
    for (size_t i = 0; i < count; i++) {
        Subject *subject = &subjects->items[count > 1 ? i * (subjects->count - 1) / (count - 1) : 0];
        subject->want = MAX(subject->want, WANT_HEAD);
    }
}

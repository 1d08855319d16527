/* Loading and saving the profiles of a snapshot's objects. */
#include "stream/subject.h"

#define SAMPLE_OBJECTS 16
#define PROFILES_AT_ONCE 8192 /* in their stored form, and in one transaction */

static void load_profiles(Subject *subjects, size_t count, const Reading *reading, CatalogTable *table)
{
    g_autofree StoredProfile *stored = g_new(StoredProfile, count);
    for (size_t i = 0; i < count; i++)
        stored[i] = (StoredProfile){subjects[i].entry->object.key, subjects[i].version, NULL};
    catalog_load_profiles(reading->engine->catalog, table, stored, count);
    for (size_t i = 0; i < count; i++) {
        Subject *subject = &subjects[i];
        g_autoptr(GBytes) bytes = stored[i].profile;
        subject->problem = engine_recall_problem(reading->engine, &subject->version);
        if (bytes && !subject->problem && (subject->profile = profile_decode(bytes)))
            profile_share(subject->profile, reading->schemas);
    }
}

Subjects subjects_load(const Reading *reading, CatalogTable *table)
{
    const Snapshot *snapshot = reading->snapshot;
    Subjects subjects = {g_new0(Subject, snapshot->objects->len), 0};
    for (size_t i = 0; i < snapshot->objects->len; i++) {
        const TableObject *entry = snapshot_object(snapshot, i);
        if (!entry->skipped)
            subjects.items[subjects.count++] =
                (Subject){.entry = entry, .version = reading_version(reading, entry)};
    }
    for (size_t done = 0; done < subjects.count; done += PROFILES_AT_ONCE)
        load_profiles(subjects.items + done, MIN(subjects.count - done, PROFILES_AT_ONCE), reading, table);
    return subjects;
}

static void save_profiles(Subject *subjects, size_t total, const Reading *reading, CatalogTable *table)
{
    g_autofree StoredProfile *stored = g_new(StoredProfile, total);
    g_autofree ObjectHead *heads = g_new(ObjectHead, total);
    size_t count = 0;
    for (Subject *subject = subjects; subject < subjects + total; subject++) {
        if (subject->unsaved && subject->profile) {
            heads[count] = (ObjectHead){subject->entry, &subject->profile->fields, &subject->profile->layout};
            stored[count++] = (StoredProfile){subject->entry->object.key, subject->version,
                                              profile_encode(subject->profile)};
        }
        subject->unsaved = false;
    }
    if (!count)
        return;
    catalog_save_profiles(reading->engine->catalog, table, stored, count);
    catalog_save_heads(reading->engine->catalog, table, heads, count);
    while (count)
        g_bytes_unref(stored[--count].profile);
}

void subjects_save(Subjects *subjects, const Reading *reading, CatalogTable *table)
{
    for (size_t done = 0; done < subjects->count; done += PROFILES_AT_ONCE)
        save_profiles(subjects->items + done, MIN(subjects->count - done, PROFILES_AT_ONCE), reading, table);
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

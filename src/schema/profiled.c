/* What is known of each object. */
#include "schema/profiled.h"

#include "schema/profile_wire.h"

void profiled_clear(ProfiledObject *object)
{
    g_clear_pointer(&object->profile, profile_unref);
    g_clear_error(&object->problem);
}

void profiled_objects_clear(ProfiledObjects *objects)
{
    for (size_t i = 0; i < objects->count; i++)
        profiled_clear(&objects->items[i]);
    g_free(objects->items);
    *objects = (ProfiledObjects){0};
}

ObjectProfile *profiled_edit(ProfiledObject *object, ProfilePool *pool)
{
    if (object->profile->references > 1) {
        g_auto(Buffer) bytes = {0};
        g_auto(ProfileDecoder) decoder = {.pool = pool};
        profile_encode(object->profile, &bytes);
        profile_unref(object->profile);
        object->profile = profile_decode(&decoder, bytes.data, bytes.length);
    }
    object->profile->checksum = (Digest){0};
    object->grounds = 0;
    return object->profile;
}

void profiled_set_profile(ProfiledObject *object, ObjectProfile *profile)
{
    g_clear_pointer(&object->profile, profile_unref);
    object->profile = profile;
    object->unsaved = true;
    object->grounds = 0;
}

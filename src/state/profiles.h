/* What has been learned about objects, as blobs in a format that is the caller's. An owner names a set of
 * them, such as a table's. `settings` is a digest of those that it is read under: what is saved under one
 * never displaces what was saved under another. */
#pragma once

#include "base/digest.h"
#include "state/state.h"
#include "store/types.h"

typedef struct {
    const char *key; /* the object's */
    Digest version;  /* the profile holds for this version alone */
    GBytes *profile;
} StoredProfile;

/* Sets each `profile` that is stored for that key and version, under any settings. Quickest with
 * the keys in order. */
void state_load_profiles(State *state, const char *owner, const Digest *settings, StoredProfile *profiles,
                         size_t count);
void state_save_profiles(State *state, const char *owner, const Digest *settings,
                         const StoredProfile *profiles, size_t count);

/* What a profile is stored under that depends on nothing but the object. */
StoredProfile stored_object(const Object *object);

/* Under any settings. */
size_t state_count_profiles(State *state, const char *owner);

/* Deletes the profiles of this owner and these settings whose keys are not in the set `live`. */
void state_prune_profiles(State *state, const char *owner, const Digest *settings, GHashTable *live);
void state_forget_profiles(Transaction *transaction, const char *owner);

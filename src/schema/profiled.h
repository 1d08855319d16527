/* A snapshot's objects, each with what is known of it so far. */
#pragma once

#include "schema/profile.h"
#include "schema/read_spec.h"

/* How far an object is read. Each includes those before it. */
typedef enum {
    READ_NOTHING,
    READ_HEAD,
    READ_TYPES, /* its footer if that declares types and counts rows, else all of it */
    READ_ALL,
} ReadDepth;

/* How an object compares with those before it that have a profile; see likeness.h. */
typedef enum { LIKE_NOTHING, LIKE_IN_FORM, LIKE_TYPICAL } Likeness;

typedef struct ProfiledObject {
    const TableObject *entry;
    Digest version;
    ObjectProfile *profile; /* NULL until it has been read, and if it is broken */
    GError *problem;        /* what is wrong with its content */
    bool unsaved;
    Likeness likeness;
    uint64_t grounds; /* on which it was found typical, or 0. They go with the profile */
} ProfiledObject;

typedef struct {
    ProfiledObject *items; /* those that aren't skipped, in order */
    size_t count;
} ProfiledObjects;

/* Profiles that are in memory already: an earlier view's, or a ledger's. They need no `entry`. */
typedef struct KnownProfiles {
    ProfilePool *pool;
    ProfiledObjects objects;
} KnownProfiles;

void profiled_clear(ProfiledObject *object);
void profiled_objects_clear(ProfiledObjects *objects);

static inline ReadDepth profiled_depth(const ProfiledObject *object)
{
    const ObjectProfile *profile = object->profile;
    return !profile                                            ? READ_NOTHING
           : object->grounds || profile->depth == PROFILE_FULL ? READ_ALL
           : profile->rows >= 0                                ? READ_TYPES
                                                               : READ_HEAD;
}

/* The object's profile, to be changed: a copy, if others hold it too. */
ObjectProfile *profiled_edit(ProfiledObject *object, ProfilePool *pool);

/* Takes over the profile. */
void profiled_set_profile(ProfiledObject *object, ObjectProfile *profile);

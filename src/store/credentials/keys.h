/* One set of credentials, and the search for it. No error or log line quotes a secret. */
#pragma once

#include "net/http.h"
#include "store/cloud/address.h"

/* A key pair, perhaps with a session token; or a token alone. */
typedef struct {
    char *access_key, *secret, *token;
    bool in_query;  /* the token is Azure's shared access signature, not a bearer token */
    int64_t expiry; /* seconds since the epoch; 0 for never */
    char *owner;    /* who they stand for; a renewal doesn't change it. Not secret */
    char *origin;   /* where they were found, for messages; may be NULL */
    char *project;  /* that Google bills, or NULL */
} Keys;

Keys keys_copy(const Keys *keys);
void keys_clear(Keys *keys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keys, keys_clear)

static inline bool keys_found(const Keys *keys)
{
    return keys->access_key || keys->token;
}

static inline bool keys_are_bearer(const Keys *keys)
{
    return keys->token && !keys->access_key && !keys->in_query;
}

/* A copy of a server's message without the secret and the token, which some echo. `keys` may be empty. */
char *keys_scrub(const Keys *keys, const char *message);

/* An owner's name for what is too long or too secret to be one. */
char *keys_hashed_owner(const char *kind, const char *text);

/* A signature, in base64. */
char *keys_hmac(GChecksumType hash, const void *secret, size_t length, const char *text);

/* The names of three variables, settings, or fields of a reply. */
typedef struct {
    const char *access_key, *secret, *token;
} KeyNames;

/* From the environment if `profile` is NULL. Leaves `keys` empty if the access key isn't set. */
bool keys_from_names(Properties *profile, const KeyNames *names, Keys *keys, GError **error);

typedef struct {
    Http *http;
    const Address *address;
    const Cancel *cancel;
    bool renewing; /* this place has given keys before, so it is known to exist */
} KeySearch;

/* Fills in an empty `keys`, or leaves it empty if this place isn't set up. One that is set up but fails is an
 * error: going on to the next would act as somebody else. */
typedef bool KeyPlace(const KeySearch *search, Keys *keys, GError **error);

/* A file's text without white space at its ends. A relative path starts where the command was run. */
char *keys_read_file(const KeySearch *search, const char *given, GError **error);

/* For a profile that gave no keys: fails if it has a setting that `suspect`, a pattern, finds. */
bool keys_refuse_unknown(Properties *profile, const char *suspect, GError **error);

/* A pattern of the settings that seem to be about signing in. */
#define KEYS_SIGN_IN_WORDS                                                                                   \
    "^[^.]*(access|secret|token|role|sso|login|credential|session|mfa|saml|oidc|source_profile)[^.]*$"

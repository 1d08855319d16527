/* Finding and renewing keys. One thread renews; the others go on with the old keys for as long as those work.
 */
#include "store/credentials/credentials.h"

#include "base/lock.h"
#include "base/log.h"
#include "net/url.h"
#include "store/cloud/azure_account.h"
#include "store/credentials/places.h"

#define MARGIN_SECONDS 300
#define RETRY_SECONDS 5

#define MOST_PLACES 6

static const struct Chain {
    KeyPlace *places[MOST_PLACES + 1];
    const char *remedy;      /* if none is set up */
    const char *token_hosts; /* a pattern of the endpoints that a bearer token is for */
} chains[PROVIDER_COUNT] = {
    [PROVIDER_S3] = {{aws_ask_variables, aws_ask_web_identity, aws_ask_profile, aws_ask_container,
                      aws_ask_instance},
                     .remedy =
                         "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile with --profile"},
    [PROVIDER_OSS] = {{alibaba_ask_variables, alibaba_ask_ossutil, aws_ask_variables, aws_ask_profile,
                       alibaba_ask_oidc, alibaba_ask_instance},
                      .remedy =
                          "set OSS_ACCESS_KEY_ID and OSS_ACCESS_KEY_SECRET, name a profile with --profile"},
    [PROVIDER_OBS] = {{huawei_ask_variables, huawei_ask_obsutil, aws_ask_variables, aws_ask_profile,
                       huawei_ask_agency},
                      .remedy =
                          "set OBS_ACCESS_KEY_ID and OBS_SECRET_ACCESS_KEY, name a profile with --profile"},
    [PROVIDER_GOOGLE] = {{google_ask_file, google_ask_gcloud, google_ask_metadata},
                         "run \"gcloud auth application-default login\", set GOOGLE_APPLICATION_CREDENTIALS",
                         "^https://[a-z0-9.-]+\\.googleapis\\.com$"},
    [PROVIDER_AZURE] = {{azure_ask_account, azure_ask_application, azure_ask_az, azure_ask_managed_identity},
                        "run \"az login\", set AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or "
                        "AZURE_STORAGE_SAS_TOKEN",
                        "^https://[a-z0-9.-]+\\." AZURE_DOMAINS "$"},
};

struct Credentials {
    Http *http;
    const Address *address;
    KeyPlace *place;
    pthread_mutex_t lock;
    pthread_cond_t renewed;
    struct {
        Keys keys;
        int64_t renew_at; /* 0 for never */
        bool renewing;
        GError *failure; /* of the last renewal */
    } locked;
};

static void adopt(Credentials *credentials, Keys *keys)
{
    int64_t now = http_now(credentials->http);
    int64_t left = keys->expiry - now;
    keys_clear(&credentials->locked.keys);
    credentials->locked.keys = *keys;
    /* Keys that seem to arrive expired say more about our clock, so they are used all the same. */
    credentials->locked.renew_at = !keys->expiry ? 0
                                   : left > 0    ? keys->expiry - MIN(MARGIN_SECONDS, left / 2)
                                                 : now + RETRY_SECONDS;
    *keys = (Keys){0};
}

static bool ask(KeyPlace *place, const KeySearch *search, Keys *keys, GError **error)
{
    const Address *address = search->address;
    return place(search, keys, error) &&
           (!keys_are_bearer(keys) || url_is_loopback(address->endpoint) ||
            text_matches(chains[address->provider].token_hosts, address->endpoint) ||
            fail(error, ERROR_USAGE,
                 "the token from %s is only for its cloud's own hosts, over https, and is not sent to %s",
                 keys->origin, address->endpoint));
}

/* Called with the lock, which it drops meanwhile. */
static void renew(Credentials *credentials, const Cancel *cancel)
{
    g_auto(Keys) keys = {0};
    g_autoptr(GError) error = NULL;
    credentials->locked.renewing = true;
    pthread_mutex_unlock(&credentials->lock);
    KeySearch search = {credentials->http, credentials->address, cancel, true};
    bool found =
        ask(credentials->place, &search, &keys, &error) &&
        (keys_found(&keys) || fail(&error, ERROR_DENIED, "they are gone from where they were found"));
    pthread_mutex_lock(&credentials->lock);
    credentials->locked.renewing = false;
    pthread_cond_broadcast(&credentials->renewed);
    if (error_is(error, ERROR_CANCELLED))
        return;
    g_clear_error(&credentials->locked.failure);
    if (found) {
        log_debug("renewed the credentials");
        adopt(credentials, &keys);
        return;
    }
    log_warning("can't renew the credentials: %s", error->message);
    credentials->locked.failure = g_steal_pointer(&error);
    credentials->locked.renew_at = http_now(credentials->http) + RETRY_SECONDS;
}

Credentials *credentials_new(Http *http, const Address *address, GError **error)
{
    g_auto(Keys) keys = {0};
    const struct Chain *chain = &chains[address->provider];
    KeyPlace *const *place = chain->places;
    for (; *place; place++) {
        if (!ask(*place, &(KeySearch){.http = http, .address = address}, &keys, error))
            return NULL;
        if (keys_found(&keys))
            break;
    }
    if (!*place) {
        bool disabled =
            address->provider != PROVIDER_S3 && text_is_true(environment_get("AWS_EC2_METADATA_DISABLED"));
        return fail_null(
            error, ERROR_DENIED, "no credentials were found: %s, or use --anonymous for a public bucket%s",
            chain->remedy,
            disabled ? " (AWS_EC2_METADATA_DISABLED turns off this machine's own identity in every cloud)"
                     : "");
    }
    Credentials *credentials = g_new(Credentials, 1);
    *credentials = (Credentials){.http = http,
                                 .address = address,
                                 .place = *place,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .renewed = PTHREAD_COND_INITIALIZER};
    adopt(credentials, &keys);
    return credentials;
}

void credentials_free(Credentials *credentials)
{
    if (!credentials)
        return;
    keys_clear(&credentials->locked.keys);
    g_clear_error(&credentials->locked.failure);
    g_free(credentials);
}

static bool have_expired(const Credentials *credentials)
{
    return credentials->locked.keys.expiry && http_now(credentials->http) >= credentials->locked.keys.expiry;
}

bool credentials_get(Credentials *credentials, Keys *keys, const Cancel *cancel, GError **error)
{
    LOCKED(&credentials->lock);
    while (credentials->locked.renewing && have_expired(credentials))
        if (!cancel_wait(cancel, &credentials->renewed, &credentials->lock, error))
            return false;
    int64_t renew_at = credentials->locked.renew_at;
    if (renew_at && http_now(credentials->http) >= renew_at && !credentials->locked.renewing)
        renew(credentials, cancel);
    if (credentials->locked.failure && have_expired(credentials))
        return fail(error, ERROR_DENIED, "the credentials have expired: %s",
                    credentials->locked.failure->message);
    *keys = keys_copy(&credentials->locked.keys);
    return true;
}

static bool are_current(const Credentials *credentials, const Keys *keys)
{
    const Keys *own = &credentials->locked.keys;
    return g_strcmp0(own->access_key, keys->access_key) == 0 && g_strcmp0(own->secret, keys->secret) == 0 &&
           g_strcmp0(own->token, keys->token) == 0;
}

bool credentials_replace(Credentials *credentials, const Keys *refused, const Cancel *cancel)
{
    LOCKED(&credentials->lock);
    if (!credentials->locked.renewing && are_current(credentials, refused))
        renew(credentials, cancel);
    while (credentials->locked.renewing && are_current(credentials, refused))
        if (!cancel_wait(cancel, &credentials->renewed, &credentials->lock, NULL))
            return false;
    return !are_current(credentials, refused);
}

/* One request and its tries. */
#include "store/bucket/request.h"

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "net/url.h"
#include "net/xml.h"
#include "store/bucket/refusal.h"

/* A server may look through a great many deleted keys before it sends a listing's first byte. */
#define SLOW_LISTING_SECONDS 60

void tries_clear(Tries *tries)
{
    keys_clear(&tries->keys);
}

static void count(Store *store, const Request *request, const Retry *retry)
{
    store->counters.retries += retry->failures > 0;
    store->counters.requests++;
    if (g_str_equal(request->method, "GET"))
        ++*(request->key ? &store->counters.reads : &store->counters.listings);
}

static unsigned answer_seconds(const Bucket *store, const Request *request, const Retry *retry)
{
    bool listing = !request->key && request->query;
    /* The first stall is more often a lost connection, which a new one mends. */
    return listing && (retry->stalls || store->lists_slowly) && !retry_is_ailing(retry) ? SLOW_LISTING_SECONDS
                                                                                        : 0;
}

HttpCall *request_start(Bucket *store, const Request *request, Tries *tries, const Cancel *cancel,
                        GError **error)
{
    const Keys *keys = &tries->keys;
    keys_clear(&tries->keys);
    if (!cancel_check(cancel, error) ||
        (store->credentials && !credentials_get(store->credentials, &tries->keys, cancel, error)))
        return NULL;
    tries->retry.ailing_until = &store->ailing_until;
    HttpRequest http = {.method = request->method,
                        .headers = request->headers,
                        .body = request->body,
                        .length = request->length,
                        .stall_seconds = retry_stall_seconds(&tries->retry),
                        .answer_seconds = answer_seconds(store, request, &tries->retry),
                        .patient = request->patient,
                        .sink = request->sink,
                        .sink_data = request->data};

    g_autoptr(GString) url = g_string_new(store->bucket_url);
    /* Azure's own libraries put no slash after a container. */
    if (request->key || store->address.provider != PROVIDER_AZURE)
        url_encode(g_string_append_c(url, '/'), request->key ? request->key : "", "/");
    const char *path = strchr(strstr(url->str, "://") + strlen("://"), '/');
    const char *query = request->query ? request->query : "";
    log_debug("%s %s%s%s", request->method, path, *query ? "?" : "", query);

    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    http_headers_add(&http.headers, "host", store->host);
    store->protocol->sign(
        &(Signing){&store->address, keys, path, query, http_now(store->http), store->requester_pays}, &http,
        texts);
    if (keys_are_bearer(keys))
        http_headers_add(&http.headers, "authorization",
                         http_keep(texts, g_strconcat("Bearer ", keys->token, NULL)));
    /* Not signed, because it is rewritten on the way to GCS. */
    if (request->key && (store->inflates || request->accepts_gzip))
        http_headers_add(&http.headers, "accept-encoding", "gzip");
    if (*query)
        g_string_append(g_string_append_c(url, '?'), query);
    if (keys->in_query)
        g_string_append(g_string_append_c(url, *query ? '&' : '?'), keys->token);
    http.url = url->str;
    count(&store->base, request, &tries->retry);
    return http_start(store->http, &http);
}

/* The region that a HEAD of the bucket names, whatever its status. */
static char *ask_region(Bucket *store)
{
    g_auto(Tries) tries = {0};
    g_autoptr(HttpCall) call = request_start(store, &(Request){.method = "HEAD"}, &tries, NULL, NULL);
    return call && http_wait(call, NULL, NULL) ? g_strdup(http_header(call, "x-amz-bucket-region")) : NULL;
}

/* A reply may name a region, but never a host: the next try goes to the same endpoint, or to AWS's own. */
static bool correct_region(Bucket *store, const HttpCall *call, GHashTable *fields, const char *code)
{
    int status = http_reply(call)->status;
    if (!store->probing || !store->address.region || (status != 301 && status != 307 && status != 400))
        return false;
    g_autofree char *region =
        g_strdup(first_of(http_header(call, "x-amz-bucket-region"), property_get(fields, "Region")));
    if (!region && (status != 400 || g_str_equal(code, "IllegalLocationConstraintException") ||
                    g_str_equal(code, "AuthorizationHeaderMalformed")))
        region = ask_region(store);
    if (!region || g_str_equal(region, store->address.region) || !address_set_region(&store->address, region))
        return false;
    bucket_aim(store);
    return true;
}

static char *describe(const Bucket *store, GHashTable *fields, const Refusal *refusal, const Tries *tries)
{
    g_autoptr(GString) text = g_string_new("");
    const char *message = property_get(fields, "Message");
    const char *endpoint = property_get(fields, "Endpoint");
    const char *remedy = refusal->remedy;
    if (!remedy && refusal->error == ERROR_DENIED && !store->credentials)
        remedy = "the bucket may not be public: try without --anonymous";
    else if (!remedy && store->probing && g_str_equal(tries->code, "NoSuchKey"))
        remedy = "if the endpoint is the bucket's own domain, use --addressing domain";
    g_autofree char *scrubbed = keys_scrub(&tries->keys, message ? message : "");
    /* Azure goes on with lines for its own support. */
    char *rest = strstr(scrubbed, "\nRequestId:");
    g_string_printf(text, "HTTP %d%s%s%s%.*s", tries->status, *tries->code ? " " : "", tries->code,
                    message ? ": " : "", (int)MIN(rest ? rest - scrubbed : 300, 300), scrubbed);
    if (endpoint)
        g_string_append_printf(text, " (the server names the endpoint %.200s)", endpoint);
    if (remedy)
        g_string_append_printf(text, " (%s)", remedy);
    if (refusal->error == ERROR_DENIED && tries->keys.origin)
        g_string_append_printf(text, " (the credentials are from %s)", tries->keys.origin);
    return text_printable(text->str, -1);
}

static bool fail_unanswered(const Bucket *store, const HttpReply *reply, Tries *tries, GError **error)
{
    tries->retry.stalls += reply->stalled;
    int status = reply->status ? reply->status : tries->status;
    if (status)
        return fail(error, reply->failure->code, "%s: %s, after HTTP %d", store->host,
                    reply->failure->message, status);
    return fail(error, reply->failure->code, "%s: %s", store->host, reply->failure->message);
}

bool request_judge(Bucket *store, const HttpCall *call, Tries *tries, const Cancel *cancel, GError **error)
{
    const HttpReply *reply = http_reply(call);
    if (reply->failure)
        return fail_unanswered(store, reply, tries, error);
    if (reply->slow)
        store->lists_slowly = true;
    if (reply->status / 100 == 2)
        return true;
    g_autoptr(GHashTable) fields = xml_fields(&reply->body);
    tries->status = reply->status;
    g_strlcpy(tries->code, first_of(property_get(fields, "Code"), http_header(call, "x-ms-error-code"), ""),
              sizeof tries->code);
    const Refusal *refusal = refusal_find(reply->status, tries->code);
    tries->retry.corrected =
        tries->retry.corrections < RETRY_MOST_CORRECTIONS &&
        (correct_region(store, call, fields, tries->code) ||
         (store->credentials && (reply->status == 400 || reply->status == 403) && http_correct_clock(call)) ||
         (store->credentials && refusal->new_keys &&
          credentials_replace(store->credentials, &tries->keys, cancel)));
    g_autofree char *message = describe(store, fields, refusal, tries);
    return fail(error, refusal->error, "%s", message);
}

HttpCall *request_try(Bucket *store, const Request *request, Tries *tries, const Cancel *cancel,
                      GError **error)
{
    g_autoptr(HttpCall) call = request_start(store, request, tries, cancel, error);
    bool good = call && http_wait(call, cancel, error) && request_judge(store, call, tries, cancel, error) &&
                (!request->accept || request->accept(request->data, call, error));
    return good ? g_steal_pointer(&call) : NULL;
}

typedef struct {
    Bucket *store;
    const Request *request;
    Tries *tries;
    const Cancel *cancel;
    HttpCall *call;
} RequestAttempt;

static bool attempt_request(void *data, Retry *retry G_GNUC_UNUSED, GError **error)
{
    RequestAttempt *attempt = data;
    attempt->call = request_try(attempt->store, attempt->request, attempt->tries, attempt->cancel, error);
    return attempt->call != NULL;
}

HttpCall *request_perform(Bucket *store, const Request *request, Tries *tries, const Cancel *cancel,
                          GError **error)
{
    g_auto(Tries) own = {0};
    RequestAttempt attempt = {store, request, tries ? tries : &own, cancel, NULL};
    retry_run(&attempt.tries->retry, attempt_request, &attempt, cancel, error);
    return attempt.call;
}

bool request_stat(Bucket *store, const char *key, Object *object, const Cancel *cancel, GError **error)
{
    g_autoptr(HttpCall) call =
        request_perform(store, &(Request){.method = "HEAD", .key = key}, NULL, cancel, error);
    if (!call)
        return false;
    if (text_is_true(http_header(call, "x-ms-meta-hdi_isfolder")))
        return fail(error, ERROR_NOT_FOUND, "it is a directory");
    const char *length =
        first_of(http_header(call, "x-goog-stored-content-length"), http_header(call, "content-length"), "");
    int64_t size = 0;
    if (!number_parse_int(length, strlen(length), &size) || size < 0)
        return fail(error, ERROR_FAILED, "the server doesn't say how large it is");
    object->size = (uint64_t)size;
    object->mtime = http_parse_time(http_header(call, "last-modified"));
    g_free(object->etag);
    object->etag = etag_new(http_header(call, "etag"), object->mtime);
    return true;
}

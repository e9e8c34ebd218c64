/* alertd.conf, checked and with its defaults filled in. A config owns all that it points to and
 * never changes once loaded, so threads share it without a lock. The one exception is a
 * `ledger_name`: see renames.h. Unset text is NULL. */
#pragma once

#include "alertd/base/log.h"
#include "alertd/core/builtin.h"
#include "alertd/core/calendar.h"
#include "alertd/core/comparison.h"
#include "alertd/core/network.h"
#include "alertd/core/policy.h"
#include "alertd/core/retry.h"
#include "alertd/core/template.h"
#include "alertd/core/text_limit.h"

/* The longest name of a rule, channel, route, template or level. */
#define CONFIG_NAME_MAX 63

/* Where something was written, for errors that show only once the database is asked. */
struct place {
    const char *file;
    unsigned line;
};

struct placed_template {
    const struct template *template; /* NULL when not set */
    struct place place;              /* of its first line */
};

#define DEFAULT_CONNECTIONS 20

struct postgres_settings {
    const char *url, *password, *schema;
    millis keep_history;
    unsigned max_connections;
};

struct endpoint {
    const char *host; /* an IPv6 literal has no brackets */
    unsigned port;
};

struct redis_settings {
    struct endpoint server;
    const char *socket_path; /* instead of `server` */
    bool tls;
    unsigned database;
    const char *user, *password, *ca_file, *prefix;
    const struct endpoint *sentinels; /* which name the server, if there are any */
    size_t sentinel_count;
    const char *master;
};

struct event_settings {
    const char *list, *type_field, *id_field, *account_field;
};

/* [http]. A listener that is off has no host. */
#define WEB_MOST_CLIENTS 1024 /* of one port */

struct web_settings {
    struct endpoint listen, public_listen;
    const char *public_url; /* has no final slash, query or fragment */
};

/* One [access NAME] section: who may use the API and the console. */
struct access_token {
    const char *name, *token;
    bool may_act;
};

enum medium {
    MEDIUM_EMAIL,
    MEDIUM_SMS,
    MEDIUM_DATA, /* for programs: needs no address */
    MEDIUM_CHAT,
};

/* Some providers send only text that they have approved, and take its values as JSON. */
enum approval {
    APPROVAL_NONE,
    APPROVAL_WITH_OBJECT,
    APPROVAL_WITH_ARRAY,
};

struct channel;
struct naming;
struct section;

/* All that is particular to one type of channel. Static; each is defined in src/sender. */
struct channel_type {
    const char *name;
    enum medium medium;
    enum approval approval;
    bool passes_events; /* sends an event as it came, in no envelope */
    bool takes_names;   /* an address may be the bare name of a chat or topic, not only a URL */
    enum escape escape; /* for the values in a chat's words */
    struct text_limit limit; /* of a chat's words */
    bool sends_callback;     /* each message tells the provider where to report */
    bool reports_by_account; /* the provider reports to one URL for a whole account */

    const struct key *keys; /* beside those of every channel; ends at one without a name */
    size_t settings_size;   /* of the struct that its OWN() keys fill */
    /* Checks what one key cannot, and fills in what follows from several. May be NULL. */
    void (*complete)(struct channel *channel, const struct section *section);

    const struct driver *driver;
    const struct report_format *reports; /* NULL if it takes none, or if `complete` chooses */
    const void *details;                 /* for a driver that several types share */
};

/* One header.NAME. */
struct channel_header {
    const char *name, *text;
    const struct template *template; /* NULL if `text` is sent as it is */
    bool is_stored;                  /* it came from a file or the environment */
};

/* How a channel learns what became of its messages. */
struct feedback_settings {
    const char *secret;                  /* in the URL that takes reports */
    const char *format;                  /* whose reports a mail channel takes, in lower case */
    const struct report_format *reports; /* how those are read; NULL without a secret */
    const char *bounce_url, *bounce_user, *bounce_password;
    millis bounce_every;
    const char *stop_words, *start_words; /* beside the built-in ones, with commas between them */
    millis confirm_after;                 /* 0 for never */
    bool unsubscribe;
};

struct rate {
    unsigned count; /* 0 for no limit */
    millis period;
};

struct channel {
    const char *name;
    const char *_Atomic ledger_name; /* its first name, in lower case */
    const struct naming *naming;
    struct place place;
    const struct channel_type *descriptor;
    enum medium medium;
    void *settings; /* the type's own */

    const char *url;             /* as written; NULL leaves a provider at its own address */
    const char *user, *password; /* the login, whatever the type calls its two halves */
    const char *ca_file;
    struct placed_template sender; /* `from` or `sign_name` */
    const char *sender_name;       /* the part of that which people read, if it is fixed */
    const char *fixed_sender;      /* all of it, unless it has variables */
    const struct channel_header *headers;
    size_t header_count;
    const struct placed_template *templates; /* every key that is filled in for each message */
    size_t template_count;

    /* At most one of these two is set; for email and SMS, exactly one. */
    const char *to_column;
    const char *fixed_address; /* a clean list */
    const char *bcc;           /* a clean list that gets copies */
    const char *list;          /* the Redis list that it pushes to */
    const char *enabled_column;
    bool enabled_is_required; /* the operator named that column, so it must exist */
    const char *country_code;
    unsigned max_segments;

    /* Each customer names a webhook or a chat, so one's failure says nothing about the next. */
    bool destinations_fail_alone;
    struct networks allow_networks; /* where else than the internet their URLs may lead */
    const char *secret_column;      /* holds the key that signs each one's requests */

    unsigned workers;
    millis timeout;
    struct retry_policy retry;
    struct rate rate;
    unsigned daily_limit; /* 0 for none */
    const struct channel *fallback;
    /* One array for all that send through one number or provider account. Ends in NULL. */
    const struct channel *const *siblings;
    struct quiet_hours quiet_hours;
    GTimeZone *timezone; /* never NULL */
    const char *price;   /* of a message, or of an SMS segment: a decimal */
    bool keep_text;
    struct feedback_settings feedback;
};

struct rule_channel {
    const struct channel *channel;
    millis delay;
    const struct rule_channel *escalates_to; /* in the same rule; NULL for none */
    bool is_standby; /* not in `channels`: it sends only what is escalated to it */
};

struct rule {
    const char *name;
    const char *_Atomic ledger_name; /* its first name, in lower case */
    const char *query;               /* as written */
    struct place query_place;
    millis query_timeout;
    const char *source; /* NULL for the ledger's database */
    millis interval;
    struct policy policy; /* its levels are named in lower case */
    const struct rule_channel *channels;
    size_t channel_count;
    const char *template;
    const char *topic; /* in lower case */
    unsigned brake;    /* 0 for none */
    const char *listen;
    const char *customer_column; /* NULL where each id is a customer */
    millis warn_before;          /* 0 for none */
    const char *history;
    struct place history_place;
    const char *brand_column;
};

/* Starts a route's name in the ledger, where no rule's can. */
#define ROUTE_PREFIX "route:"

struct route {
    const char *name;
    const char *_Atomic ledger_name; /* ROUTE_PREFIX and its first name, in lower case */
    struct place place;
    const char *const *on;      /* ends in NULL */
    const char *const *require; /* ends in NULL; never NULL itself */
    const struct comparison *condition;
    const struct rule *accounts, *recheck;
    const struct channel *const *notify;
    size_t notify_count;
    const char *template;
    const char *topic; /* only if it is set: see route_topic() */
    millis cooldown;   /* 0 for none */
    const char *brand_column;
    const struct digest *digest; /* NULL for a route of events */
};

/* A digest is queued and sent as a route, named "digest:NAME", that is on no event. */
struct digest {
    const char *name;
    struct place place;
    const struct rule *rule;
    int at;              /* minutes after midnight */
    unsigned days;       /* bit 0 is Monday */
    GTimeZone *timezone; /* never NULL */
    const char *group_by, *topic;
    unsigned limit;
    const struct route *route;
};

/* CHANNEL.template_id and CHANNEL.params. */
struct approved_template {
    const struct channel *channel;
    const char *id;
    struct placed_template params;
};

/* One [template NAME LOCALE] section. */
struct wording {
    const char *name;   /* as written: compare it ignoring case */
    const char *locale; /* as locale_clean() gives it, or NULL */
    const char *brand;
    struct placed_template parts[PART_COUNT];
    const struct approved_template *approved;
    size_t approved_count;
};

struct config {
    const char *path;
    struct log_settings log;
    bool log_full_addresses;
    millis stop_timeout;
    millis stall_after; /* how long due work may wait before it counts as stalled */
    struct postgres_settings postgres;
    struct redis_settings redis;
    struct event_settings events;
    struct web_settings web;
    const char *company;
    const char *sender_name; /* the first of any channel */

    const struct rule *rules;
    size_t rule_count;
    const struct channel *channels;
    size_t channel_count;
    const struct route *routes;
    size_t route_count; /* the digests' own come last */
    const struct digest *digests;
    size_t digest_count;
    const struct wording *wordings;
    size_t wording_count;
    const struct access_token *accesses;
    size_t access_count;

    /* What is allowed but may be a mistake, each as `FILE:LINE: ...`. Ends in NULL. */
    const char *const *warnings;

    struct renames *renames;
    struct arena *arena; /* holds all of the above */
    gatomicrefcount references;
};

/* Reads and checks the file; reaches no service. On failure the message has every problem, one
 * a line, as `FILE:LINE: what is wrong; what would be right`. `types` ends in NULL. */
struct config *config_load(const char *path, const struct channel_type *const *types,
                           GError **error);
/* The same for UTF-8 text, as if it were in that file. */
struct config *config_parse(const char *whole, const char *path,
                            const struct channel_type *const *types, GError **error);
/* Adds a holder. Each calls config_free(), on any thread, and the last one frees it. */
struct config *config_ref(struct config *config);
void config_free(struct config *config);
DEFINE_OWNED(config)

/* By name, ignoring case; NULL if there is none. */
const struct rule *config_rule(const struct config *config, const char *name);
const struct channel *config_channel(const struct config *config, const char *name);
const struct digest *config_digest(const struct config *config, const char *name);
/* By `ledger_name`, exactly; NULL if there is none, and for NULL. */
const struct rule *config_rule_in_ledger(const struct config *config, const char *name);
const struct channel *config_channel_in_ledger(const struct config *config, const char *name);
/* What the figures are that the ledger keeps for a rule or route; a balance, if that has gone. */
enum rule_kind config_kind_in_ledger(const struct config *config, const char *origin);

/* A duration as the file spells it, such as 1h30m. */
bool config_parse_duration(const char *text, millis *length);

/* A key of alertd.conf: how it is read, its default and its bounds. Types of channel declare
 * their own keys with this. All of it is used only while a config is being loaded. */
#pragma once

#include "alertd/config/config.h"

/* Without any, a value is one line that may end in a comment. */
enum trait {
    REQUIRED = 1 << 0,
    FREE_TEXT = 1 << 1,  /* # and ; are text */
    MANY_LINES = 1 << 2, /* may be continued */
    FROM_FILE = 1 << 3,  /* may be given as KEY_file or KEY_env */
    OR_NEVER = 1 << 4,   /* `never` is FOREVER */
    OR_NONE = 1 << 5,    /* `none` leaves it unset */
    SEMICOLONS = 1 << 6, /* ; separates, so only # starts a comment */
    NO_MESSAGE = 1 << 7, /* a template that is not filled in from a message */

    SECRET = FREE_TEXT | FROM_FILE,
    LONG_TEXT = FREE_TEXT | FROM_FILE | MANY_LINES,
};

struct setting;

/* Stores the setting's value in `field`, or adds a problem and returns false. */
typedef bool value_reader(const struct setting *setting, void *field);

struct key {
    const char *name;   /* a * stands for the member of a family: level.* */
    value_reader *read; /* NULL if the section's own code reads the text */
    size_t offset;
    const char *preset; /* the default, as it would be written */
    unsigned traits;
    bool is_own; /* the field is in a channel's `settings`, not in the section's struct */
    int64_t least, most;
    const char *const *words; /* of a keyword, in the order of its enum */
    const char *example;      /* for a required key */
};

/* For the rows of a table: {NAME, READER, FIELD, DEFAULT, ...}. */
#define CHANNEL(field) .offset = offsetof(struct channel, field)
#define OWN(type, field) .is_own = true, .offset = offsetof(type, field)
#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})
#define WITHIN(low, high) .least = (low), .most = (high)
#define NEEDED(more, like) .traits = REQUIRED | (more), .example = (like)

/* One key with its value. */
struct setting {
    struct section *section;
    const struct key *key;
    const char *name;   /* as typed */
    const char *member; /* of a family: the NAME in level.NAME */
    unsigned line;
    const char *text;    /* the config's own */
    struct place place;  /* where `text` starts */
    const GArray *lines; /* NULL for a default, and for text from a file or the environment */
    bool is_good;

    /* A family's members have no field of their own, and are read into this. */
    union {
        const char *text;
        millis duration;
        const struct channel *channel;
        struct measure measure;
        struct placed_template template;
        struct channel_header header;
    } as;
};

/* NULL unless the file has it, good or bad. */
const struct setting *setting_find(const struct section *section, const char *key);
/* Adds a problem that begins with the key's name. Returns false. */
bool refuse(const struct setting *setting, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds a warning that begins with the key's name. */
void warn_of(const struct setting *setting, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A problem if `key` is set without `needed`. */
void setting_needs(const struct section *section, const char *key, const char *needed);
/* Adds the problem "[KIND NAME] has no WHAT; add EXAMPLE". */
void section_lacks(const struct section *section, const char *what, const char *example);

/* Readers. None repeats a value that could hold a secret. */

/* Into a const char *. */
value_reader read_text, read_word, read_token, read_choice, read_column, read_readable_path;
value_reader read_web_url, read_imap_url, read_host_name, read_email, read_emails;
value_reader read_country_code;
/* Into an enum, a bool, an unsigned and a millis. */
value_reader read_keyword, read_switch, read_number, read_duration;
/* `unlimited` is 0; a number counts the first alert too. */
value_reader read_reminders;
/* Into a struct placed_template. */
value_reader read_template, read_url_template, read_mailbox;
/* Into a list of const struct comparison * that ends in NULL. */
value_reader read_comparisons;
/* Into a struct channel_header, and a struct networks. */
value_reader read_header, read_networks;

struct server_url {
    const char *scheme;     /* in lower case */
    struct endpoint server; /* its port is 0 if none is written */
    const char *user, *password, *path, *query;
};

/* The parts are the config's own, and NULL where empty. False if the text is no URL. */
bool setting_split_url(const struct setting *setting, struct server_url *url);
/* The name in "Name <address>", for the config to own; NULL if there is none, or if it varies. */
const char *setting_display_name(const struct setting *setting);

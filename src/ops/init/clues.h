/* What the names and types of tables and columns suggest that they hold. For one thread. */
#pragma once

#include "alertd/store/catalogue.h"

enum clue {
    CLUE_BALANCE,
    CLUE_THRESHOLD,
    CLUE_USED,
    CLUE_QUOTA,
    CLUE_RESET,
    CLUE_CURRENCY,
    CLUE_EMAIL,
    CLUE_PHONE,
    CLUE_NAME,
    CLUE_LOCALE,
    CLUE_TIMEZONE,
    CLUE_WANTS_MAIL,
    CLUE_REFUSES_MAIL,
    CLUE_DELETED,
    CLUE_ACTIVE,
    CLUE_STATUS,
};

/* The likeliest column, and never one that may hold a secret. NULL if there is none, or no table.
 */
const struct attribute *clue_find(const struct relation *relation, enum clue clue);
/* The same for a column that tells the rows apart. */
const struct attribute *clue_find_id(const struct relation *relation);
/* 0 for a column that is not of this kind; more for a likelier one. */
int clue_strength(const struct attribute *attribute, enum clue clue);

/* What a column refers to, by a foreign key or else by a name such as user_id; or NULL. */
const struct attribute *clue_target(const struct catalogue *catalogue,
                                    const struct attribute *attribute);

enum unit {
    UNIT_UNKNOWN,
    UNIT_MINOR, /* cents, or whatever is smallest in its currency */
    UNIT_MILLI,
    UNIT_MICRO,
};

enum unit clue_unit(const struct attribute *amount);

/* Whether its rows seem to be events or copies, such as those of payments or users_backup. */
bool clue_is_record(const struct relation *relation);
/* Whether they seem to be customers, or their accounts. */
bool clue_is_accounts(const struct relation *relation);
/* Whether they seem to be the people who belong to an account. */
bool clue_is_people(const struct relation *relation);

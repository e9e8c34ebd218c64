/* Chooses the table that is likeliest to hold the accounts. */
#include "guess.h"

#include "alertd/ops/ops.h"
#include "clues.h"
#include "guess_query.h"

#define MOST_RUNNERS_UP 5

/* Looks among the tables that its rows belong to. */
static bool find_owner(const struct catalogue *catalogue, struct prospect *prospect,
                       enum clue address)
{
    const GPtrArray *attributes = prospect->relation->attributes;
    for (unsigned i = 0; i < attributes->len; i++) {
        const struct attribute *far = clue_target(catalogue, attributes->pdata[i]);
        if (!far || !clue_find(far->relation, address))
            continue;
        if (!prospect->far ||
            (clue_is_accounts(far->relation) && !clue_is_accounts(prospect->far->relation))) {
            prospect->near = attributes->pdata[i];
            prospect->far = far;
        }
    }
    return prospect->far != NULL;
}

/* Looks among the tables whose rows belong to it. */
static bool find_contacts(const struct catalogue *catalogue, struct prospect *prospect)
{
    for (unsigned i = 0; i < catalogue->relations->len; i++) {
        const struct relation *other = catalogue->relations->pdata[i];
        if (!clue_is_people(other) || !clue_find(other, CLUE_EMAIL))
            continue;
        for (unsigned j = 0; j < other->attributes->len; j++) {
            const struct attribute *near = clue_target(catalogue, other->attributes->pdata[j]);
            if (near && near->relation == prospect->relation) {
                prospect->near = near;
                prospect->far = other->attributes->pdata[j];
                return prospect->has_many_contacts = true;
            }
        }
    }
    return false;
}

static bool find_address(const struct catalogue *catalogue, struct prospect *prospect)
{
    return clue_find(prospect->relation, CLUE_EMAIL) ||
           find_owner(catalogue, prospect, CLUE_EMAIL) || find_contacts(catalogue, prospect) ||
           clue_find(prospect->relation, CLUE_PHONE) || find_owner(catalogue, prospect, CLUE_PHONE);
}

/* Fills the prospect in. Returns why it is none, or NULL. */
static const char *examine(const struct catalogue *catalogue, struct prospect *prospect)
{
    const struct relation *relation = prospect->relation;
    prospect->balance = clue_find(relation, CLUE_BALANCE);
    prospect->used = clue_find(relation, CLUE_USED);
    prospect->quota = clue_find(relation, CLUE_QUOTA);
    if (!prospect->balance &&
        (!prospect->used || !prospect->quota || prospect->used == prospect->quota))
        return "no number in it is named like a balance, or like a quota and its use";
    if (clue_is_record(relation))
        return "its name suggests records or copies, not accounts";
    if (!(prospect->id = clue_find_id(relation)))
        return "it has no key of one column that is safe to show in the log";
    if (!find_address(catalogue, prospect))
        return "no email address or phone number was found in it, or one join away";
    return NULL;
}

static int likelihood(const struct prospect *prospect)
{
    return (prospect->balance ? 3 * clue_strength(prospect->balance, CLUE_BALANCE) : 0) +
           4 * clue_is_accounts(prospect->relation) + 2 * prospect->id->is_primary +
           2 * (clue_find(prospect->relation, CLUE_THRESHOLD) != NULL) + !prospect->far;
}

static int likeliest_first(const void *left, const void *right)
{
    return likelihood(right) - likelihood(left);
}

bool guess_rule(struct draft *draft, GError **error)
{
    const GPtrArray *relations = draft->catalogue->relations;
    g_autoptr(GArray) prospects = g_array_new(false, false, sizeof(struct prospect));
    g_autoptr(GPtrArray) refusals = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < relations->len; i++) {
        struct prospect prospect = {.relation = relations->pdata[i]};
        const char *why_not = examine(draft->catalogue, &prospect);
        if (why_not)
            g_ptr_array_add(refusals,
                            g_strdup_printf("Looked at %s: %s.", prospect.relation->sql, why_not));
        else
            g_array_append_val(prospects, prospect);
    }
    if (prospects->len == 0) {
        g_ptr_array_extend_and_steal(draft->notes, g_steal_pointer(&refusals));
        return ops_fail(error, FAILURE_REFUSED, "%s",
                        relations->len ? "no table is likely to hold accounts; write the rule by "
                                         "hand, as man alertd.conf and queries.md show"
                                       : "this database has no tables; is its name right?");
    }

    g_array_sort(prospects, likeliest_first);
    const struct prospect *ranked = &g_array_index(prospects, struct prospect, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    draft_note(draft, text, "Guess: the accounts are in %s.", ranked->relation->sql);
    for (unsigned i = 1; i < MIN(prospects->len, 1 + MOST_RUNNERS_UP); i++)
        draft_note(draft, text, "They could also be in %s.", ranked[i].relation->sql);
    guess_write(draft, ranked, text);
    draft_add(draft, text->str);
    return true;
}

/* Where a ledger is, which tells it from a copy. See ledger.h. */
#pragma once

#include "alertd/store/ledger.h"

/* A hash of the cluster, the database's name and the schema's. A standby has its primary's, and so
 * has a dump that is restored where it was made. */
struct place_tag {
    char text[13];
};

struct ledger_place {
    struct place_tag tag;
    char server[32]; /* tells apart the servers of one cluster, and changes at a restart */
    char database[64];
};

/* Needs no ledger yet, and writes nothing. */
bool ledger_locate(struct ledger *ledger, struct ledger_place *place, GError **error);
/* Records where the ledger is, and gives where it was before; empty if it has never moved. */
bool ledger_note_place(struct ledger *ledger, struct place_tag tag, struct place_tag *parent,
                       GError **error);

/* A libcurl handle that keeps one connection open and obeys a deadline, for any protocol.
 * One thread at a time. */
#pragma once

#include "alertd/sender/sender.h"

#include <curl/curl.h>

struct transfer {
    CURL *curl; /* for the protocol's own options */

    CURLM *multi;
    curl_socket_t kept; /* the connection that the last run left open */
    char cause[CURL_ERROR_SIZE];
};

/* Fails unless `ca_file` is NULL or holds certificates. */
bool transfer_check_ca_file(const char *ca_file, GError **error);

/* Speaks only `protocols`, such as "http,https". Verifies TLS against `ca_file` alone, or against
 * the system's authorities if it is NULL. */
struct transfer *transfer_new(const char *protocols, const char *ca_file);
void transfer_free(struct transfer *transfer);
DEFINE_OWNED(transfer)

/* As curl_easy_perform(), but gives CURLE_OPERATION_TIMEDOUT at the deadline or once stopped. */
CURLcode transfer_run(struct transfer *transfer, struct deadline deadline);

/* Why the last run ended in `code`. Names the host at most, never the rest of the URL. */
const char *transfer_cause(const struct transfer *transfer, CURLcode code);
/* The config key to look at when `code` kept a request from leaving. */
const char *transfer_key(CURLcode code);

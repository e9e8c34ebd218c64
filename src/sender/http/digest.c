#include "digest.h"

struct digest hmac(const void *key, size_t key_length, const char *text)
{
    struct digest digest;
    gsize length = sizeof digest.bytes;
    g_autoptr(GHmac) state = g_hmac_new(G_CHECKSUM_SHA256, key, key_length);
    g_hmac_update(state, (const guchar *)text, -1);
    g_hmac_get_digest(state, digest.bytes, &length);
    return digest;
}

char *hmac_hex(const void *key, size_t key_length, const char *text)
{
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, key, key_length, text, -1);
}

char *sha256_hex(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

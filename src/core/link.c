/* A token is base64url of AES-SIV (RFC 5297): the 16-byte tag, then the encrypted fields, each of
 * which ends in NUL. Links that were sent must keep working, so fields may only be appended. */
#include "alertd/core/link.h"

#include <glib.h>
#include <openssl/evp.h>
#include <string.h>

#define TAG_BYTES 16
#define LEAST_FIELDS 4
#define TOKEN_MAX 8192

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER, EVP_CIPHER_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

/* In place. Writes the tag when it encrypts, and checks it when it decrypts. */
static bool run_cipher(const struct link_key *key, bool encrypts, guint8 *sealed, size_t size)
{
    g_autoptr(EVP_CIPHER) cipher = EVP_CIPHER_fetch(NULL, "AES-128-SIV", NULL);
    g_autoptr(EVP_CIPHER_CTX) context = EVP_CIPHER_CTX_new();
    guint8 *text = sealed + TAG_BYTES;
    int length;
    return EVP_CipherInit_ex2(context, cipher, key->bytes, NULL, encrypts, NULL) &&
           (encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES, sealed)) &&
           EVP_CipherUpdate(context, text, &length, text, (int)(size - TAG_BYTES)) &&
           EVP_CipherFinal_ex(context, text, &length) &&
           (!encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, sealed));
}

static char *encode(const guint8 *bytes, size_t size)
{
    char *text = g_base64_encode(bytes, size);
    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

char *link_url(const struct link_key *key, const char *public_url, struct link link)
{
    const char *fields[] = {link.channel, link.address, link.account,
                            link.locale,  link.topic,   link.brand};
    g_autoptr(GByteArray) sealed = g_byte_array_set_size(g_byte_array_new(), TAG_BYTES);
    size_t count = G_N_ELEMENTS(fields);
    while (count > LEAST_FIELDS && !fields[count - 1])
        count--;
    for (size_t i = 0; i < count; i++) {
        const char *field = fields[i] ? fields[i] : "";
        g_byte_array_append(sealed, (const guint8 *)field, (guint)strlen(field) + 1);
    }
    if (!run_cipher(key, true, sealed->data, sealed->len))
        g_error("OpenSSL has no AES-SIV");
    g_autofree char *token = encode(sealed->data, sealed->len);
    return g_strconcat(public_url, LINK_PATH, token, NULL);
}

char *link_open(const struct link_key *key, const char *token, struct link *link)
{
    size_t length = strlen(token);
    if (length > TOKEN_MAX)
        return NULL;
    g_autofree char *padded = g_strdup_printf("%s%.*s", token, (int)(-length % 4), "===");
    gsize size;
    g_autofree guint8 *sealed =
        g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &size);
    /* The decoder skips what it does not know, so other spellings would open too. */
    g_autofree char *spelling = encode(sealed, size);
    if (size <= TAG_BYTES || !g_str_equal(spelling, token) || !run_cipher(key, false, sealed, size))
        return NULL;

    const char **fields[] = {&link->channel, &link->address, &link->account,
                             &link->locale,  &link->topic,   &link->brand};
    const char *field = (const char *)sealed + TAG_BYTES;
    const char *end = (const char *)sealed + size;
    *link = (struct link){0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && field < end; i++, field += strlen(field) + 1)
        *fields[i] = *field ? field : NULL;
    return (char *)g_steal_pointer(&sealed);
}

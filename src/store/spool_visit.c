#include "alertd/store/spool.h"

#include "alertd/base/thread.h"

/* What the threads share. */
struct visit {
    page_visitor *visitor;
    pthread_mutex_t lock; /* for the rest */
    struct spool *spool;
    bool has_ended;
    GError *failure;
};

struct visitor {
    struct visit *visit;
    void *context;
    pthread_t thread;
};

/* Copies the next page, since the spool reuses its buffer. False at the end. */
static bool take_page(struct visit *visit, GByteArray *block)
{
    g_byte_array_set_size(block, 0);
    pthread_mutex_lock(&visit->lock);
    bool goes_on = !visit->has_ended && !visit->failure;
    const GPtrArray *page = goes_on ? spool_read(visit->spool, &visit->failure) : NULL;
    for (guint i = 0; page && i < page->len; i++)
        g_byte_array_append(block, page->pdata[i], ((const struct account *)page->pdata[i])->size);
    visit->has_ended = block->len == 0;
    pthread_mutex_unlock(&visit->lock);
    return block->len > 0;
}

static void *visit_pages(void *argument)
{
    const struct visitor *own = argument;
    struct visit *visit = own->visit;
    g_autoptr(GByteArray) block = g_byte_array_new();
    g_autoptr(GPtrArray) page = g_ptr_array_new();
    g_autoptr(GError) failure = NULL;
    while (!failure && take_page(visit, block)) {
        accounts_in_block(block, page);
        visit->visitor(own->context, page, &failure);
    }
    pthread_mutex_lock(&visit->lock);
    if (!visit->failure)
        visit->failure = g_steal_pointer(&failure);
    pthread_mutex_unlock(&visit->lock);
    return NULL;
}

bool spool_visit(struct spool *spool, page_visitor *visitor, void *const *contexts, size_t count,
                 GError **error)
{
    struct visit visit = {visitor, PTHREAD_MUTEX_INITIALIZER, .spool = spool};
    struct visitor *others = g_new(struct visitor, count);
    for (size_t i = 1; i < count; i++) {
        others[i] = (struct visitor){.visit = &visit, .context = contexts[i]};
        others[i].thread = thread_start("pages", visit_pages, &others[i]);
    }
    visit_pages(&(struct visitor){.visit = &visit, .context = contexts[0]});
    for (size_t i = 1; i < count; i++)
        pthread_join(others[i].thread, NULL);
    g_free(others);
    if (visit.failure)
        g_propagate_error(error, visit.failure);
    return !visit.failure;
}

/* Signing in and out, and what else a browser keeps. */
#pragma once

#include "page.h"

/* Sets the exchange's `access` from its cookie. Otherwise asks for the token. */
bool session_resume(struct exchange *exchange);
/* `complaint` is about the last try, or NULL. */
void session_ask_for_token(struct page *page, unsigned status, const char *complaint);

/* Whether the browser says that another site's page made the request. */
bool session_is_foreign(const struct exchange *exchange);
/* Whether the form's fields come from a page of this session. */
bool session_sent_form(const struct exchange *exchange);

/* Steps for forms. */
exchange_step session_sign_in, session_sign_out, session_choose_language;
/* Leads back to the form's page, with `done` in DONE_COOKIE. */
void session_confirm(struct exchange *exchange, const char *done);

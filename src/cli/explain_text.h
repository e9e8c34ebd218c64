/* An explanation as one screen of text, on standard output. */
#pragma once

#include "alertd/ops/explain.h"

void print_explanation(const struct explanation *explanation);

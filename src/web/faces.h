/* What each of the two ports offers. */
#pragma once

#include "listener.h"

extern const struct face operator_face, public_face;

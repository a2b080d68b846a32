#pragma once

#include <optional>

#include "erelong/logs/question.h"
#include "logs/asking/channels.h"

namespace erelong::asking {

/// Fills in the cumulant and the continuation of a question in words.
void compile(Question& question, const Channels& channels);

/// Throws InputError unless a raw GVF reads only what the rows hold.
void check_raw(const Gvf& gvf, const Channels& channels);

}  // namespace erelong::asking

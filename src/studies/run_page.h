#pragma once

#include <string>

#include "erelong/studies/training.h"

namespace erelong {

/// The HTML report of a run: its curves, maps of what the agent believes, and its settings.
std::string run_page(const Training& training);

}  // namespace erelong

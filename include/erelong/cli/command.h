#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace erelong {

struct Catalog;

/// Runs the `erelong` command (docs/command.md) on the arguments that follow the program's name.
/// It throws nothing, and returns the exit status: 0 for success, 2 for bad usage or input, 3 when
/// something diverged, and 1 otherwise.
int run_command(const std::vector<std::string>& arguments);
/// The same, with results going to `out` and notes to `err`.
int run_command(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err);
/// The same, with more environments, agents or studies than those built in.
int run_command(const std::vector<std::string>& arguments, Catalog catalog);

}  // namespace erelong

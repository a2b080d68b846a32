#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include <utility>

#include "erelong/linear/horde.h"
#include "threads.h"

namespace erelong::python {

/// A rule, or its text.
using RuleArgument = std::optional<std::variant<Rule, std::string>>;

inline std::optional<Rule> to_rule(const RuleArgument& given) {
  if (!given) return {};
  const auto* const text = std::get_if<std::string>(&*given);
  return text != nullptr ? parse_rule(*text) : std::get<Rule>(*given);
}

struct SharedHorde {
  explicit SharedHorde(Horde made) : horde(std::move(made)), warned(horde.diverged().size()) {}

  Horde horde;
  std::size_t warned;
  bool busy = false;
};

class HordeLease {
 public:
  explicit HordeLease(SharedHorde& shared) : shared_(shared), lease_(shared.busy, "Horde") {}
  HordeLease(const HordeLease&) = delete;
  HordeLease& operator=(const HordeLease&) = delete;
  ~HordeLease() { shared_.warned = shared_.horde.diverged().size(); }

  Horde* operator->() const { return &shared_.horde; }
  Horde& operator*() const { return shared_.horde; }

  void warn_of_new_divergence() const;

 private:
  SharedHorde& shared_;
  Lease lease_;
};

}  // namespace erelong::python

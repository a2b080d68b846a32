#pragma once

#include <utility>

#include "erelong/linear/horde.h"
#include "threads.h"

namespace erelong::python {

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

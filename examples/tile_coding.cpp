// Shows how tile coding generalises: the nearer two points are, the more features they share.

#include <erelong/erelong.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <vector>

int main() {
  const erelong::FeatureMap map = erelong::TileCoding{.low = {0, 900}, .high = {100, 1100}};
  erelong::FeatureBuffer buffer = map.buffer();
  const auto active_at = [&](float celsius, float millibars) {
    const std::array x = {celsius, millibars};
    map.check(x, "x");
    const auto indexes = map.encode(x, {}, buffer).indexes;
    return std::vector(indexes.begin(), indexes.end());
  };

  std::cout << to_string(map) << '\n';
  for (const float celsius : {20.0F, 22.0F, 26.0F, 35.0F}) {
    std::vector<int> shared;
    std::ranges::set_intersection(active_at(20, 1000), active_at(celsius, 1000),
                                  std::back_inserter(shared));
    std::cout << "20 and " << celsius << " degrees share " << shared.size() << " features\n";
  }
}

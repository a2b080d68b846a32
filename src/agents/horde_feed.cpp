#include "erelong/agents/horde_feed.h"

namespace erelong {

Horde make_horde(std::vector<Gvf> gvfs, const Space& space, std::optional<Rule> rule,
                 bool fixed_behaviour) {
  const FeatureMap features = features_of(space);
  HordeOptions options{.signals = space.signals, .actions = space.actions};
  if (fixed_behaviour) {
    // Each weight needs its share of the steps, and values must spread over as many places.
    const double places = static_cast<double>(features.size()) / features.active();
    options.settling = 10 * space.actions * places * places;
  } else {
    options.off_policy_rule = Retrace();
  }
  return {std::move(gvfs), features, rule, std::move(options)};
}

HordeFeed::HordeFeed(Horde& horde, const Space& space)
    : horde_(&horde), pieces_(space.copies > 1 ? space.copies : 0, Tape(space)) {}

void HordeFeed::operator()(std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (pieces_.empty()) {
      horde_->learn(step.transition);
      continue;
    }
    Tape& piece = pieces_[step.copy];
    piece.push(step.transition);
    if (piece.size() == kPiece || step.transition.ending != Ending::continues) learn(piece);
  }
}

void HordeFeed::flush() {
  for (Tape& piece : pieces_) learn(piece);
}

void HordeFeed::learn(Tape& piece) {
  for (std::size_t i = 0; i < piece.size(); ++i) {
    Transition transition = piece[i];
    if (i + 1 == piece.size() && transition.ending == Ending::continues) {
      transition.ending = Ending::truncated;
    }
    horde_->learn(transition);
  }
  piece.clear();
}

}  // namespace erelong

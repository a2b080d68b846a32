#pragma once

#include <cstddef>
#include <string>

#include "erelong/report/recorder.h"

namespace erelong::report {

/// The most that `encode_tracks` gives for a recorder that holds no more than `most_points`.
inline constexpr std::size_t kMaxTrackBytes = 3'600'000;

/// An even number.
std::size_t most_points(std::size_t signals, std::size_t questions);

/// The recorded numbers in base64, as page/data.js reads them.
///
/// First come the points' rows and times as doubles and their cuts as bytes. Then for each signal,
/// a track of its extremes and a byte of alarms for each point; then a track for each question. A
/// track is a run of blocks of up to 64 points: two doubles for the block's range, and a byte for
/// each number's place in it, with 255 for NaN. So a wild value coarsens only its own block.
std::string encode_tracks(const Recorder& recorder);

}  // namespace erelong::report

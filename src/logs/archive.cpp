#include "logs/archive.h"

#include "erelong/base/error.h"

namespace erelong::logs {

Archive::Archive(const Checkpoint& checkpoint, const std::string& name)
    : reading_(true),
      numbers_left_(checkpoint.tensor<double>(name + ".numbers")),
      bytes_left_(checkpoint.tensor<std::int32_t>(name + ".bytes")) {}

void Archive::put(Checkpoint& checkpoint, const std::string& name) const {
  checkpoint.put_tensor<double>(name + ".numbers", numbers_);
  checkpoint.put_tensor<std::int32_t>(name + ".bytes", bytes_);
}

void Archive::expect(bool sound) {
  if (!sound) throw CheckpointError("the checkpoint holds a state that erelong did not write");
}

void Archive::carry(double& number) {
  if (!reading_) {
    numbers_.push_back(number);
    return;
  }
  expect(!numbers_left_.empty());
  number = numbers_left_.front();
  numbers_left_ = numbers_left_.subspan(1);
}

void Archive::carry_whole(std::int64_t& number, std::int64_t low, std::int64_t high) {
  auto real = static_cast<double>(number);
  carry(real);
  expect(real >= static_cast<double>(low) && real <= static_cast<double>(high));
  number = static_cast<std::int64_t>(real);
}

void Archive::carry(std::string& text) {
  std::size_t size = text.size();
  bounded<std::size_t>(size, 0, reading_ ? bytes_left_.size() : size);
  if (!reading_) {
    for (const char letter : text) bytes_.push_back(static_cast<unsigned char>(letter));
    return;
  }
  text.clear();
  for (const std::int32_t byte : bytes_left_.first(size)) text += static_cast<char>(byte);
  bytes_left_ = bytes_left_.subspan(size);
}

}  // namespace erelong::logs

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <limits>

#include "base/helpers.h"
#include "erelong/base/atomic_file.h"
#include "erelong/base/checkpoint.h"
#include "erelong/base/error.h"

namespace erelong {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

void replace(const fs::path& path, const std::string& bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

TEST(AtomicFile, OldContentsStayUntilTheCommit) {
  const TemporaryFolder folder;
  write_file(folder / "f", "old");
  AtomicFile file(folder / "f");
  file.write("ne");
  file.flush();
  EXPECT_EQ(read_file(folder / "f"), "old");
  file.write("w");
  file.commit();
  EXPECT_EQ(read_file(folder / "f"), "new");
  EXPECT_EQ(folder.entries(), 1);
  EXPECT_THROW(file.write("more"), FileError);
}

TEST(AtomicFile, WithoutACommitNothingIsLeft) {
  const TemporaryFolder folder;
  AtomicFile(folder / "f").write("never");
  EXPECT_EQ(folder.entries(), 0);
}

TEST(AtomicFile, AFullDiskLeavesTheOldFileWhole) {
  const TemporaryFolder folder;
  write_file(folder / "f", "old");
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  for (const int size : {2000, 200'000}) {
    EXPECT_THROW(replace(folder / "f", std::string(size, 'x')), FileError);
  }
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read_file(folder / "f"), "old");
  EXPECT_EQ(folder.entries(), 1);
}

TEST(AtomicFile, PermissionsAreTheOldFilesOrElseTheUsual) {
  const TemporaryFolder folder;
  write_file(folder / "plain", "");
  replace(folder / "f", "old");
  EXPECT_EQ(fs::status(folder / "f").permissions(), fs::status(folder / "plain").permissions());
  fs::permissions(folder / "f", fs::perms{0640});
  replace(folder / "f", "new");
  EXPECT_EQ(fs::status(folder / "f").permissions(), fs::perms{0640});
}

TEST(AtomicFile, LinksAreFollowedEvenToNothing) {
  const TemporaryFolder folder;
  fs::create_symlink("second", folder / "first");
  fs::create_symlink("target", folder / "second");
  for (const char* contents : {"old", "new"}) {
    replace(folder / "first", contents);
    EXPECT_TRUE(fs::is_symlink(folder / "first"));
    EXPECT_EQ(read_file(folder / "target"), contents);
  }
}

TEST(AtomicFile, AFifoIsWrittenDirectly) {
  const TemporaryFolder folder;
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  const int reader = ::open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  replace(folder / "pipe", "abc");
  std::array<char, 8> got{};
  EXPECT_EQ(::read(reader, got.data(), got.size()), 3);
  ::close(reader);
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(AtomicFile, AnOpenDescriptorIsAppendedTo) {
  const TemporaryFolder folder;
  write_file(folder / "f", "old ");
  const int descriptor = ::open((folder / "f").c_str(), O_WRONLY | O_APPEND);
  replace("/dev/fd/" + std::to_string(descriptor), "new");
  ::close(descriptor);
  EXPECT_EQ(read_file(folder / "f"), "old new");
}

TEST(AtomicFile, APathThatCannotBeWrittenIsRefusedAtOnce) {
  const TemporaryFolder folder;
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT([&] { AtomicFile(folder / "no/f"); }, throws<FileError>("no/f: No such file"));
  EXPECT_THAT([&] { AtomicFile(folder / ""); }, throws<FileError>("Is a directory"));
  EXPECT_THAT([&] { AtomicFile(folder / "loop"); }, throws<FileError>("symbolic links"));
  EXPECT_THAT([&] { AtomicFile(""); }, throws<FileError>("No such file"));
}

Checkpoint sample() {
  Checkpoint checkpoint("sample");
  checkpoint.put_text("note", "γ \"quoted\"\n");
  checkpoint.put_integer("steps", std::numeric_limits<std::int64_t>::min());
  checkpoint.put_tensor<float>("a", std::array{1.0F, 2.0F, 3.0F}, {3, 1});
  checkpoint.put_tensor("b", std::vector{0.1});
  checkpoint.put_tensor("c", std::vector<std::int32_t>{});
  checkpoint.put_tensor("d", std::vector<std::int64_t>{-7});
  return checkpoint;
}

std::string with_header(const std::string& header, const std::string& data = "") {
  std::string bytes(8, '\0');
  const std::uint64_t length = header.size();
  std::memcpy(bytes.data(), &length, bytes.size());
  return bytes + header + data;
}

auto loading(const std::string& bytes) {
  return [bytes] { Checkpoint::from_bytes(bytes); };
}

TEST(Checkpoint, EverythingComesBackFromAFile) {
  const TemporaryFolder folder;
  sample().save(folder / "m");
  const Checkpoint loaded = Checkpoint::load(folder / "m");
  EXPECT_EQ(loaded.kind(), "sample");
  EXPECT_EQ(loaded.texts(), sample().texts());
  constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
  EXPECT_EQ(loaded.integer("steps", kLeast, 0), kLeast);
  EXPECT_EQ(loaded.tensor<float>("a", 3)[2], 3);
  EXPECT_THAT(loaded.tensors().at("a").shape, ElementsAre(3, 1));
  EXPECT_EQ(loaded.tensor<double>("b", 1)[0], 0.1);
  EXPECT_TRUE(loaded.tensor<std::int32_t>("c").empty());
  EXPECT_EQ(loaded.tensor<std::int64_t>("d", 1)[0], -7);
  EXPECT_EQ(loaded.to_bytes(), read_file(folder / "m"));
}

TEST(Checkpoint, VersionOneIsWrittenAndReadAsItWasReleased) {
  const std::string released = with_header(
      R"({"__metadata__":{"erelong.checksum":"7b3f736379e3f420","erelong.format_version":"1",)"
      R"("erelong.kind":"sample","n":"7"},"w":{"dtype":"I32","shape":[1],"data_offsets":[0,4]}}      )",
      "abcd");
  Checkpoint checkpoint("sample");
  checkpoint.put_integer("n", 7);
  checkpoint.put_tensor("w", std::vector<std::int32_t>{0x64636261});
  EXPECT_EQ(checkpoint.to_bytes(), released);
  EXPECT_EQ(Checkpoint::from_bytes(released).integer("n", 0, 9), 7);
}

TEST(Checkpoint, AMovedTensorIsNotCopied) {
  std::vector<float> weights(100);
  const float* storage = weights.data();
  Checkpoint checkpoint("sample");
  checkpoint.put_tensor("w", std::move(weights));
  EXPECT_EQ(checkpoint.tensor<float>("w").data(), storage);
}

TEST(Checkpoint, ACutAnywhereIsCalledACut) {
  const std::string bytes = sample().to_bytes();
  EXPECT_THAT(loading(""), throws<CheckpointError>("is empty"));
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_THAT(loading(bytes.substr(0, size)), throws<CheckpointError>("cut short")) << size;
  }
}

TEST(Checkpoint, EveryChangedBitIsRefused) {
  const std::string bytes = sample().to_bytes();
  const std::size_t version = bytes.find(R"("1")") + 1;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    // A larger length looks like a cut, and a larger version like a newer file.
    const char* verdict = at < 8 || at == version ? "" : "was altered";
    for (int bit = 0; bit < 8; ++bit) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(changed[at] ^ (1 << bit));
      EXPECT_THAT(loading(changed), throws<CheckpointError>(verdict)) << at << " " << bit;
    }
  }
  EXPECT_THAT(loading(bytes + '\0'), throws<CheckpointError>("was altered"));
}

TEST(Checkpoint, ANewerVersionIsCalledNewerWhateverElseDiffers) {
  const std::string header = R"({"x": 3, "__metadata__": {"erelong.format_version": "12"}})";
  EXPECT_THAT(loading(with_header(header, "?")), throws<CheckpointError>("12, which is newer"));
}

TEST(Checkpoint, OtherFilesAreCalledForeign) {
  for (const std::string& bytes :
       {std::string("time,heat\n0,1.5\n"), std::string(200, '\0'), with_header("{}"),
        with_header(R"({"__metadata__":{"format":"pt"}})"),
        with_header(std::string(20'000, '[') + std::string(20'000, ']'))}) {
    EXPECT_THAT(loading(bytes), throws<CheckpointError>("is not an erelong checkpoint"));
  }
}

TEST(Checkpoint, AHugeTensorIsRefusedBeforeItIsAllocated) {
  const std::string start =
      R"({"__metadata__":{"erelong.format_version":"1","erelong.kind":""},"w":{"dtype":"F32",)";
  EXPECT_THAT(
      loading(with_header(start + R"("shape":[1000000000000],"data_offsets":[0,4000000000000]}})")),
      throws<CheckpointError>("cut short"));
  EXPECT_THAT(
      loading(with_header(start + R"("shape":[4294967296,4294967296],"data_offsets":[0,0]}})")),
      throws<CheckpointError>("header is not valid"));
}

TEST(Checkpoint, MessagesNameTheFileAndTheEntry) {
  const TemporaryFolder folder;
  const std::string path = folder / "m";
  EXPECT_THAT([&] { Checkpoint::load(path); }, throws<FileError>(path));
  EXPECT_THAT([&] { Checkpoint::load(folder / ""); }, throws<FileError>("Is a directory"));
  write_file(path, "");
  EXPECT_THAT([&] { Checkpoint::load(path); }, throws<CheckpointError>(path + " is empty"));
  sample().save(path);
  const Checkpoint loaded = Checkpoint::load(path);
  EXPECT_THAT([&] { loaded.expect_kind("horde"); },
              throws<CheckpointError>(path + " holds a sample, not a horde"));
  EXPECT_THAT([&] { return loaded.text("z"); }, throws<CheckpointError>(R"("z" is missing)"));
  EXPECT_THAT([&] { return loaded.integer("steps", 0, 9); }, throws<CheckpointError>("[0, 9]"));
  EXPECT_THAT([&] { return loaded.tensor<double>("a"); }, throws<CheckpointError>("another type"));
  EXPECT_THAT([&] { return loaded.tensor<float>("a", 4); }, throws<CheckpointError>("3 numbers"));
}

TEST(Checkpoint, WhatCannotBeSavedIsRefusedAndTheOldFileKept) {
  const TemporaryFolder folder;
  write_file(folder / "m", "old");
  Checkpoint checkpoint("sample");
  EXPECT_THROW(checkpoint.put_text("erelong.kind", "x"), InputError);
  EXPECT_THROW(checkpoint.put_tensor("w", std::vector<float>(3), {2, 2}), InputError);
  checkpoint.put_text("unit", "\xb0");
  EXPECT_THAT([&] { checkpoint.save(folder / "m"); }, throws<InputError>("not UTF-8"));
  EXPECT_EQ(read_file(folder / "m"), "old");
}

}  // namespace
}  // namespace erelong

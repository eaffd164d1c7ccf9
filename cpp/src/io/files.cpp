// Reading files, and writing them whole or not at all.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>

#include "driftgp/storage.hpp"
#include "io/envelope.hpp"
#include "support/message.hpp"

namespace driftgp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t block = 1 << 16;  // Bytes in one call, a count that every system takes.

/// The result of a system call, which is tried again if a signal cuts it short.
auto checked(auto&& call) {
  for (;;) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category());
  }
}

#ifdef _WIN32
int open_file(const fs::path& path, int flags) {
  return _wopen(path.c_str(), flags | O_BINARY | O_NOINHERIT, _S_IREAD | _S_IWRITE);
}
int sync_file(int descriptor) { return _commit(descriptor); }
int own_stream(const fs::path&) { return -1; }
#else
int open_file(const fs::path& path, int flags) {
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}
int sync_file(int descriptor) { return fsync(descriptor); }

/// Standard output, standard error or the N of /dev/fd/N, if `path` leads to that stream.
int own_stream(const fs::path& path) {
  struct stat named, stream;
  if (stat(path.c_str(), &named) != 0) return -1;
  const bool numbered = path.parent_path().filename() == "fd";
  for (const int descriptor : {numbered ? std::atoi(path.filename().c_str()) : 1, 1, 2}) {
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == named.st_dev &&
        stream.st_ino == named.st_ino)
      return descriptor;
  }
  return -1;
}
#endif

struct File {
  File(const fs::path& path, int flags)
      : descriptor(checked([&] { return open_file(path, flags); })) {}
  File(const File&) = delete;
  ~File() { close(descriptor); }

  const int descriptor;
};

void write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    content.remove_prefix(checked(
        [&] { return write(descriptor, content.data(), std::min(content.size(), block)); }));
  }
}

void replace(fs::path target, const fs::file_status& old, std::string_view content) {
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  if (fs::exists(old)) {  // Renaming over a protected file would not ask.
    using enum fs::perms;
    if ((old.permissions() & (owner_write | group_write | others_write)) == none)
      throw std::system_error(EACCES, std::generic_category());
    const File writable(target, O_WRONLY);
  }
  std::random_device random;
  const fs::path draft = target.parent_path() / detail::message(".driftgp-", random(), random());
  std::optional<File> file(std::in_place, draft, O_WRONLY | O_CREAT | O_EXCL);
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    write_all(file->descriptor, content);
    checked([&] { return sync_file(file->descriptor); });
    file.reset();  // Windows renames and removes only what is closed.
    fs::rename(draft, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

/// Stops early in a file that is not ours, which may be a recording of any size.
std::string read_saved(const fs::path& path) try {
  const File file(path, O_RDONLY);
  std::string content;
  for (bool more = true; more;) {
    const std::size_t size = content.size();
    content.resize(size + block);
    const auto count = checked([&] { return read(file.descriptor, &content[size], block); });
    content.resize(size + count);
    more = count > 0 && (content.size() < block || content.starts_with(detail::io::signature));
  }
  return content;
} catch (const std::system_error& error) {
  throw fs::filesystem_error("cannot read", path, error.code());
}

}  // namespace

void write_whole(const fs::path& path, std::string_view content) try {
  if (const int stream = own_stream(path); stream >= 0) return write_all(stream, content);
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old))
    return write_all(File(path, O_WRONLY).descriptor, content);
  replace(path, old, content);
} catch (const std::system_error& error) {
  throw fs::filesystem_error("cannot write", path, error.code());
}

void save(const Saveable& result, const fs::path& path, const Labels& labels) {
  write_whole(path, to_bytes(result, labels));
}

Saved load(const fs::path& path) {
  const std::u8string name = path.u8string();
  return from_bytes(read_saved(path), std::string(name.begin(), name.end()));
}

}  // namespace driftgp

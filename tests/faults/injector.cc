// Counts a process's steps, which are its changes to local files and its messages to servers, and makes one go wrong.
// LADLE_FAULT is "KIND STEP". On a normal exit, the file LADLE_STEPS gets a letter for each step: f for a file's, m for
// a message.

#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

constexpr long kMostSteps = 1 << 16;

std::atomic<long> steps = 0;
std::array<char, kMostSteps> letters;
std::atomic<bool> is_disk_full = false;
std::atomic<int> stalled_socket = -1;

// Returns the kind of fault if this is its step.
std::string_view step(char letter) {
  const long number = steps++;
  if (number < kMostSteps) letters[number] = letter;
  const char* fault = std::getenv("LADLE_FAULT");
  const char* space = fault ? std::strchr(fault, ' ') : nullptr;
  if (!space || std::strtol(space, nullptr, 10) != number) return "";
  const std::string_view kind(fault, space);
  if (kind == "kill") kill(getpid(), SIGKILL);
  if (kind == "interrupt") kill(getpid(), SIGINT);
  if (kind == "full") is_disk_full = true;
  return kind;
}

template <typename Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool is_file(int descriptor) {
  struct stat status{};
  return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// Sets errno if the change must fail.
bool refuses_change(bool needs_space) {
  const bool is_broken = step('f') == "error";
  if (!is_broken && !(needs_space && is_disk_full)) return false;
  errno = is_broken ? EIO : ENOSPC;
  return true;
}

[[gnu::destructor]] void write_steps() {
  const char* path = std::getenv("LADLE_STEPS");
  FILE* file = path ? std::fopen(path, "w") : nullptr;
  if (!file) return;
  std::fwrite(letters.data(), 1, std::min(steps.load(), kMostSteps), file);
  std::fclose(file);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names.
extern "C" {

int mkdir(const char* path, mode_t mode) noexcept {
  const bool is_new = access(path, F_OK) != 0;
  return is_new && refuses_change(true) ? -1 : original<int(const char*, mode_t)>("mkdir")(path, mode);
}

int rename(const char* from, const char* to) noexcept {
  return refuses_change(false) ? -1 : original<int(const char*, const char*)>("rename")(from, to);
}

int unlink(const char* path) noexcept {
  return refuses_change(false) ? -1 : original<int(const char*)>("unlink")(path);
}

int unlinkat(int directory, const char* path, int flags) noexcept {
  return refuses_change(false) ? -1 : original<int(int, const char*, int)>("unlinkat")(directory, path, flags);
}

int fsync(int file) { return refuses_change(false) ? -1 : original<int(int)>("fsync")(file); }

ssize_t write(int file, const void* bytes, size_t size) {
  return is_file(file) && refuses_change(true)
             ? -1
             : original<ssize_t(int, const void*, size_t)>("write")(file, bytes, size);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return refuses_change(true)
             ? -1
             : original<ssize_t(int, const void*, size_t, off64_t)>("pwrite64")(file, bytes, size, offset);
}

// The C library that ladle is built against has no function for renameat2.
long syscall(long number, ...) noexcept {
  constexpr long kRenameAt2 = 316;
  std::array<long, 6> arguments{};
  va_list list;
  va_start(list, number);
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  if (number == kRenameAt2 && refuses_change(false)) return -1;
  return original<long(long, ...)>("syscall")(number, arguments[0], arguments[1], arguments[2], arguments[3],
                                              arguments[4], arguments[5]);
}

ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  const std::string_view kind = step('m');
  if (kind == "stall") stalled_socket = socket;
  if (socket == stalled_socket) return static_cast<ssize_t>(size);
  if (kind == "cut") shutdown(socket, SHUT_RDWR);
  const ssize_t sent = original<ssize_t(int, const void*, size_t, int)>("send")(socket, bytes, size, flags);
  // The server acts on the message, and its answer is lost.
  if (kind == "deaf") shutdown(socket, SHUT_RDWR);
  return sent;
}

int close(int descriptor) {
  if (descriptor == stalled_socket) stalled_socket = -1;
  return original<int(int)>("close")(descriptor);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#pragma once

#include <cstddef>

namespace ladle {

// Our own handle on a client library's socket, which stays valid when the library closes its one.
class Socket {
 public:
  explicit Socket(int descriptor);
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // Makes every wait on the socket end, in any thread.
  void shut_down() const;

  // Call with the size of each row of a long result. A reader that has caught up with the server would be woken for
  // every few kilobytes, at a cost to both; this naps instead, and lets rows pile up.
  void pace(size_t bytes) {
    unpaced_bytes_ += bytes;
    if (unpaced_bytes_ >= kPaceBytes) nap_if_caught_up();
  }

 private:
  static constexpr size_t kPaceBytes = 24 << 10;

  void nap_if_caught_up();

  int descriptor_;
  size_t unpaced_bytes_ = 0;
};

}  // namespace ladle

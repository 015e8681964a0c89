#include "core/interrupt.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

namespace ladle {
namespace {

struct State {
  std::atomic<bool> interrupted = false;
  std::atomic<int> commits_running = 0;
  std::mutex mutex;
  std::list<std::function<void()>> actions;
};

// Never destroyed: the signal thread outlives main.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

void run_actions() {
  const std::scoped_lock lock(state().mutex);
  if (state().commits_running > 0) return;
  for (const auto& action : state().actions) action();
}

}  // namespace

void handle_interrupts() {
  // A closed socket or a file-size limit must surface as the error of the write that met it.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    for (int signal = 0; sigwait(&signals, &signal) == 0;) {
      if (state().interrupted.exchange(true) && state().commits_running == 0) std::_Exit(EXIT_FAILURE);
      // Cancelling may itself block on a dead server, and must not hold up the second signal.
      std::thread(run_actions).detach();
    }
  }).detach();
}

bool interrupted() { return state().interrupted.load(std::memory_order_relaxed) && state().commits_running == 0; }

void throw_if_interrupted() {
  if (interrupted()) fail("interrupted");
}

void clear_interrupt() { state().interrupted = false; }

OnInterrupt::OnInterrupt(std::function<void()> action) {
  const std::scoped_lock lock(state().mutex);
  registration_ = state().actions.insert(state().actions.end(), std::move(action));
}

OnInterrupt::~OnInterrupt() {
  const std::scoped_lock lock(state().mutex);
  state().actions.erase(registration_);
}

Uninterruptible::Uninterruptible() {
  const std::scoped_lock lock(state().mutex);
  throw_if_interrupted();
  ++state().commits_running;
}

Uninterruptible::~Uninterruptible() { --state().commits_running; }

}  // namespace ladle

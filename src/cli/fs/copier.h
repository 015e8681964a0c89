#pragma once

#include <atomic>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "cli/fs/call.h"

namespace ladle::fs {

// A file or directory that grows under a hidden name beside its target, and is removed unless it is published.
class Arrival {
 public:
  explicit Arrival(Location target);
  ~Arrival();
  Arrival(const Arrival&) = delete;
  Arrival& operator=(const Arrival&) = delete;

  const Location& draft() const { return draft_; }
  const Location& target() const { return target_; }
  // `replaces` lets it take an existing file's place.
  void publish(bool replaces);

 private:
  Location target_;
  Location draft_;
  bool is_published_ = false;
};

// Copies files in parallel, honouring -f, -p and -t. A new file or directory appears only once it is whole.
class Copier {
 public:
  explicit Copier(Call& call) : call_(call) {}

  // Throws if the target is taken. A directory merges into an existing one.
  void add(const Item& source, const Location& target, const std::string& shown_target);
  // Reports what fails.
  void run();

 private:
  struct Unit {
    explicit Unit(Location target) : arrival(std::move(target)) {}

    Arrival arrival;
    std::atomic<bool> failed = false;
  };
  struct Copy {
    Item source;
    Location to;
    Unit* unit;
  };

  void add_below(const Item& source, const Location& to, Unit& unit);
  void finish(const Copy& copy);

  Call& call_;
  std::deque<Unit> units_;
  std::vector<Copy> files_;
  std::vector<Copy> directories_;  // Each after those inside it.
  std::set<std::string> targets_;
};

}  // namespace ladle::fs

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.h"
#include "core/losses.h"
#include "storage/cluster.h"

namespace ladle {

class Invocation;

struct Tool {
  std::string_view name;
  std::string_view summary;
  std::string_view usage;                // What follows the tool's name, then examples.
  std::vector<const FlagGroup*> groups;  // Besides the general ones.
  std::function<void(Invocation&)> run;
  bool uses_cluster = true;
  bool takes_operands = false;
};

std::span<const Tool* const> all_tools();
// Throws, suggesting a spelling, if there is none.
const Tool& find_tool(std::string_view name);

// --cluster, -D, --verbose, --report and their like, which every tool takes.
const FlagGroup& general_flags();
// --lossy.
const FlagGroup& loss_flags();

// One run of a tool.
class Invocation {
 public:
  // `as_sqoop`: the program was started through a link of that name.
  Invocation(const Tool& tool, Arguments arguments, bool as_sqoop);

  const Arguments& arguments() const { return arguments_; }
  bool as_sqoop() const { return as_sqoop_; }
  const Cluster& cluster() const { return *cluster_; }
  // As --lossy says.
  Losses& losses() { return *losses_; }

  // Adds to a number in --report, such as "rows" or "bytes".
  void count(const std::string& name, int64_t amount) { counts_[name] += amount; }
  const std::map<std::string, int64_t>& counts() const { return counts_; }

  // For a tool whose answer is its exit status, with no error to log.
  void set_exit_status(int status) { exit_status_ = status; }
  int exit_status() const { return exit_status_; }

 private:
  Arguments arguments_;
  bool as_sqoop_;
  std::optional<Cluster> cluster_;
  std::optional<Losses> losses_;
  std::map<std::string, int64_t> counts_;
  int exit_status_ = 0;
};

// Writes to standard output, and throws if that fails.
void print(std::string_view text);

}  // namespace ladle

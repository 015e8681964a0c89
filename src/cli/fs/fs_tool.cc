#include "cli/fs/shell.h"
#include "cli/tools.h"

namespace ladle {

const Tool& fs_tool() {
  static const std::string usage = fs::usage();
  static const Tool tool{
      .name = "fs",
      .summary = "List, copy, move, print and remove files, as `hadoop fs` does",
      .usage = usage,
      .run =
          [](Invocation& invocation) {
            invocation.set_exit_status(fs::run_command(invocation.cluster(), invocation.arguments().operands()));
          },
      .takes_operands = true};
  return tool;
}

}  // namespace ladle

#pragma once

#include <string_view>

namespace ladle::spark {

// What driver.py gives ladle in place of a tool's name.
inline constexpr std::string_view kWorkerCommand = "spark-worker";

// Makes one attempt at the task on standard input, and answers on standard output.
void work();

}  // namespace ladle::spark

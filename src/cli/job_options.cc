#include "cli/job_options.h"

#include "core/log.h"
#include "core/strings.h"

namespace ladle {

const FlagGroup& job_flags() {
  using Status = Flag::Status;
  static const FlagGroup group{
      "Job",
      {
          {"num-mappers", "N", "Use at most N connections at once (default: 4)", Status::sqoop, "m"},
          {"validate", "", "Compare the count of rows with the database's before publishing or committing"},
          {"direct", "", "", Status::ignored},
          {"mapreduce-job-name", "NAME", "", Status::ignored},
          {"validator", "CLASS", "", Status::ignored},
          {"validation-threshold", "CLASS", "", Status::ignored},
          {"validation-failurehandler", "CLASS", "", Status::ignored},
      }};
  return group;
}

void check_job_flags(const Arguments& arguments) {
  arguments.forbid_together("class-name", {"package-name"});
  if (arguments.has("direct")) {
    log::info("ladle.Main",
              "--direct changes nothing: the bulk protocol is always used, with the ordinary text format.");
  }
}

void record_transfer(Invocation& invocation, std::string_view logger, int64_t rows, int64_t bytes,
                     std::chrono::steady_clock::time_point start) {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  log::info(logger, "Transferred {} in {:.4f} seconds ({}/sec)", format_bytes(static_cast<double>(bytes)), seconds,
            format_bytes(static_cast<double>(bytes) / seconds));
  invocation.count("rows", rows);
  invocation.count("bytes", bytes);
}

}  // namespace ladle

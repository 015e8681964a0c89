// Options files, parameter files, and the Java spellings of flags' values.
#include "cli/java_text.h"
#include "cli/options_file.h"
#include "cli/saved_text.h"
#include "fuzzer.h"

namespace ladle {

void fuzz(FuzzedDataProvider& input) {
  const std::string text = input.ConsumeRemainingBytesAsString();
  attempt([&] { return parse_options_file(text, "file"); });
  attempt([&] { return parse_java_properties(decode_saved_text(text, "file")); });
  attempt([&] { return unescape_java(text); });
  attempt([&] { return parse_delimiter(text, "flag"); });
}

}  // namespace ladle

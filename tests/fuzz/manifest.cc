// Manifests. One that is accepted must survive being written again, and give a dialect that can be used.
#include "publish/manifest.h"

#include <nlohmann/json.hpp>

#include "formats/text/tokenizer.h"
#include "fuzzer.h"

namespace ladle {

void fuzz(FuzzedDataProvider& input) {
  std::optional<Manifest> manifest;
  try {
    manifest = Manifest::from_json(input.ConsumeRemainingBytesAsString());
  } catch (const nlohmann::json::exception&) {
    return;  // Manifest::read reports these.
  }
  const Tokenizer tokenizer(manifest->spec.dialect);
  const std::string written = manifest->to_json();
  require(attempt([&] { return Manifest::from_json(written).to_json(); }) == written, "a manifest reads back");
}

}  // namespace ladle

// Avro files: a schema, a zero byte, and one block's rows; or else a whole file. Where a file is cut must not change
// its rows.
#include <numeric>

#include "file_rows.h"
#include "formats/avro/container.h"

namespace ladle {
namespace {

// Few mutations of a whole file would get past its framing.
std::string file_around(std::string_view input, int64_t rows) {
  const size_t schema_end = std::min(input.find('\0'), input.size());
  const avro::Header header{{{"avro.schema", std::string(input.substr(0, schema_end))}},
                            std::string(avro::kMarkerBytes, '#')};
  input.remove_prefix(std::min(schema_end + 1, input.size()));
  std::string block(2 * avro::kMaxLongBytes + input.size(), '\0');
  block.resize(avro::put_bytes(avro::put_long(block.data(), rows), input) - block.data());
  return header.to_bytes() + block + header.marker;
}

}  // namespace

void fuzz(FuzzedDataProvider& input) {
  const int64_t rows = input.ConsumeIntegralInRange<uint8_t>(1, 4);
  std::string content = input.ConsumeRemainingBytesAsString();
  if (!content.starts_with(avro::kMagic)) content = file_around(content, rows);
  const auto scan = avro_format().open_scan(file_holding(content), std::ssize(content), {});
  ReadRequest request{
      .fields = std::vector<size_t>(scan->field_count()), .columns = scan->typed_columns(), .batch_bytes = 64};
  std::iota(request.fields.begin(), request.fields.end(), 0);
  Losses losses("rounding,invalid");
  const auto whole = attempt([&] { return rows_of(*scan, 1 << 20, request, losses); });
  const auto pieces = attempt([&] { return rows_of(*scan, 1, request, losses); });
  require(!pieces || pieces == whole, "the pieces of a file give the rows of the whole");
}

}  // namespace ladle

#include "formats/avro/avro_file.h"

#include <algorithm>

#include "formats/avro/block_codec.h"
#include "formats/columnar.h"

namespace ladle::avro {

AvroFile AvroFile::open(const Location& location, int64_t size) {
  return naming_file(location, "Avro", [&] {
    ContainerReader reader(location, size, 0);
    Header header = reader.read_header();
    auto& metadata = header.metadata;
    // Hive moves a wall-clock time to UTC, and from version 3.1.2 on it notes from which zone.
    const std::string zone = metadata["writer.time.zone"];
    AvroFile file{.location = location,
                  .size = size,
                  .first_block = reader.offset(),
                  .marker = header.marker,
                  .codec = BlockCodec::named(metadata.contains("avro.codec") ? metadata["avro.codec"] : "null"),
                  .schema_text = metadata["avro.schema"],
                  .schema = parse_schema(metadata["avro.schema"], /*has_wall_clocks=*/!zone.empty())};
    if (!zone.empty()) file.conventions.shifted_from = TimeZone::named(zone);
    const std::string proleptic = metadata["writer.proleptic"];
    file.conventions.julian_dates = proleptic == "false" || (proleptic.empty() && !zone.empty()) ||
                                    metadata.contains("org.apache.spark.legacyDateTime") ||
                                    metadata["org.apache.spark.version"].starts_with("2.");
    file.conventions.julian_times = file.conventions.julian_dates;
    if (reader.offset() < size) {
      const auto [rows, stored] = reader.read_block(file.marker);
      // Rows may compress well, but this is a guess that must not overflow.
      file.rows_per_byte = std::min(static_cast<double>(rows) / static_cast<double>(stored.size() + 1), 1e4);
    }
    return file;
  });
}

int64_t AvroFile::block_after(int64_t offset) const {
  return naming_file(location, "Avro", [&] {
    ContainerReader reader(location, size, std::max(offset, first_block));
    reader.seek_past(marker);
    return reader.offset();
  });
}

int64_t AvroFile::rows_before(int64_t block) const {
  const std::scoped_lock lock(counts->mutex);
  counts->rows_before.try_emplace(first_block, 0);
  auto [offset, rows] =
      std::pair<int64_t, int64_t>(*std::prev(counts->rows_before.upper_bound(std::max(block, first_block))));
  if (offset >= block) return rows;
  naming_file(location, "Avro", [&] {
    for (ContainerReader reader(location, block, offset); reader.offset() < block;)
      rows += reader.read_block(marker).rows;
  });
  return counts->rows_before[block] = rows;
}

}  // namespace ladle::avro

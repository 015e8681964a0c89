#include "formats/parquet/conventions.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <optional>
#include <string>

#include "core/arrow_status.h"

namespace ladle {
namespace {

constexpr const char* kHiveProleptic = "writer.date.proleptic";
constexpr const char* kHiveZone = "writer.time.zone";
constexpr const char* kHiveLegacyZones = "writer.zone.conversion.legacy";
constexpr const char* kSparkVersion = "org.apache.spark.version";
constexpr const char* kSparkSchema = "org.apache.spark.sql.parquet.row.metadata";
constexpr const char* kSparkLegacyDates = "org.apache.spark.legacyDateTime";
constexpr const char* kSparkLegacyInt96 = "org.apache.spark.legacyINT96";
constexpr const char* kSparkZone = "org.apache.spark.timeZone";

}  // namespace

ParquetConventions conventions_of(const parquet::FileMetaData& metadata) {
  const auto value_of = [&](std::string_view key) -> std::optional<std::string> {
    const auto& pairs = metadata.key_value_metadata();
    return pairs && pairs->Contains(key) ? std::optional(unwrap(pairs->Get(key))) : std::nullopt;
  };
  const bool is_javas = metadata.created_by().starts_with("parquet-mr");
  const auto hive_zone = value_of(kHiveZone);
  const auto proleptic = value_of(kHiveProleptic);
  ParquetConventions found{.annotated = {.julian_dates = proleptic == "false"}};
  if (hive_zone) {
    found.int96.shifted_from = TimeZone::find(*hive_zone);
    found.unknown_zone = found.int96.shifted_from ? "" : *hive_zone;
  } else if (is_javas) {
    found.int96.shifted_from = TimeZone::local();
  }

  // Spark names its version from 2.4.6 on. It changed calendars in 3.0, but for INT96 only in 3.1.
  if (const auto version = value_of(kSparkVersion); version || (is_javas && value_of(kSparkSchema))) {
    found.is_sparks = !hive_zone;
    const bool is_spark_2 = !version || version->starts_with("2.");
    const auto zone = [&] { return TimeZone::find(value_of(kSparkZone).value_or("")).value_or(TimeZone::local()); };
    if (is_spark_2 || value_of(kSparkLegacyDates)) found.annotated = {.julian_dates = true, .legacy_zone = zone()};
    if (is_spark_2 || version->starts_with("3.0.") || value_of(kSparkLegacyInt96)) found.int96.legacy_zone = zone();
  } else if (is_javas && metadata.schema()->name() == "hive_schema") {
    // Hive left java.util in 3.1, which has this library, and only later began to say so. Its INT96 stayed Julian.
    const bool is_before_3_1 = !hive_zone && !metadata.created_by().starts_with("parquet-mr version 1.10.0");
    if (is_before_3_1 && !proleptic) found.annotated.julian_dates = true;
    if (is_before_3_1 || value_of(kHiveLegacyZones) == "true") {
      found.int96.legacy_zone = found.int96.shifted_from;
    } else {
      found.int96.julian_times = true;
    }
  }
  return found;
}

std::shared_ptr<arrow::KeyValueMetadata> own_conventions(bool has_julian_times) {
  // Tells Hive not to shift old dates to the Julian calendar, nor wall-clock times to its own zone.
  auto pairs = arrow::key_value_metadata({kHiveProleptic, kHiveZone}, {"true", "UTC"});
  if (has_julian_times) {
    // Spark heeds its mark only beside a version.
    pairs->Append(kSparkVersion, "3.2.1");
    pairs->Append(kSparkLegacyInt96, "");
    pairs->Append(kSparkZone, "UTC");
  }
  return pairs;
}

}  // namespace ladle

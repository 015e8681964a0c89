#include <arrow/array/data.h>
#include <gmock/gmock.h>

#include <orc/OrcFile.hh>
#include <random>

#include "core/type_names.h"
#include "formats/data_file.h"
#include "formats/orc/vectors.h"
#include "support.h"

// The ORC library is the judge.
namespace ladle::test {
namespace {

class OrcWriter : public testing::TestWithParam<Codec> {
 protected:
  // Writes one column in uneven batches.
  std::unique_ptr<orc::Reader> write(std::string_view type, const Texts& values) {
    const Location file = scratch / std::to_string(files++);
    const Batch all{.columns = {array_of(type, values)}, .rows = std::ssize(values)};
    WrittenFile written;
    const auto writer = create_data_file(file, {.format = &orc_format(), .codec = GetParam()},
                                         {parse_column_type("c", type)}, losses, written);
    for (int64_t begin = 0, size = 1; begin < all.rows; begin += size, size = size * 7 % 5003) {
      Batch batch = all.slice(begin, std::min(size, all.rows - begin));
      writer->write(batch);
    }
    writer->finish();
    return orc::createReader(orc::readLocalFile(file.path()), {});
  }

  Texts read(orc::RowReader& rows, uint64_t count) {
    const auto batch = rows.createRowBatch(count);
    rows.next(*batch);
    std::vector<Problem> problems;
    return texts_of(array_from_orc(*static_cast<orc::StructVectorBatch&>(*batch).fields[0],
                                   static_cast<int64_t>(batch->numElements), *rows.getSelectedType().getSubtype(0),
                                   /*julian_days=*/false, ProblemReporter(losses, problems, "c")));
  }

  std::string statistics(std::string_view type, const Texts& values) {
    return write(type, values)->getColumnStatistics(1)->toString();
  }

  ScratchDirectory scratch;
  int files = 0;
  Losses losses;
};

TEST_P(OrcWriter, ReadersCanStartAtAnyRowGroup) {
  constexpr int kRows = 31'000;
  const std::vector<std::pair<std::string, std::vector<std::string>>> samples = {
      {"boolean", {"true", "false"}},
      {"tinyint", {"-128", "0", "127"}},
      {"bigint", {"-9223372036854775808", "9223372036854775807", "-128", "0", "1", "2", "127", "128", "254", "256"}},
      {"float", {"1.5", "NaN"}},
      {"string", {"", "a", std::string(40, 'b')}},
      {"decimal(38,2)", {"-0.01", "92233720368547758.08", "-" + std::string(36, '9')}},
      {"timestamp",
       {"1969-12-31 23:59:58.001", "1969-12-31 23:59:59.000999", "2015-01-01 00:00:00", "2020-01-01 00:00:00.1"}},
      {"array<boolean>", {"", "true", "false\2\\N\2true"}},
      {"struct<a:int,b:map<string,date>>", {"1\2k\0042020-01-02", "\\N\2", "2\2\\N"}},
  };
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same cases on every run.
  for (const auto& [type, choices] : samples) {
    for (const bool has_nulls : {false, true}) {
      // Runs of every length, and with NULLs a last row group that has no value.
      Texts values;
      while (values.size() < kRows) {
        const bool is_null = has_nulls && (random() % 4 == 0 || values.size() > 29'000);
        values.insert(values.end(), random() % 50 == 0 ? random() % 300 : 1,
                      is_null ? std::nullopt : std::optional(choices[random() % choices.size()]));
      }
      const Texts expected = texts_of(array_of(type, values));
      const auto reader = write(type, values);
      const auto rows = reader->createRowReader();
      EXPECT_TRUE(read(*rows, values.size()) == expected) << type;
      for (const int first : {30'000, 10'000, 20'000}) {
        rows->seekToRow(first);
        EXPECT_TRUE(read(*rows, 500) == Texts(expected.begin() + first, expected.begin() + first + 500))
            << type << " from " << first;
      }
    }
  }
}

TEST_P(OrcWriter, StatisticsBoundEveryValue) {
  using testing::AllOf;
  using testing::HasSubstr;
  const auto bounds = [](const std::string& least, const std::string& greatest) {
    return AllOf(HasSubstr("Minimum: " + least + "\n"), HasSubstr("Maximum: " + greatest + "\n"));
  };
  EXPECT_THAT(statistics("tinyint", {"3", std::nullopt, "-7"}),
              AllOf(bounds("-7", "3"), HasSubstr("Values: 2\nHas null: yes"), HasSubstr("Sum: -4")));
  EXPECT_THAT(statistics("bigint", {"9223372036854775807", "1"}),
              AllOf(bounds("1", "9223372036854775807"), HasSubstr("Sum: not defined")));
  EXPECT_THAT(statistics("int", {std::nullopt}), bounds("not defined", "not defined"));
  EXPECT_THAT(statistics("double", {"NaN", "2", "0"}), AllOf(bounds("-0", "inf"), HasSubstr("nan")));
  EXPECT_THAT(statistics("string", {"b", "é", "ab", "a", "z", "éa"}), bounds("a", "éa"));
  EXPECT_THAT(statistics("decimal(30,9)", {"10", "-0.000000001", "9.5"}), bounds("-0.000000001", "10"));
  EXPECT_THAT(statistics("date", {"1970-01-03", "1969-12-31"}), bounds("-1", "2"));
  EXPECT_THAT(statistics("boolean", {"true", "false", "true"}), HasSubstr("true: 2; false: 1"));
  const auto times =
      write("timestamp", {"1970-01-01 00:00:01.000002", "1969-12-31 23:59:58.000001"})->getColumnStatistics(1);
  const auto& range = dynamic_cast<const orc::TimestampColumnStatistics&>(*times);
  EXPECT_THAT(
      (std::vector<int64_t>{range.getMinimum(), range.getMinimumNanos(), range.getMaximum(), range.getMaximumNanos()}),
      testing::ElementsAre(-2000, 0, 1000, 999'999));
}

INSTANTIATE_TEST_SUITE_P(Codecs, OrcWriter, testing::Values(Codec::none, Codec::snappy));

}  // namespace
}  // namespace ladle::test

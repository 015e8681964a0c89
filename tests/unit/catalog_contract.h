#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "catalog/catalog.h"

namespace ladle {

// What every Catalog must do. An implementation joins with INSTANTIATE_TEST_SUITE_P.
struct CatalogUnderTest {
  // Each call gives another connection to the same catalog, which may hold other databases.
  std::function<std::unique_ptr<Catalog>()> connect;
  // A location that the catalog accepts for a database of this name, in the form in which it gives locations back.
  std::function<std::string(const std::string& name)> location_for;
};

// Each test has a new database of its own.
class CatalogContract : public testing::TestWithParam<CatalogUnderTest> {
 protected:
  void SetUp() override;
  void TearDown() override;

  HiveTable new_table(const std::string& name) const;
  HiveTable create_partitioned_table(const std::string& name);

  std::unique_ptr<Catalog> catalog_;
  HiveDatabase database_;
};

}  // namespace ladle

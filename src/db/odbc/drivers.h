#pragma once

#include <string>
#include <vector>

namespace ladle::odbc {

// What odbcinst.ini and odbc.ini list.
struct Installed {
  struct Driver {
    std::string name;
    std::string library;
  };
  struct DataSource {
    std::string name;
    std::string driver;  // A name or a library.
  };

  std::vector<Driver> drivers;
  std::vector<DataSource> data_sources;
};

Installed installed_drivers();

}  // namespace ladle::odbc

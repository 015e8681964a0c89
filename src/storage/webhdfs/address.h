#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/configuration.h"

namespace ladle {

struct HdfsAddress {
  // How paths are written, such as hdfs://nameservice.
  std::string uri;
  // The same for every way of naming one file system, as far as the settings tell.
  std::string identity;
  // Such as http://host:9870/webhdfs/v1: one for each NameNode, or that of a gateway.
  std::vector<std::string> urls;
};

// `scheme` is hdfs, webhdfs or swebhdfs.
HdfsAddress find_hdfs(std::string_view scheme, std::string_view authority, const Configuration& settings);

}  // namespace ladle

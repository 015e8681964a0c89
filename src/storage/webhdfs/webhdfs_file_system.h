#pragma once

#include <memory>

#include "storage/file_system.h"
#include "storage/webhdfs/address.h"

namespace ladle {

// Contacts nothing yet.
std::shared_ptr<FileSystem> webhdfs_file_system(HdfsAddress address, const Configuration& settings);

}  // namespace ladle

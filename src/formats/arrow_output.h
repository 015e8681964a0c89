#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>

#include "storage/file_system.h"

namespace ladle {

// Lets Arrow's writers write to `file`, in large pieces. Closing the stream flushes it and leaves the file open.
std::shared_ptr<arrow::io::OutputStream> as_arrow_stream(OutputFile& file);

}  // namespace ladle

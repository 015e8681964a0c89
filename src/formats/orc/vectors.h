#pragma once

#include "core/batch.h"
#include "core/column.h"

namespace orc {
class Type;
struct ColumnVectorBatch;
}  // namespace orc

namespace ladle {

// Throws if we have no type for it.
TypePtr type_from_orc(const orc::Type& type);

// `julian_days`: the file counts days before 1582-10-15 in the Julian calendar.
ArrayPtr array_from_orc(const orc::ColumnVectorBatch& vector, int64_t rows, const orc::Type& type, bool julian_days,
                        const ProblemReporter& reporter);

}  // namespace ladle

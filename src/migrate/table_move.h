#pragma once

#include "core/throttle.h"
#include "migrate/table_plan.h"

namespace ladle {

// Copies or converts the plan's pieces, checks each against its source, and publishes them a few at a time, so that an
// interrupted run keeps what it has finished. The plan's target must have a location.
void move_table(TablePlan plan, Warehouse& to, const MigrationOptions& options, Throttle& throttle);

}  // namespace ladle

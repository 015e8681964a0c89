#pragma once

#include "migrate/table_plan.h"
#include "spark/application.h"

namespace ladle::spark {

struct Attempt;

// Has `tasks` tasks share the copying, the converting and the rate, which is 0 for no limit.
PieceMover piece_mover(Application& application, size_t tasks, double bytes_per_second);
void move_pieces(const Attempt& attempt);

}  // namespace ladle::spark
